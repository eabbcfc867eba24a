// Lowers branches, blocks, calls and jumps.
#include "lang/lower/lowering.hpp"

#include <algorithm>
#include <utility>

namespace bridle::lang {

using ir::Op;

namespace {

bool gives_aggregate(const typed::Expr& expr) {
  return expr.gives == typed::Gives::value && !expr.type->is_scalar();
}

bool has_area(const Operands& value) {
  return std::ranges::any_of(value, [](const Operand& slot) { return slot.area.has_value(); });
}

// The variables from `mark` up have ended, so a value that lies there is nobody else's.
void inherit(Operands& value, std::uint32_t mark) {
  for (Operand& slot : value) {
    if (slot.area && slot.area->kind == Area::Kind::local && slot.area->index >= mark)
      slot.area->hold = Area::Hold::fresh;
  }
}

}  // namespace

Operand Lowering::stopped() const {
  return variables_.get(frame_.loop ? frame_.loop->skipping : frame_.returned);
}

Operands Lowering::if_running(const Lower& rest) {
  if (is_running()) return rest();
  // The flags come out of the branch as new values. If `rest` raises none, the old ones still hold, and using
  // them keeps two flags that were one value recognisable as one.
  std::vector<std::pair<Variable, Operand>> flags{{frame_.returned, variables_.get(frame_.returned)}};
  if (frame_.loop) {
    for (const Variable flag : {frame_.loop->skipping, frame_.loop->leaving})
      flags.emplace_back(flag, variables_.get(flag));
  }
  return variables_.branch(
      stopped(), [] { return Operands{}; },
      [&] {
        for (const auto& [flag, before] : flags) set_flag(flag, false);
        Operands result = rest();
        for (const auto& [flag, before] : flags) {
          if (builder_.is(*variables_.get(flag).value, 0)) variables_.set(flag, before);
        }
        return result;
      });
}

// For a `let` or an argument. What is made on the spot has been paid for.
void Lowering::count_copy(const Expr& value) {
  if (gives_aggregate(value) && value.tail().kind <= Expr::Kind::path)
    count(std::uint64_t{price::copy} * value.type->values);
}

void Lowering::bind(std::uint32_t local, Operands value, Span span) {
  const typed::Local& declared = frame_.function->locals[local];
  const Area::Hold loosest = declared.reassigned ? Area::Hold::fresh : Area::Hold::frozen;
  variables_.set(frame_.locals[local], own(declared.type, std::move(value), loosest, span));
}

void Lowering::unbind(std::uint32_t local) {
  variables_.set(frame_.locals[local], Operands(frame_.locals[local + 1] - frame_.locals[local]));
}

Operands Lowering::call(const Expr& expr) {
  const std::uint32_t mark = memory_.mark();
  std::vector<Operands> arguments = lower_all(expr.operands);
  Operands result = if_running([&] {
    for (const Expr* argument : expr.operands) count_copy(*argument);
    if (gives_aggregate(expr)) count(std::uint64_t{price::copy} * expr.type->values);
    return inline_call(*expr.callee, std::move(arguments), expr.span);
  });
  inherit(result, mark);
  if (!has_area(result)) memory_.release_to(mark);
  return result;
}

Operands Lowering::inline_call(const typed::Function& function, std::vector<Operands> arguments, Span span) {
  spend(steps::inlined_call);
  Frame frame{&function};
  for (const typed::Local& local : function.locals) {
    const std::uint32_t slots = local.type != nullptr ? slots_of(local.type) : 0;
    spend(steps::slot * (slots + 1));
    if (local.type != nullptr) spend_on_columns(local.type);
    frame.locals.push_back(variables_.push(slots));
  }
  frame.returned = frame.locals.emplace_back(variables_.push());
  const std::uint32_t result_slots = function.result != nullptr ? slots_of(function.result) : 0;
  frame.result = variables_.push(result_slots);
  if (function.result != nullptr && function.changes.returns) frame.room = room_for(function.result, span);
  const std::uint32_t mark = memory_.mark();

  Frame caller = std::exchange(frame_, std::move(frame));
  const bool in_callers_bounds = std::exchange(in_loop_bounds_, false);
  set_flag(frame_.returned, false);
  for (std::uint32_t k = 0; k < arguments.size(); ++k) bind(k, std::move(arguments[k]), span);

  if (const Operands last = lower(*function.body); !last.empty()) {
    if_running([&] {
      give_result(last);
      return Operands{};
    });
  } else {
    fill_unreached(frame_.room, function.result);
  }
  Operands result = variables_.get(frame_.result, result_slots);
  if (!result.empty() && !result[0].value && !result[0].area) result = zeros(function.result);
  if (function.changes.returns) memory_.release_to(mark);

  variables_.pop_from(frame_.locals.front());
  frame_ = std::move(caller);
  in_loop_bounds_ = in_callers_bounds;
  return result;
}

// After code that gives no value. It goes on all the same if a `loop` in it ends at its limit, and must not
// then see what an earlier element left in the room.
void Lowering::fill_unreached(const Operands& room, const Type* type) {
  if (!builder_.is(*stopped().value, 1) && has_area(room)) move_into(room, type, zeros(type));
}

void Lowering::give_result(const Operands& value) {
  variables_.set(frame_.result, move_into(frame_.room, frame_.function->result, value));
}

Operands Lowering::short_circuit(const Expr& expr, const Operand& left) {
  const bool needs_both = expr.kind == Expr::Kind::both;
  const Lower right = [&] { return lower(*expr.operands[1]); };
  const Lower decided = [&] { return Operands{fixed(ir::Type::boolean, ir::pack(!needs_both))}; };
  return if_running([&] {
    count(price::branch);
    return needs_both ? variables_.branch(left, right, decided) : variables_.branch(left, decided, right);
  });
}

// Whichever way is taken copies its value here.
Operands Lowering::room_for_choice(const Expr& choice) {
  if (!gives_aggregate(choice)) return {};
  count(std::uint64_t{price::copy} * choice.type->values);
  return room_for(choice.type, choice.span);
}

Operands Lowering::arm(const Expr& choice, std::size_t number, const Operands& room) {
  if (number + 1 == choice.operands.size()) return {};
  const std::uint32_t mark = memory_.mark();
  Operands value = move_into(room, choice.type, lower(*choice.operands[number + 1]));
  if (value.empty()) fill_unreached(room, choice.type);
  memory_.release_to(mark);
  return value;
}

Operands Lowering::select(const Expr& expr, const std::vector<Operands>& operands) {
  return if_running([&] {
    const Operands room = room_for_choice(expr);
    return variables_.branch(
        operands[0][0], [&] { return move_into(room, expr.type, operands[1]); },
        [&] { return move_into(room, expr.type, operands[2]); });
  });
}

Operands Lowering::branch(const Expr& expr) {
  spend(steps::lowered_branch);
  const Operand condition = lower_scalar(*expr.operands[0]);
  return if_running([&] {
    count(price::branch);
    const Operands room = room_for_choice(expr);
    return variables_.branch(
        condition, [&] { return arm(expr, 0, room); }, [&] { return arm(expr, 1, room); },
        expr.operands[0]->rare);
  });
}

// The arms are the leaves of a balanced tree of branches, so that many do not make the IR deep.
Operands Lowering::match(const Expr& expr) {
  const Operand subject = lower_scalar(*expr.operands[0]);
  return if_running([&] {
    count(price::branch + price::pattern * expr.parts->cases.size());
    const auto arms = static_cast<std::uint32_t>(expr.operands.size() - 1);
    ir::Value taken = memory_.word(arms - 1);
    for (const auto& [pattern, number] : expr.parts->cases) {
      const ir::Value fits =
          builder_.emit(Op::eq, {*subject.value, builder_.constant(subject.value->type, pattern)});
      taken = builder_.select(fits, memory_.word(number), taken);
    }
    const Operands room = room_for_choice(expr);
    const std::function<Operands(std::uint32_t, std::uint32_t)> among = [&](std::uint32_t first,
                                                                            std::uint32_t end) {
      if (end - first == 1) return arm(expr, first, room);
      const std::uint32_t middle = (first + end) / 2;
      const Operand is_early{builder_.emit(Op::lt, {taken, memory_.word(middle)}),
                             combined(subject.form, Form::fixed)};
      return variables_.branch(
          is_early, [&] { return among(first, middle); }, [&] { return among(middle, end); });
    };
    return among(0, arms);
  });
}

// Statements go in runs that each end at a possible jump. The runs stand side by side, so that many jumps do
// not make the IR deep.
Operands Lowering::block(const Expr& expr, bool is_turn) {
  const std::uint32_t block_mark = memory_.mark();
  const auto statement = [&](const Expr& each) {
    const std::uint32_t mark = memory_.mark();
    Operands value = lower(each);
    const bool is_let = each.kind == Expr::Kind::let;
    const Variable first = is_let ? frame_.locals[each.index] : 0;
    if (!has_area(is_let ? variables_.get(first, frame_.locals[each.index + 1] - first) : value))
      memory_.release_to(mark);
    return value;
  };
  Operands value;
  for (auto next = expr.operands.begin(); next != expr.operands.end();) {
    value = if_running([&] {
      Operands last = statement(**next++);
      while (next != expr.operands.end() && is_running()) last = statement(**next++);
      return last;
    });
    if (is_turn) take_exit();
  }
  for (const Expr* each : expr.operands) {
    if (each->kind == Expr::Kind::let) unbind(each->index);
  }
  inherit(value, block_mark);
  if (!has_area(value)) memory_.release_to(block_mark);
  return value;
}

Operands Lowering::jump(const Expr& expr) {
  const Operands value = expr.operands.empty() ? Operands{} : lower(*expr.operands[0]);
  return if_running([&] {
    if (expr.kind == Expr::Kind::return_jump) {
      give_result(value);
      set_flag(frame_.returned, true);
    }
    if (frame_.loop) {
      set_flag(frame_.loop->skipping, true);
      set_flag(frame_.loop->leaving, expr.kind != Expr::Kind::continue_jump);
    }
    return Operands{};
  });
}

}  // namespace bridle::lang
