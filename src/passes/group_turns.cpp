// A short loop over a range becomes two: one that takes its turns four at a time, and one for those that are
// left. The four share one test, and their loads and slow operations overlap.
#include "passes/cloner.hpp"
#include "passes/passes.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace bridle::passes {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Region;
using ir::Type;
using ir::Value;
using Code = std::vector<Instruction>;

constexpr ir::Bits turns_in_group = 4;
// By weight: what a turn usually runs, and all that must be copied.
constexpr std::size_t short_turn = 160;
constexpr std::size_t small_turn = 320;
// Each becomes two, and a driver's time grows much faster than their number.
constexpr std::size_t most_loops = 8;

// A loop whose turn starts by leaving once its counter has reached an end that was known before the loop.
struct Range {
  std::size_t counter;
  Value end;
};

std::optional<Range> range_of(const ir::Function& function, const Region& turn) {
  const std::optional<std::size_t> counter = find_turn_counter(function, turn);
  if (!counter || turn.code.size() < 2) return std::nullopt;
  const Instruction& test = turn.code[0];
  const bool ends_first = test.op == Op::le && test.operands[1] == turn.params[*counter] &&
                          std::ranges::count(turn.params, test.operands[0]) == 0 &&
                          turn.code[1].op == Op::exit_if && turn.code[1].operands[0] == test.result();
  return ends_first ? std::optional(Range{*counter, test.operands[0]}) : std::nullopt;
}

class Grouper {
 public:
  Grouper(ir::Function& function, std::size_t growth) : function_(function), spare_(growth) {}

  void visit(Region& region) {
    Code code;
    for (Instruction& instruction : region.code) {
      for (Region& inner : instruction.regions) visit(inner);
      const std::optional<Range> range =
          instruction.op == Op::loop ? range_of(function_, instruction.regions[0]) : std::nullopt;
      if (range) pass_checks(instruction, *range);
      if (range && is_worth_grouping(instruction, *range)) code_before(instruction, *range, code);
      code.push_back(std::move(instruction));
    }
    region.code = std::move(code);
  }

 private:
  bool has_bits_of(Value copy, Value value, const Region& region) const {
    const auto makes_it = [&](const Instruction& cast) {
      return cast.op == Op::convert && cast.result() == copy && cast.operands[0] == value;
    };
    if (function_.constant(value)) return function_.constant(copy) == function_.constant(value);
    return copy == value || std::ranges::any_of(region.code, makes_it);
  }

  // A counter that runs from 0 or more up to a length passes each bounds check against that length.
  void pass_checks(Instruction& loop, Range range) {
    Region& turn = loop.regions[0];
    const Value counter = turn.params[range.counter];
    const ir::Bits negative = ir::sign_bit(counter.type);
    if (function_.constant(loop.operands[range.counter]).value_or(negative) >= negative) return;
    for (Instruction& check : turn.code) {
      if (check.op != Op::lt || check.operands[0].type != ir::unsigned_like(counter.type) ||
          !has_bits_of(check.operands[0], counter, turn) ||
          !has_bits_of(check.operands[1], range.end, function_.prologue))
        continue;
      const Value always = Cloner(function_).constant(Type::boolean, 1);
      check = {Op::bit_or, {always, always}, check.results};
    }
  }

  bool is_worth_grouping(const Instruction& loop, Range range) const {
    const Region& turn = loop.regions[0];
    const auto first = function_.constant(loop.operands[range.counter]);
    const auto end = function_.constant(range.end);
    const std::size_t size = weight(turn);
    return !(first && end && *end - *first < 2 * turns_in_group) && usual_weight(turn) <= short_turn &&
           size <= small_turn && size * turns_in_group <= spare_ && !contains(turn, Op::loop) &&
           std::ranges::count(turn.code, Op::exit_if, &Instruction::op) == 1;
  }

  // Where the last whole group ends, if the range is not empty. Otherwise its start.
  static Value end_of_groups(Cloner& cloner, Value first, Value end, Code& code) {
    const auto add = [&](Op op, Type type, ir::Values operands) {
      return code.emplace_back(Instruction{op, std::move(operands), {cloner.fresh(type)}}).result();
    };
    const Type type = first.type;
    const Value left =
        add(Op::bit_and, type, {add(Op::sub, type, {end, first}), cloner.constant(type, turns_in_group - 1)});
    return add(Op::select, type,
               {add(Op::lt, Type::boolean, {first, end}), add(Op::sub, type, {end, left}), first});
  }

  // Adds the loop over groups, and makes `loop` start where that one ends.
  void code_before(Instruction& loop, Range range, Code& code) {
    const Region& turn = loop.regions[0];
    spare_ -= weight(turn) * turns_in_group;
    Cloner cloner(function_);
    const Value end = end_of_groups(cloner, loop.operands[range.counter], range.end, code);

    Region group{.params = turn.params};
    cloner.define_afresh(group.params);
    const Value is_done = cloner.fresh(Type::boolean);
    group.code.push_back({Op::le, {end, group.params[range.counter]}, {is_done}});
    ir::Values leaving = group.params;
    leaving.insert(leaving.begin(), is_done);
    group.code.push_back({Op::exit_if, std::move(leaving)});
    cloner.alias(turn.code[0].results, {cloner.constant(Type::boolean, 0)});
    for (ir::Bits copy = 0; copy < turns_in_group; ++copy) {
      for (const Instruction& each : std::span(turn.code).subspan(2))
        cloner.make_distinct(group.code.emplace_back(each));
      cloner.alias(turn.params, turn.yields);
    }
    group.yields = cloner.renamed(turn.params);

    Instruction& groups = code.emplace_back(Instruction{Op::loop, loop.operands, turn.params});
    cloner.define_afresh(groups.results);
    groups.regions.push_back(std::move(group));
    loop.operands = groups.results;
  }

  ir::Function& function_;
  std::size_t spare_;
};

}  // namespace

void group_turns(ir::Function& function, std::size_t growth) {
  if (count_of(function.body, Op::loop) <= most_loops) Grouper(function, growth).visit(function.body);
}

}  // namespace bridle::passes
