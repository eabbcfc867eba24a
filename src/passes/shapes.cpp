#include "passes/shapes.hpp"

#include <algorithm>

namespace bridle::passes {

using ir::Instruction;
using ir::Op;

std::size_t count_of(const ir::Region& region, Op op) {
  std::size_t count = 0;
  ir::for_each_instruction(region, [&](const Instruction& inner) { count += inner.op == op ? 1 : 0; });
  return count;
}

bool has_no_effect(const Instruction& instruction) {
  const auto is_harmless = [](const ir::Region& arm) { return std::ranges::all_of(arm.code, has_no_effect); };
  return is_pure(instruction.op) ||
         (instruction.op == Op::branch && std::ranges::all_of(instruction.regions, is_harmless));
}

bool names_rows(const ir::Function& function) {
  bool found = false;
  ir::for_each_instruction(function.body, [&](const Instruction& each) {
    found |= each.op == Op::element && each.immediate != 0;
  });
  return found;
}

std::size_t usual_weight(const ir::Region& region) {
  std::size_t total = 0;
  for (const Instruction& step : region.code) {
    total += ir::weight(step);
    for (std::size_t k = is_rare_branch(step) ? 1 : 0; k < step.regions.size(); ++k)
      total += usual_weight(step.regions[k]);
  }
  return total;
}

std::size_t most_live_values(const ir::Function& function) {
  std::vector<bool> is_live(function.values.size());
  std::size_t live = 0;
  std::size_t most = 0;
  const auto mark = [&](const ir::Values& values, bool is_use) {
    for (const ir::Value value : values) {
      if (function.is_static(value) || is_live[value.id] == is_use) continue;
      is_live[value.id] = is_use;
      is_use ? ++live : --live;
    }
    most = std::max(most, live);
  };
  const auto walk_back = [&](const auto& self, const ir::Region& region) -> void {
    mark(region.yields, true);
    for (auto at = region.code.rbegin(); at != region.code.rend(); ++at) {
      mark(at->results, false);
      for (const ir::Region& inner : at->regions) self(self, inner);
      mark(at->operands, true);
    }
    mark(region.params, false);
  };
  walk_back(walk_back, function.body);
  return most;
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

}  // namespace bridle::passes
