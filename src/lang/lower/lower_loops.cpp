// Lowers loops, with their limits and their exits.
#include "base/limits.hpp"
#include "ir/formula.hpp"
#include "lang/lower/lowering.hpp"

#include <algorithm>
#include <utility>

namespace bridle::lang {
namespace {

using ir::Op;
using ir::Term;

constexpr ir::Type i64 = ir::Type::i64;

// The form of a `for`'s variable.
Operand counter_between(const Operand& low, const Operand& high, ir::Value value) {
  if (low.is_shared() && high.is_shared()) return {value, Form::shared};
  const bool near = low.is_near() && high.is_near() && low.axis == high.axis;
  return {value, near ? Form::near : Form::varying, low.axis};
}

Term saturated_to_i64(Term turns) {
  return (turns.type() == ir::Type::u64 ? turns.apply(Op::min, turns.pattern(INT64_MAX)) : turns).to(i64);
}

Term turns_between(Term low, Term high) {
  const Term turns = saturated_to_i64(high.to(ir::Type::u64) - low.to(ir::Type::u64));
  return (low < high).pick(turns, turns.number(0));
}

}  // namespace

void Lowering::clear_return() {
  set_flag(frame_.returned, false);
  if (frame_.function->result == nullptr) return;
  Operands nothing = zeros(frame_.function->result);
  for (std::size_t slot = 0; slot < nothing.size(); ++slot) nothing[slot].area = frame_.room[slot].area;
  variables_.set(frame_.result, nothing);
}

void Lowering::take_exit() {
  const ir::Value leaving = *variables_.get(frame_.loop->leaving).value;
  if (builder_.is(leaving, 0)) return;
  variables_.exit_if(leaving);
  if (stopped().value == leaving) set_flag(frame_.loop->skipping, false);
  set_flag(frame_.loop->leaving, false);
  if (!builder_.is(*variables_.get(frame_.returned).value, 0)) clear_return();
}

Operands Lowering::loop(const Expr& expr) {
  spend(steps::lowered_loop);
  const typed::Changes& changes = expr.parts->changes;
  if (!changes.declared.empty()) require_purpose(Purpose::entry, expr.span);
  const bool outer = std::exchange(in_loop_bounds_, true);
  const Operands bounds =
      lower_scalars(std::span(expr.operands).first(expr.kind == Expr::Kind::for_loop ? 2 : 0));
  in_loop_bounds_ = false;
  const Operand limit = expr.limit != nullptr ? lower_scalar(*expr.limit) : Operand{};
  if (limit.value && limit.form != Form::fixed) {
    throw Mistake{expr.limit->span, "a limit must be static, so that the worst case is known before the run",
                  "build it from literals, consts, params, `len`, `dim` and `extent`"};
  }
  if_running([&] {
    count(price::loop);
    repeat(expr, bounds, turns_of(expr, bounds, limit));
    if (frame_.loop && changes.returns) {
      variables_.set(frame_.loop->skipping, variables_.get(frame_.returned));
      variables_.set(frame_.loop->leaving, variables_.get(frame_.returned));
    }
    return Operands{};
  });
  in_loop_bounds_ = outer;
  return {};
}

Lowering::Turns Lowering::turns_of(const Expr& loop, std::span<const Operand> bounds, const Operand& limit) {
  const auto term = [&](ir::Value value) { return Term(builder_, value); };
  const bool is_static = !bounds.empty() && bounds[0].form == Form::fixed && bounds[1].form == Form::fixed;
  const bool is_window = !bounds.empty() && bounds[0].anchor && bounds[1].anchor &&
                         bounds[0].anchor->variable == bounds[1].anchor->variable &&
                         bounds[0].anchor->base == bounds[1].anchor->base;
  const bool by_default = !is_static && !is_window && !limit.value;

  Term most =
      limit.value ? saturated_to_i64(term(*limit.value)) : term(builder_.constant(i64, default_loop_limit));
  if (is_static || is_window) {
    const Term length = is_static
                            ? turns_between(term(*bounds[0].value), term(*bounds[1].value))
                            : turns_between(term(bounds[0].anchor->offset), term(bounds[1].anchor->offset));
    most = limit.value ? length.apply(Op::min, most) : length;
  }
  Turns turns{
      .most = most.value(),
      .site = add_site({.kind = ir::Site::Kind::loop, .span = loop.span, .default_limit = by_default})};
  // A window's length is enforced too, since one of its bounds may wrap around.
  if (!is_static || limit.value) {
    const Term allowed = most.apply(Op::max, most.number(0));
    const auto is_64_bits = [](const Operand& operand) {
      return operand.value && width(operand.value->type) == 64;
    };
    const bool is_wide = (is_64_bits(limit) || (is_window && is_64_bits(bounds[0]))) &&
                         allowed.constant().value_or(INT64_MAX) > UINT32_MAX;
    turns.limit = (is_wide ? allowed.to(ir::Type::u64)
                           : allowed.apply(Op::min, allowed.pattern(UINT32_MAX)).to(ir::Type::u32))
                      .value();
  }
  return turns;
}

std::vector<Variable> Lowering::changed_by(const typed::Changes& changes) {
  std::vector<Variable> changed;
  const auto add = [&](Variable first, std::size_t end) {
    for (; first < end; ++first) changed.push_back(first);
  };
  for (const std::uint32_t declared : changes.declared) add(slots_[declared], slots_[declared + 1]);
  for (auto part = changes.locals.begin(); part != changes.locals.end();) {
    const std::uint32_t local = part->local;
    const Type* type = frame_.function->locals[local].type;
    spend_on_columns(type);
    Variable slot = frame_.locals[local];
    std::uint32_t number = 0;
    std::uint32_t changed_until = 0;
    for (const Column& column : columns_of(type)) {
      for (; part != changes.locals.end() && part->local == local && part->first_column == number; ++part)
        changed_until = std::max(changed_until, number + part->columns);
      if (number++ < changed_until) add(slot, slot + column.slots());
      slot += column.slots();
    }
  }
  if (changes.returns) add(frame_.returned, frame_.result + frame_.room.size());
  return changed;
}

void Lowering::repeat(const Expr& loop, std::span<const Operand> bounds, const Turns& turns) {
  const Variable position = variables_.push();
  const Variable taken = variables_.push();
  const std::optional<LoopFlags> outer =
      std::exchange(frame_.loop, LoopFlags{variables_.push(), variables_.push()});
  if (!bounds.empty()) variables_.set(position, bounds[0]);
  if (turns.limit) variables_.set(taken, fixed(turns.limit->type, 0));

  const bool returns = loop.parts->changes.returns;
  if (returns) clear_return();
  std::vector<Variable> changed = changed_by(loop.parts->changes);
  changed.insert(changed.begin(), {position, taken});

  const auto step = [&](Variable counter) {
    const ir::Value value = *variables_.get(counter).value;
    variables_.set(counter, Operand{builder_.emit(Op::add, {value, builder_.constant(value.type, 1)})});
  };
  variables_.loop(std::move(changed), [&] {
    set_flag(frame_.loop->skipping, false);
    set_flag(frame_.loop->leaving, false);
    if (returns) clear_return();
    if (!bounds.empty()) {
      const ir::Value at = *variables_.get(position).value;
      variables_.exit_if(builder_.emit(Op::le, {*bounds[1].value, at}));
      variables_.set(frame_.locals[loop.index], counter_between(bounds[0], bounds[1], at));
    } else if (loop.kind == Expr::Kind::while_loop) {
      variables_.exit_if(builder_.emit(Op::bit_not, {*lower_scalar(*loop.operands[0]).value}));
    }
    if (turns.limit) {
      const ir::Value over = builder_.emit(Op::eq, {*variables_.get(taken).value, *turns.limit});
      if (purpose_ != Purpose::library) builder_.effect(Op::fault, {over, *turns.limit}, turns.site);
      variables_.exit_if(over);
    }
    if (purpose_ != Purpose::library) builder_.effect(Op::turn, {turns.most}, turns.site);
    count(price::turn);

    block(*loop.operands.back(), true);
    if (turns.limit) step(taken);
    if (!bounds.empty()) {
      step(position);
      unbind(loop.index);
    }
  });
  frame_.loop = outer;
  variables_.pop_from(position);
}

}  // namespace bridle::lang
