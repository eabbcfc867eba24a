#include "backend/spirv/loops.hpp"

#include "passes/shapes.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace bridle::spirv {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;

// By weight: what a turn usually runs, and all that must be copied.
constexpr std::size_t short_turn = 48;
constexpr std::size_t small_turn = 160;
constexpr std::size_t tiny_turn = 28;
constexpr unsigned least_copies = 4;
// Conditions that are further from an exit are not looked for, so that many exits take linear time.
constexpr std::ptrdiff_t reach = 32;

// Where `value` starts, if it is a param that goes up by one in every turn from a constant.
std::optional<ir::Bits> start_of_counter(const ir::Function& function, const Instruction& loop, Value value) {
  const ir::Region& turn = loop.regions[0];
  const std::size_t k = std::ranges::find(turn.params, value) - turn.params.begin();
  const auto raises_it = [&](const Instruction& step) {
    return step.op == Op::add && step.operands[0] == value && step.result() == turn.yields[k] &&
           function.constant(step.operands[1]) == ir::Bits{1};
  };
  if (k == turn.params.size() || !is_integer(value.type) || std::ranges::none_of(turn.code, raises_it))
    return std::nullopt;
  return function.constant(loop.operands[k]);
}

// The turns after which the test first changes, if it is `truth` while the loop goes on.
std::optional<ir::Bits> turns_until_change(const ir::Function& function, const Instruction& loop,
                                           const Instruction& test, bool truth) {
  const bool is_below_end = test.op == (truth ? Op::lt : Op::le);
  if (!is_below_end && test.op != (truth ? Op::ne : Op::eq)) return std::nullopt;
  const std::size_t side = test.op == Op::le ? 1 : 0;
  const std::optional<ir::Bits> first = start_of_counter(function, loop, test.operands[side]);
  const std::optional<ir::Bits> end = function.constant(test.operands[1 - side]);
  return first && end ? std::optional(*end - *first) : std::nullopt;
}

}  // namespace

Truths truths_of_staying(const ir::Region& turn, const Instruction& exit) {
  Truths truths{{exit.operands[0].id, false}};
  const std::ptrdiff_t place = &exit - turn.code.data();
  for (std::ptrdiff_t k = place - 1; k >= std::max<std::ptrdiff_t>(place - reach, 0); --k) {
    const Instruction& step = turn.code[k];
    const auto known = step.results.size() == 1 ? truths.find(step.result().id) : truths.end();
    if (known == truths.end()) continue;
    const bool holds = known->second;
    if (step.op != Op::bit_not && step.op != (holds ? Op::bit_and : Op::bit_or)) continue;
    for (const Value part : step.operands) truths.emplace(part.id, holds != (step.op == Op::bit_not));
  }
  return truths;
}

Unrolling plan_unrolling(const ir::Function& function, const Instruction& loop) {
  const ir::Region& turn = loop.regions[0];
  if (passes::usual_weight(turn) > short_turn || ir::weight(turn) > small_turn ||
      passes::contains(turn, Op::loop))
    return {};
  Truths staying;
  for (const Instruction& exit : turn.code) {
    if (exit.op == Op::exit_if) staying.merge(truths_of_staying(turn, exit));
  }
  Unrolling unrolling;
  ir::Bits copies = passes::usual_weight(turn) <= tiny_turn ? 2 * least_copies : least_copies;
  for (const Instruction& test : turn.code) {
    const auto known = test.results.size() == 1 ? staying.find(test.result().id) : staying.end();
    if (known == staying.end()) continue;
    const ir::Bits turns = turns_until_change(function, loop, test, known->second).value_or(1);
    if (turns % least_copies != 0) continue;
    copies = std::gcd(copies, turns);
    unrolling.copies = static_cast<unsigned>(copies);
    unrolling.after_first.insert(*known);
  }
  return unrolling;
}

}  // namespace bridle::spirv
