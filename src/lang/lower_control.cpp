// Lowers branches, blocks, calls, loops and jumps.
#include "base/limits.hpp"
#include "lang/lowering.hpp"

#include <utility>

namespace bridle::lang {

using ir::Op;
using ir::Type;

namespace {

// The form of a `for`'s variable.
Operand counter_between(const Operand& low, const Operand& high, ir::Value value) {
  if (low.is_shared() && high.is_shared()) return {value, Form::shared};
  const bool near = low.is_near() && high.is_near() && low.axis == high.axis;
  return {value, near ? Form::near : Form::varying, low.axis};
}

}  // namespace

Operand Lowering::stopped() const {
  return variables_.get(frame_.loop ? frame_.loop->skipping : frame_.returned);
}

Operand Lowering::if_running(const std::function<Operand()>& rest) {
  if (is_running()) return rest();
  // The flags come out of the branch as new values. If `rest` raises none, the old ones still hold, and using
  // them keeps two flags that were one value recognisable as one.
  std::vector<std::pair<Variable, Operand>> flags{{frame_.returned, variables_.get(frame_.returned)}};
  if (frame_.loop) {
    for (const Variable flag : {frame_.loop->skipping, frame_.loop->leaving})
      flags.emplace_back(flag, variables_.get(flag));
  }
  return variables_.branch(
      stopped(), [] { return Operand{}; },
      [&] {
        for (const auto& [flag, before] : flags) set_flag(flag, false);
        const Operand result = rest();
        for (const auto& [flag, before] : flags) {
          if (builder_.is(*variables_.get(flag).value, 0)) variables_.set(flag, before);
        }
        return result;
      });
}

Operand Lowering::inline_call(const typed::Function& function, const std::vector<Operand>& arguments) {
  const Variable locals = variables_.push(function.reassigned.size());
  const Frame caller = std::exchange(frame_, {&function, locals, variables_.push(), variables_.push()});
  const bool in_callers_bounds = std::exchange(in_loop_bounds_, false);
  set_flag(frame_.returned, false);
  for (std::uint32_t k = 0; k < arguments.size(); ++k) bind(k, arguments[k]);

  const Operand last = lower(*function.body);
  if (last.value) {
    if_running([&] {
      variables_.set(frame_.result, last);
      return Operand{};
    });
  }
  Operand result = variables_.get(frame_.result);
  if (function.result && !result.value) result = {builder_.constant(*function.result, 0)};

  variables_.pop_from(locals);
  frame_ = caller;
  in_loop_bounds_ = in_callers_bounds;
  return result;
}

Operand Lowering::short_circuit(const Expr& expr, const Operand& left) {
  const bool needs_both = expr.kind == Expr::Kind::both;
  const std::function<Operand()> right = [&] { return lower(*expr.operands[1]); };
  const std::function<Operand()> decided = [&] { return fixed(Type::boolean, ir::pack(!needs_both)); };
  return if_running([&] {
    count(price::branch);
    return needs_both ? variables_.branch(left, right, decided) : variables_.branch(left, decided, right);
  });
}

Operand Lowering::branch(const Expr& expr) {
  const Operand condition = lower(*expr.operands[0]);
  return if_running([&] {
    count(price::branch);
    return variables_.branch(
        condition, [&] { return lower(*expr.operands[1]); },
        [&] { return expr.operands.size() > 2 ? lower(*expr.operands[2]) : Operand{}; },
        expr.operands[0]->rare);
  });
}

// Statements go in runs that each end at a possible jump. The runs stand side by side, so that many jumps do
// not make the IR deep.
Operand Lowering::block(const Expr& expr, bool is_turn) {
  Operand value;
  for (auto next = expr.operands.begin(); next != expr.operands.end();) {
    value = if_running([&] {
      Operand last = lower(**next++);
      while (next != expr.operands.end() && is_running()) last = lower(**next++);
      return last;
    });
    if (is_turn) take_exit();
  }
  for (const Expr* statement : expr.operands) {
    if (statement->kind == Expr::Kind::let) bind(statement->index, {});
  }
  return value;
}

Operand Lowering::jump(const Expr& expr) {
  const Operand value = expr.operands.empty() ? Operand{} : lower(*expr.operands[0]);
  return if_running([&] {
    if (expr.kind == Expr::Kind::return_jump) {
      variables_.set(frame_.result, value);
      set_flag(frame_.returned, true);
    }
    if (frame_.loop) {
      set_flag(frame_.loop->skipping, true);
      set_flag(frame_.loop->leaving, expr.kind != Expr::Kind::continue_jump);
    }
    return Operand{};
  });
}

void Lowering::clear_return() {
  set_flag(frame_.returned, false);
  if (const auto type = frame_.function->result) variables_.set(frame_.result, {builder_.constant(*type, 0)});
}

void Lowering::take_exit() {
  const ir::Value leaving = *variables_.get(frame_.loop->leaving).value;
  if (builder_.is(leaving, 0)) return;
  variables_.exit_if(leaving);
  if (stopped().value == leaving) set_flag(frame_.loop->skipping, false);
  set_flag(frame_.loop->leaving, false);
  if (!builder_.is(*variables_.get(frame_.returned).value, 0)) clear_return();
}

Operand Lowering::loop(const Expr& expr) {
  if (!expr.changes->outputs.empty()) require_element(expr);
  const bool outer = std::exchange(in_loop_bounds_, true);
  const std::vector<Operand> bounds =
      lower_all(std::span(expr.operands).first(expr.kind == Expr::Kind::for_loop ? 2 : 0));
  in_loop_bounds_ = false;
  const Operand limit = expr.limit != nullptr ? lower(*expr.limit) : Operand{};
  if (limit.value && limit.form != Form::fixed) {
    throw Mistake{expr.limit->span, "a limit must be static, so that the worst case is known before the run",
                  "build it from literals, consts, params, `len`, `dim` and `extent`"};
  }
  if_running([&] {
    count(price::loop);
    repeat(expr, bounds, turns_of(expr, bounds, limit));
    if (frame_.loop && expr.changes->returns) {
      variables_.set(frame_.loop->skipping, variables_.get(frame_.returned));
      variables_.set(frame_.loop->leaving, variables_.get(frame_.returned));
    }
    return Operand{};
  });
  in_loop_bounds_ = outer;
  return {};
}

Lowering::Turns Lowering::turns_of(const Expr& loop, std::span<const Operand> bounds, const Operand& limit) {
  const auto wide = [&](const Operand& operand) { return builder_.convert(Type::i64, *operand.value); };
  const bool is_static = !bounds.empty() && bounds[0].form == Form::fixed && bounds[1].form == Form::fixed;
  const bool is_window = !bounds.empty() && bounds[0].anchor && bounds[1].anchor &&
                         bounds[0].anchor->variable == bounds[1].anchor->variable &&
                         bounds[0].anchor->base == bounds[1].anchor->base;
  const bool by_default = !is_static && !is_window && !limit.value;
  Turns turns{.site =
                  add_site({.kind = ir::Site::Kind::loop, .span = loop.span, .default_limit = by_default})};

  if (is_static || is_window) {
    const ir::Value length =
        is_static ? builder_.emit(Op::sub, {wide(bounds[1]), wide(bounds[0])})
                  : builder_.emit(Op::sub, {bounds[1].anchor->offset, bounds[0].anchor->offset});
    turns.most = builder_.emit(Op::max, {length, builder_.constant(Type::i64, 0)});
    if (limit.value) turns.most = builder_.emit(Op::min, {turns.most, wide(limit)});
  } else {
    turns.most = limit.value ? wide(limit) : builder_.constant(Type::i64, default_loop_limit);
  }
  // A window's length is enforced too, since one of its bounds may wrap around.
  if (!is_static || limit.value) {
    const ir::Value largest = builder_.constant(Type::i64, all_ones(Type::u32));
    const ir::Value allowed = builder_.emit(Op::max, {turns.most, builder_.constant(Type::i64, 0)});
    turns.limit = builder_.convert(Type::u32, builder_.emit(Op::min, {allowed, largest}));
  }
  return turns;
}

void Lowering::repeat(const Expr& loop, std::span<const Operand> bounds, const Turns& turns) {
  const Variable position = variables_.push();
  const Variable taken = variables_.push();
  const std::optional<LoopFlags> outer =
      std::exchange(frame_.loop, LoopFlags{variables_.push(), variables_.push()});
  if (!bounds.empty()) variables_.set(position, bounds[0]);
  if (turns.limit) variables_.set(taken, fixed(Type::u32, 0));

  std::vector<Variable> changed{position, taken};
  changed.insert(changed.end(), loop.changes->outputs.begin(), loop.changes->outputs.end());
  for (const std::uint32_t local : loop.changes->locals) changed.push_back(frame_.locals + local);
  if (loop.changes->returns) {
    clear_return();
    changed.insert(changed.end(), {frame_.returned, frame_.result});
  }

  const auto step = [&](Variable counter) {
    const ir::Value value = *variables_.get(counter).value;
    variables_.set(counter, {builder_.emit(Op::add, {value, builder_.constant(value.type, 1)})});
  };
  variables_.loop(std::move(changed), [&] {
    set_flag(frame_.loop->skipping, false);
    set_flag(frame_.loop->leaving, false);
    if (loop.changes->returns) clear_return();
    if (!bounds.empty()) {
      const ir::Value at = *variables_.get(position).value;
      variables_.exit_if(builder_.emit(Op::le, {*bounds[1].value, at}));
      bind(loop.index, counter_between(bounds[0], bounds[1], at));
    } else if (loop.kind == Expr::Kind::while_loop) {
      variables_.exit_if(builder_.emit(Op::bit_not, {*lower(*loop.operands[0]).value}));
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
      bind(loop.index, {});
    }
  });
  frame_.loop = outer;
  variables_.pop_from(position);
}

}  // namespace bridle::lang
