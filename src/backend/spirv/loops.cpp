#include "backend/spirv/loops.hpp"

#include <algorithm>

namespace bridle::spirv {
namespace {

using ir::Instruction;
using ir::Op;

// By weight: what a turn usually runs, and all that must be copied.
constexpr std::size_t short_turn = 48;
constexpr std::size_t small_turn = 160;
constexpr unsigned unrolled_copies = 4;

std::size_t usual_length(const ir::Region& turn) {
  std::size_t length = ir::weight(turn);
  for (const Instruction& step : turn.code) {
    if (step.op == Op::branch && step.immediate != 0) length -= ir::weight(step.regions[0]);
  }
  return length;
}

// The comparison with which `counter` ends the loop, at a range's end or at a limit.
const Instruction* find_end_test(const ir::Region& turn, ir::Value counter) {
  for (const Instruction& test : turn.code) {
    const bool at_end = test.op == Op::le && test.operands[1] == counter;
    const bool at_limit = test.op == Op::eq && test.operands[0] == counter;
    const auto is_its_exit = [&](const Instruction& exit) {
      return exit.op == Op::exit_if && exit.operands[0] == test.result();
    };
    if ((at_end || at_limit) && std::ranges::any_of(turn.code, is_its_exit)) return &test;
  }
  return nullptr;
}

}  // namespace

bool contains(const ir::Region& region, Op op) {
  bool found = false;
  ir::for_each_instruction(region, [&](const Instruction& inner) { found |= inner.op == op; });
  return found;
}

std::optional<std::size_t> find_turn_counter(const ir::Function& function, const ir::Region& turn) {
  std::optional<std::size_t> first;
  for (const Instruction& step : turn.code) {
    if (step.op != Op::add || !ir::is_integer(step.result().type) ||
        function.constant(step.operands[1]) != ir::Bits{1}) {
      continue;
    }
    // The loop's own counter comes before the source's variables.
    const std::size_t k = std::ranges::find(turn.params, step.operands[0]) - turn.params.begin();
    if (k < first.value_or(turn.params.size()) && turn.yields[k] == step.result()) first = k;
  }
  return first;
}

ir::Values passed_checks(const ir::Function& function, const Instruction& loop) {
  const ir::Region& turn = loop.regions[0];
  const std::optional<std::size_t> k = find_turn_counter(function, turn);
  if (!k || turn.code.size() < 2) return {};
  const ir::Value counter = turn.params[*k];
  const Instruction& test = turn.code[0];
  const bool ends_first = test.op == Op::le && test.operands[1] == counter &&
                          turn.code[1].op == Op::exit_if && turn.code[1].operands[0] == test.result();
  const ir::Bits negative = ir::sign_bit(counter.type);
  if (!ends_first || function.constant(loop.operands[*k]).value_or(negative) >= negative) return {};

  const ir::Value end = test.operands[0];
  const auto has_bits_of = [&](ir::Value copy, ir::Value value, const ir::Region& region) {
    const auto makes_it = [&](const Instruction& cast) {
      return cast.op == Op::convert && cast.result() == copy && cast.operands[0] == value;
    };
    if (function.constant(value)) return function.constant(copy) == function.constant(value);
    return copy == value || std::ranges::any_of(region.code, makes_it);
  };
  ir::Values checks;
  for (const Instruction& check : turn.code) {
    if (check.op == Op::lt && check.operands[0].type == ir::unsigned_like(counter.type) &&
        has_bits_of(check.operands[0], counter, turn) &&
        has_bits_of(check.operands[1], end, function.prologue)) {
      checks.push_back(check.result());
    }
  }
  return checks;
}

Unrolling plan_unrolling(const ir::Function& function, const Instruction& loop) {
  const ir::Region& turn = loop.regions[0];
  if (usual_length(turn) > short_turn || ir::weight(turn) > small_turn || contains(turn, Op::loop)) return {};
  const std::optional<std::size_t> counter = find_turn_counter(function, turn);
  const Instruction* test = counter ? find_end_test(turn, turn.params[*counter]) : nullptr;
  if (test == nullptr) return {};
  const std::optional<ir::Bits> first = function.constant(loop.operands[*counter]);
  const std::optional<ir::Bits> end = function.constant(test->operands[test->op == Op::le ? 0 : 1]);
  if (!first || !end || (*end - *first) % unrolled_copies != 0) return {};
  return {unrolled_copies, test->result()};
}

}  // namespace bridle::spirv
