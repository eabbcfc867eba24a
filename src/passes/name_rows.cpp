// Elements of one column read mostly the same cells of a stencil's input, and all that follows from the
// column alone is the same for them. A shader that is told which values are the row and the column can run
// several such elements together, and get each of those once.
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
constexpr std::size_t least_column_instructions = 16;
// Or the single test for rare paths gains more.
constexpr std::size_t most_instructions_for_each_of_the_column = 8;

bool can_be_stacked(const ir::Function& function, const ir::Kernel& kernel) {
  return kernel.axes == 2 && kernel.cell_type() == ir::Type::u32 && kernel.reductions.empty() &&
         kernel.tables.empty() && kernel.emitters.empty() && kernel.local_words == 0 &&
         !contains(function.body, Op::loop);
}

std::size_t count_column_instructions(const ir::Function& named) {
  std::vector<bool> follows_column(named.values.size());
  const auto is_shared = [&](ir::Value value) { return follows_column[value.id] || named.is_static(value); };
  for (const Instruction& each : named.body.code) {
    if (each.op == Op::element)
      follows_column[each.result().id] =
          static_cast<ir::Coordinate>(each.immediate) == ir::Coordinate::column;
    if (is_computed(each.op))
      follows_column[each.result().id] = std::ranges::all_of(each.operands, is_shared);
  }
  return std::ranges::count(follows_column, true);
}

bool shares_enough(const ir::Function& named) {
  return count_of(named.body, Op::load) >= least_loads ||
         count_column_instructions(named) >=
             std::max(least_column_instructions,
                      usual_weight(named.body) / most_instructions_for_each_of_the_column);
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
  if (!can_be_stacked(function, kernel)) return function;
  const std::optional<std::size_t> row_length = row_length_argument(kernel);
  std::vector<bool> is_length(function.values.size());
  for (const Instruction& each : function.prologue.code) {
    is_length[each.result().id] =
        each.op == Op::argument
            ? each.immediate == row_length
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
  ir::Function named = rewrite(function, name);
  if (shares_enough(named)) return named;
  return function;
}

}  // namespace bridle::passes
