#include "passes/passes.hpp"
#include "passes/rewrite.hpp"

namespace bridle::passes {

ir::Function inline_calls(const ir::Function& function, const ir::Library& library) {
  const Rule rule = [&](ir::Builder& builder, const ir::Instruction& instruction,
                        const ir::Values& operands) -> std::optional<ir::Values> {
    if (instruction.op != ir::Op::call) return std::nullopt;
    return copy_into(builder, library[instruction.immediate].function, operands, rule);
  };
  return rewrite(function, rule);
}

}  // namespace bridle::passes
