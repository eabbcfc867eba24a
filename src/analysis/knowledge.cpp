#include "analysis/knowledge.hpp"

namespace bridle::analysis {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;

// How far a value is followed back, which keeps each question's time constant.
constexpr unsigned most_depth = 4;

}  // namespace

Knowledge::Knowledge(const ir::Function& function)
    : definitions_(function.values.size()), intervals_(function.values.size()) {
  const auto note = [&](const Instruction& each) {
    if (is_pure(each.op)) definitions_[each.result().id] = &each;
  };
  ir::for_each_instruction(function.prologue, note);
  ir::for_each_instruction(function.body, note);
}

const Instruction* Knowledge::made_by(Op op, Value value) const {
  const Instruction* definition = definitions_[value.id];
  return definition != nullptr && definition->op == op ? definition : nullptr;
}

std::uint32_t Knowledge::origin(Value integer) const {
  for (unsigned depth = 0; depth < most_depth && is_integer(integer.type); ++depth) {
    const Instruction* cast = made_by(Op::convert, integer);
    if (cast == nullptr || !is_integer(cast->operands[0].type) ||
        !of(cast->operands[0]).is_inside(range_of(integer.type)))
      break;
    integer = cast->operands[0];
  }
  return integer.id;
}

void Knowledge::narrow(Value value, Piece numbers, bool may_be_nan) {
  Hull& interval = intervals_[value.id];
  narrowings_.emplace_back(value.id, interval);
  interval = {interval.numbers.within(numbers), interval.may_be_nan && may_be_nan};
}

bool Knowledge::assume(Value condition, bool truth, unsigned depth) {
  const Whole number = truth ? 1 : 0;
  if (!of(condition).holds(number)) return false;
  narrow(condition, {number, number}, false);
  const Instruction* test = depth < most_depth ? definitions_[condition.id] : nullptr;
  if (test == nullptr) return true;
  if (test->op == Op::bit_not) return assume(test->operands[0], !truth, depth + 1);
  if (test->op == (truth ? Op::bit_and : Op::bit_or))
    return assume(test->operands[0], truth, depth + 1) && assume(test->operands[1], truth, depth + 1);
  if (test->op == Op::lt || test->op == Op::le) compare(*test, truth);
  return true;
}

void Knowledge::compare(const Instruction& comparison, bool truth) {
  const Value lesser = comparison.operands[truth ? 0 : 1];
  const Value greater = comparison.operands[truth ? 1 : 0];
  const bool is_strict = (comparison.op == Op::lt) == truth;
  const Hull below = of(lesser);
  const Hull above = of(greater);
  Piece from_above = Hull::of_type(lesser.type).numbers;
  Piece from_below = from_above;
  // A NaN fails the test, whatever the other side is.
  if (truth || !above.may_be_nan) from_above.high = above.numbers.high - (is_strict ? 1 : 0);
  if (truth || !below.may_be_nan) from_below.low = below.numbers.low + (is_strict ? 1 : 0);
  if (is_float(lesser.type) && !is_strict) {
    if (from_above.high == minus_zero) from_above.high = plus_zero;
    if (from_below.low == plus_zero) from_below.low = minus_zero;
  }
  narrow(lesser, from_above, !truth);
  narrow(greater, from_below, !truth);
  if (!is_strict || !is_integer(lesser.type)) return;
  const auto [entry, is_new] = ordered_.emplace(origin(lesser), origin(greater));
  if (is_new) orderings_.push_back(entry);
}

void Knowledge::forget_since(std::size_t narrowings, std::size_t orderings) {
  for (; narrowings_.size() > narrowings; narrowings_.pop_back())
    intervals_[narrowings_.back().first] = narrowings_.back().second;
  for (; orderings_.size() > orderings; orderings_.pop_back()) ordered_.erase(orderings_.back());
}

}  // namespace bridle::analysis
