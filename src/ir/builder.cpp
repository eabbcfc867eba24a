#include "ir/builder.hpp"

#include "base/failure.hpp"
#include "ir/arithmetic.hpp"

#include <algorithm>
#include <array>

namespace bridle::ir {

Function Builder::finish(Values yields) {
  ensure(open_.size() == 1, "a region was left open");
  function_.body = close(std::move(yields));
  return std::move(function_);
}

Value Builder::define(Type type, ValueInfo info) {
  if (on_growth_) on_growth_();
  function_.values.push_back(info);
  return {static_cast<std::uint32_t>(function_.values.size() - 1), type};
}

Instruction& Builder::append(Instruction instruction) {
  if (on_growth_) on_growth_();
  instruction.at = at_;
  instruction.prices_before = static_cast<std::uint32_t>(function_.prices.size());
  return open_.back().code.emplace_back(std::move(instruction));
}

Value Builder::constant(Type type, Bits bits) {
  const auto [entry, is_new] = constants_.try_emplace({type, bits});
  if (is_new) {
    if (on_growth_) on_growth_();
    entry->second = define(type, {.is_static = true, .constant = bits});
    function_.prologue.code.push_back({Op::constant, {}, {entry->second}, bits});
  }
  return entry->second;
}

Value Builder::number(Type type, double value) {
  return constant(type, compute(Op::convert, Type::f64, type, pack(value)));
}

bool Builder::would_be_static(Op op, const Values& operands) const {
  return (is_computed(op) || op == Op::call || op == Op::argument || op == Op::constant) &&
         std::ranges::all_of(operands, [&](Value operand) { return function_.is_static(operand); });
}

Value Builder::emit(Op op, Type type, Values operands, std::uint64_t immediate) {
  if (op == Op::constant) return constant(type, immediate);
  if (op == Op::select && function_.constant(operands[0])) return operands[is(operands[0], 1) ? 1 : 2];
  if (is_computed(op) &&
      std::ranges::all_of(operands, [&](Value v) { return function_.constant(v).has_value(); })) {
    std::array<Bits, 3> bits{};
    std::ranges::transform(operands, bits.begin(), [&](Value v) { return *function_.constant(v); });
    return constant(type, compute(op, operands[0].type, type, bits[0], bits[1], bits[2]));
  }
  const bool is_static = would_be_static(op, operands);
  const Value result = define(type, {.is_static = is_static});
  Instruction instruction{op, std::move(operands), {result}, immediate};
  if (is_static && on_growth_) on_growth_();
  is_static ? function_.prologue.code.emplace_back(std::move(instruction)) : append(std::move(instruction));
  return result;
}

Value Builder::emit(Op op, Values operands) {
  const Type type = info(op).kind == Kind::comparison ? Type::boolean : operands.front().type;
  return emit(op, type, std::move(operands));
}

Value Builder::select(Value condition, Value if_true, Value if_false) {
  return emit(Op::select, if_true.type, {condition, if_true, if_false});
}

Value Builder::convert(Type type, Value value) {
  return value.type == type ? value : emit(Op::convert, type, {value});
}

Value Builder::bitcast(Type type, Value value) {
  return value.type == type ? value : emit(Op::bitcast, type, {value});
}

void Builder::effect(Op op, Values operands, std::uint64_t immediate) {
  append({op, std::move(operands), {}, immediate});
}

Values Builder::effect(Op op, Values operands, std::uint64_t immediate, const std::vector<Type>& results) {
  Values like;
  for (const Type type : results) like.push_back({0, type});
  return construct({op, std::move(operands), {}, immediate}, like);
}

void Builder::count(std::uint64_t ops, std::optional<std::uint32_t> at) {
  if (ops == 0) return;
  const Value always = boolean(true);
  // The count is kept near the region's end, so that this search stays short.
  std::vector<Instruction>& code = open_.back().code;
  const auto last = std::find_if(code.rbegin(), code.rend(), [&](const Instruction& earlier) {
    return earlier.op == Op::exit_if || earlier.op == Op::turn || earlier.op == Op::loop ||
           (earlier.op == Op::count && earlier.operands[0] == always);
  });
  Instruction merged{Op::count, {always}};
  if (last != code.rend() && last->op == Op::count) {
    merged = std::move(*last);
    code.erase(std::next(last).base());
  }
  merged.immediate += ops;
  if (at) {
    function_.prices.push_back({*at, ops, merged.last_price});
    merged.last_price = function_.prices.size() - 1;
  }
  code.push_back(std::move(merged));
}

void Builder::allow_for(std::uint64_t ops, std::uint32_t at) {
  effect(Op::count, {boolean(false)}, ops);
  open_.back().code.back().last_price = function_.prices.size();
  function_.prices.push_back({at, ops});
}

Value Builder::add_param(Type type) { return open_.back().params.emplace_back(define(type)); }

Region Builder::close(Values yields) {
  Region region = std::move(open_.back());
  open_.pop_back();
  region.yields = std::move(yields);
  return region;
}

Values Builder::construct(Instruction instruction, const Values& results_like) {
  for (const Value like : results_like) instruction.results.push_back(define(like.type));
  return append(std::move(instruction)).results;
}

Values Builder::branch(Value condition, Region if_true, Region if_false, bool rare) {
  const Values results_like = if_true.yields;
  Instruction instruction{Op::branch, {condition}, {}, pack(rare)};
  instruction.regions.push_back(std::move(if_true));
  instruction.regions.push_back(std::move(if_false));
  return construct(std::move(instruction), results_like);
}

Values Builder::loop(Values first, Region turn) {
  const auto exit = std::ranges::find(turn.code, Op::exit_if, &Instruction::op);
  ensure(exit != turn.code.end(), "a loop has no exit");
  const Values results_like(exit->operands.begin() + 1, exit->operands.end());
  Instruction instruction{Op::loop, std::move(first)};
  instruction.regions.push_back(std::move(turn));
  return construct(std::move(instruction), results_like);
}

}  // namespace bridle::ir
