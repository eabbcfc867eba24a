#include "ir/function.hpp"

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

std::size_t instruction_count(const Region& region) {
  std::size_t count = 0;
  for_each_instruction(region, [&](const Instruction&) { ++count; });
  return count;
}

}  // namespace bridle::ir
