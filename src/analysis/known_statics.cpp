#include "analysis/known_statics.hpp"

#include "ir/evaluate.hpp"

#include <algorithm>

namespace bridle::analysis {

std::vector<Known> known_statics(const ir::Function& function, const ir::Library& library,
                                 std::span<const Known> arguments) {
  std::vector<ir::Bits> bits(arguments.size());
  std::ranges::transform(arguments, bits.begin(), [](const Known& argument) { return argument.value_or(0); });
  const std::vector<ir::Bits> values = ir::evaluate_prologue(function, library, bits);

  std::vector<Known> known(values.size());
  for (const ir::Instruction& instruction : function.prologue.code) {
    if (instruction.op == ir::Op::argument && !arguments[instruction.immediate]) continue;
    if (std::ranges::all_of(instruction.operands,
                            [&](ir::Value operand) { return known[operand.id].has_value(); }))
      known[instruction.result().id] = values[instruction.result().id];
  }
  return known;
}

}  // namespace bridle::analysis
