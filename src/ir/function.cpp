#include "ir/function.hpp"

#include <algorithm>

namespace bridle::ir {

Values uniforms(const Function& function) {
  Values found;
  std::vector<bool> seen(function.values.size());
  const auto note = [&](const Values& used) {
    for (const Value value : used) {
      if (!function.is_static(value) || function.constant(value) || seen[value.id]) continue;
      seen[value.id] = true;
      found.push_back(value);
    }
  };
  for_each_instruction(function.body, [&](const Instruction& instruction) {
    note(instruction.operands);
    for (const Region& region : instruction.regions) note(region.yields);
  });
  return found;
}

std::size_t weight(const Instruction& instruction) {
  constexpr std::size_t for_blocks = 4;
  const Op op = instruction.op;
  if (op == Op::load) return 2 * for_blocks;
  if (op == Op::store || op == Op::count || op == Op::turn)
    return std::max<std::size_t>(instruction.operands.size(), 1);
  if (op == Op::fault) return for_blocks;
  if (op == Op::host) return for_blocks * (instruction.operands.size() + instruction.results.size() + 1);
  if (info(op).kind == Kind::effect) return for_blocks * instruction.operands.size();
  if (info(op).kind != Kind::control) return 1;
  return for_blocks + instruction.operands.size() + instruction.results.size();
}

std::size_t weight(const Region& region) {
  std::size_t total = 0;
  for_each_instruction(region, [&](const Instruction& instruction) { total += weight(instruction); });
  return total;
}

}  // namespace bridle::ir
