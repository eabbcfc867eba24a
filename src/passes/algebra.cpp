#include "passes/algebra.hpp"

#include "ir/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bridle::passes {

using ir::Op;
using ir::Type;
using ir::Value;

namespace {

bool commutes(Op op) {
  return op == Op::add || op == Op::mul || op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor ||
         op == Op::eq || op == Op::ne;
}

}  // namespace

const Algebra::Definition& Algebra::definition(Value value) const {
  static const Definition none;
  return value.id < definitions_.size() ? definitions_[value.id] : none;
}

Value Algebra::make(Op op, Type type, ir::Values operands, std::uint64_t immediate) {
  if (commutes(op) && builder_.function().constant(operands[0])) std::swap(operands[0], operands[1]);
  if (const std::optional<Value> simpler = identity(op, type, operands)) return *simpler;

  std::vector<std::uint32_t> ids(operands.size());
  std::ranges::transform(operands, ids.begin(), &Value::id);
  const auto [entry, is_new] = made_.try_emplace({op, type, immediate, std::move(ids)});
  if (!is_new) return entry->second;

  const Value made = entry->second = builder_.emit(op, type, operands, immediate);
  if (!builder_.function().is_static(made)) scopes_.back().made.push_back(entry);
  if (!builder_.function().constant(made)) {
    definitions_.resize(builder_.function().values.size());
    definitions_[made.id] = {op, std::move(operands)};
  }
  return made;
}

void Algebra::leave_scope() {
  for (const auto entry : scopes_.back().made) made_.erase(entry);
  for (const std::uint32_t id : scopes_.back().assumed) assumed_.erase(id);
  for (const std::uint32_t id : scopes_.back().faulted) faulted_.erase(id);
  scopes_.pop_back();
}

bool Algebra::first_to_fault(Value condition) {
  const bool is_first = faulted_.insert(condition.id).second;
  if (is_first) scopes_.back().faulted.push_back(condition.id);
  return is_first;
}

void Algebra::assume(Value condition, bool holds) {
  const auto note = [&](Value known, bool truth) {
    if (builder_.function().constant(known)) return;
    if (assumed_.emplace(known.id, truth).second) scopes_.back().assumed.push_back(known.id);
  };
  note(condition, holds);
  const Definition& from = definition(condition);
  if (from.op == Op::bit_not) note(from.operands[0], !holds);
  if (from.op == (holds ? Op::bit_and : Op::bit_or)) {
    for (const Value part : from.operands) note(part, holds);
  }
}

Value Algebra::resolve(Value value) {
  constexpr unsigned most_selects = 16;  // Or each use of a long chain would walk all of it.
  for (unsigned selects = 0; selects < most_selects && !assumed_.empty(); ++selects) {
    if (const auto known = assumed_.find(value.id); known != assumed_.end())
      return builder_.boolean(known->second);
    const Definition& from = definition(value);
    const auto condition = from.op == Op::select ? assumed_.find(from.operands[0].id) : assumed_.end();
    if (condition == assumed_.end()) break;
    value = from.operands[condition->second ? 1 : 2];
  }
  return value;
}

std::optional<Value> Algebra::identity(Op op, Type type, const ir::Values& operands) {
  if (op == Op::select) return select_identity(operands[0], operands[1], operands[2]);
  if (op == Op::bit_not) return negation_identity(operands[0]);
  const auto keeps_bits = [](Op cast, Type from, Type to) {
    return cast == Op::bitcast ||
           (cast == Op::convert && is_integer(from) && is_integer(to) && width(from) == width(to));
  };
  if (operands.size() == 1 && keeps_bits(op, operands[0].type, type)) {
    const Definition& from = definition(operands[0]);
    const bool undoes = from.operands.size() == 1 && from.operands[0].type == type &&
                        keeps_bits(from.op, type, operands[0].type);
    if (undoes) return from.operands[0];
  }
  if (operands.size() != 2 || info(op).kind != ir::Kind::arithmetic) return std::nullopt;
  return is_float(type) ? float_identity(op, operands[0], operands[1])
                        : integer_identity(op, operands[0], operands[1]);
}

std::optional<Value> Algebra::float_identity(Op op, Value a, Value b) {
  const std::optional<ir::Bits> bits = builder_.function().constant(b);
  if (!bits) return std::nullopt;
  const auto number = ir::unpack<double>(ir::compute(Op::convert, b.type, Type::f64, *bits));
  if ((op == Op::sub && *bits == 0) || (op == Op::mul && number == 1)) return a;
  // The inverse of such a power of two is exact, in f32 too.
  int exponent = 0;
  if (op == Op::div && std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 126)
    return make(Op::mul, a.type, {a, builder_.number(a.type, 1 / number)});
  return std::nullopt;
}

// Also for bools.
std::optional<Value> Algebra::integer_identity(Op op, Value a, Value b) {
  if (op == Op::bit_and || op == Op::bit_or) {
    const ir::Bits neutral = op == Op::bit_and ? all_ones(a.type) : 0;
    if (a == b || builder_.is(b, neutral)) return a;
    if (builder_.is(b, neutral ^ all_ones(a.type))) return b;
    if (definition(b).op == Op::bit_not && definition(b).operands[0] == a)
      return builder_.constant(a.type, neutral ^ all_ones(a.type));
  }
  if (op == Op::mul && builder_.is(b, 0)) return b;
  if (op == Op::mul && builder_.is(b, 1)) return a;
  const bool zero_is_neutral =
      op == Op::add || op == Op::sub || op == Op::bit_xor || op == Op::shl || op == Op::shr;
  return zero_is_neutral && builder_.is(b, 0) ? std::optional(a) : std::nullopt;
}

std::optional<Value> Algebra::negation_identity(Value operand) {
  const Definition& from = definition(operand);
  if (from.op == Op::bit_not) return from.operands[0];
  if (from.op == Op::eq || from.op == Op::ne)
    return make(from.op == Op::eq ? Op::ne : Op::eq, Type::boolean, from.operands);
  return std::nullopt;
}

std::optional<Value> Algebra::select_identity(Value condition, Value if_true, Value if_false) {
  if (if_true == if_false || builder_.is(condition, 1)) return if_true;
  if (builder_.is(condition, 0)) return if_false;
  if (if_true.type == Type::boolean) {
    if (builder_.is(if_false, 0)) return conjunction(condition, if_true);
    if (builder_.is(if_true, 0)) return conjunction(negation(condition), if_false);
    if (builder_.is(if_true, 1)) return make(Op::bit_or, Type::boolean, {condition, if_false});
    if (builder_.is(if_false, 1)) return make(Op::bit_or, Type::boolean, {negation(condition), if_true});
  }
  const Definition& from = definition(condition);
  if (from.op == Op::bit_not) return make(Op::select, if_true.type, {from.operands[0], if_false, if_true});
  return std::nullopt;
}

}  // namespace bridle::passes
