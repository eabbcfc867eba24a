// Takes the place of the pass that puts in bounds checks, to show what safety costs. It is for the
// benchmark's own kernels, and no part of the library.
#include "ir/formula.hpp"
#include "passes/passes.hpp"
#include "passes/rewrite.hpp"

namespace bridle::passes {

ir::Function leave_out_guards(const ir::Function& function, const ir::Kernel& kernel,
                              const std::vector<bool>& covered) {
  const auto unguarded = [&](ir::Builder& builder, const ir::Instruction& instruction,
                             const ir::Values& operands) -> std::optional<ir::Values> {
    if (instruction.op == ir::Op::count || instruction.op == ir::Op::fault) return ir::Values();
    if (instruction.op != ir::Op::locate) return std::nullopt;
    // An edge rule is part of what the kernel computes, and a read at the own index has no check.
    const ir::Site& site = kernel.sites[instruction.immediate];
    if (site.edge != ir::Edge::fault || (site.own_input && covered[*site.own_input])) return std::nullopt;
    const ir::Type type = instruction.results[0].type;
    ir::Term cell(builder, builder.constant(type, 0));
    for (std::size_t k = 0; k < operands.size(); k += 2)
      cell = cell * ir::Term(builder, operands[k + 1]).to(type) + ir::Term(builder, operands[k]).to(type);
    return ir::Values{cell.value(), builder.boolean(true)};
  };
  return guard_memory(rewrite(function, unguarded), kernel, covered);
}

}  // namespace bridle::passes
