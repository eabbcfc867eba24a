// Elements of one column read mostly the same cells of a stencil's input. A shader that is told which values
// are the row and the column can run several such elements together, and load each cell once.
#include "passes/passes.hpp"
#include "passes/rewrite.hpp"
#include "passes/shapes.hpp"

#include <algorithm>

namespace bridle::passes {
namespace {

using ir::Instruction;
using ir::Op;

// With fewer, wide accesses along the row gain more.
constexpr std::size_t least_loads = 3;

bool suits(const ir::Function& function, const ir::Kernel& kernel) {
  std::size_t loads = 0;
  ir::for_each_instruction(function.body,
                           [&](const Instruction& each) { loads += each.op == Op::load ? 1 : 0; });
  return kernel.axes == 2 && kernel.cell_type() == ir::Type::u32 && kernel.reductions.empty() &&
         kernel.tables.empty() && kernel.emitters.empty() && kernel.local_words == 0 &&
         loads >= least_loads && !contains(function.body, Op::loop);
}

}  // namespace

std::optional<std::size_t> row_length_argument(const ir::Kernel& kernel) {
  const auto found = std::ranges::find_if(kernel.arguments, [&](const ir::Argument& argument) {
    return argument.kind == ir::Argument::Kind::extent && argument.axis == kernel.axes - 1;
  });
  if (found == kernel.arguments.end()) return std::nullopt;
  return found - kernel.arguments.begin();
}

ir::Function name_rows(const ir::Function& function, const ir::Kernel& kernel) {
  if (!suits(function, kernel)) return function;
  std::vector<bool> is_length(function.values.size());
  for (const Instruction& each : function.prologue.code) {
    is_length[each.result().id] =
        each.op == Op::argument
            ? each.immediate == row_length_argument(kernel)
            : each.op == Op::convert && is_length[each.operands[0].id] && is_integer(each.result().type);
  }
  std::vector<bool> is_element(function.values.size());
  const auto name = [&](ir::Builder& builder, const Instruction& each,
                        const ir::Values&) -> std::optional<ir::Values> {
    if (each.op == Op::element) is_element[each.result().id] = true;
    if ((each.op != Op::div && each.op != Op::rem) || !is_element[each.operands[0].id] ||
        !is_length[each.operands[1].id])
      return std::nullopt;
    const ir::Coordinate named = each.op == Op::div ? ir::Coordinate::row : ir::Coordinate::column;
    return ir::Values{builder.emit(Op::element, each.result().type, {}, static_cast<std::uint64_t>(named))};
  };
  return rewrite(function, name);
}

}  // namespace bridle::passes
