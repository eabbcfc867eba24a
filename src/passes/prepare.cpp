#include "passes/prepare.hpp"

#include "base/failure.hpp"
#include "collect/tree.hpp"
#include "ir/formula.hpp"
#include "ir/verify.hpp"
#include "passes/passes.hpp"
#include "passes/shapes.hpp"

#include <utility>

namespace bridle::passes {

namespace {

ir::Function tidied(ir::Function function) {
  remove_dead_code(function);
  ir::verify(function);
  return function;
}

ir::Function with_fewer_branches(ir::Function function) {
  // Past this, a driver's time to compile matters more.
  constexpr std::size_t most_weight = 3000;
  if (weight(function.body) > most_weight) return function;
  group_turns(function, most_weight);
  function = tidied(simplify(function, Conditions::ignored));
  if (!names_rows(function)) gather_rare_paths(function);  // One branch would keep rows from sharing values.
  return tidied(std::move(function));
}

// About what guards and total arithmetic add to an instruction's weight.
std::size_t growth(const ir::Instruction& instruction, const ir::Kernel& kernel,
                   const std::vector<bool>& covered) {
  constexpr std::size_t for_a_division = 12;
  constexpr std::size_t for_a_wide_division = 48;
  constexpr std::size_t for_wrapping = 32;
  if ((instruction.op == ir::Op::div || instruction.op == ir::Op::rem) &&
      is_integer(instruction.result().type))
    return width(instruction.result().type) == 64 ? for_a_wide_division : for_a_division;
  if (instruction.op != ir::Op::locate) return 0;
  const ir::Site& site = kernel.sites[instruction.immediate];
  const bool is_guarded = !site.own_input || !covered[*site.own_input];
  return is_guarded && site.edge == ir::Edge::wrap ? for_wrapping * instruction.operands.size() / 2 : 0;
}

// Before any pass, so that declining takes no time.
void require_small(const ir::Kernel& kernel, const std::vector<bool>& covered, std::uint64_t most) {
  std::uint64_t size = kernel.inlined_size;
  if (size <= most) {
    ir::for_each_instruction(kernel.entry.body,
                             [&](const ir::Instruction& each) { size += growth(each, kernel, covered); });
  }
  if (size <= most) return;
  if (size <= most_native_instructions)
    fail(Status::unsupported,
         "the kernel has {} instructions, and the most allowed for an untrusted job on a GPU is {}", size,
         most);
  fail(Status::unsupported, "the kernel has {} instructions, and only the interpreter takes more than {}",
       size, most_native_instructions);
}

// For a function that has no `call` or `locate`.
ir::Function make_native(ir::Function function, const Target& target,
                         std::span<const analysis::Bounds> bounds = {}) {
  function = tidied(legalise(function, target, bounds));
  function = tidied(mend_floats(function, target));
  function = tidied(simplify(function, Conditions::ignored));
  if (target.is_shader) function = with_fewer_branches(std::move(function));
  hide_constants(function, target);
  ir::verify(function);
  return function;
}

}  // namespace

ir::Function prepare(const ir::Kernel& kernel, const std::vector<bool>& covered, const Target& target) {
  require_small(kernel, covered, target.most_instructions);
  ir::Function function = tidied(inline_calls(kernel.entry, kernel.library));
  function = tidied(guard_memory(function, kernel, covered));
  // The first round finds the values that a loop does not really change, and the second takes them out of it.
  function = tidied(simplify(function, Conditions::learned));
  if (target.unrolling_growth > 0) unroll_loops(function, target.unrolling_growth);
  function = tidied(simplify(function, Conditions::learned));
  if (target.is_shader) function = tidied(name_rows(function, kernel));
  const std::vector<analysis::Bounds> bounds = analysis::find_bounds(function, kernel);
  return make_native(std::move(function), target, bounds);
}

ir::Function prepare_combine(const ir::Collector& collector, const Target& target) {
  ensure(collector.combine != ir::Combine::add_carrying, "only a table's words carry");
  ir::Builder builder;
  const auto param = [&] { return ir::Term(builder, builder.add_param(collector.type)); };
  const ir::Term first = param();
  const ir::Term second = param();
  if (collector.combine != ir::Combine::first_max) {
    return make_native(builder.finish({first.apply(collect::op_of(collector.combine), second).value()}),
                       target);
  }
  const ir::Term later_key = param();
  const ir::Term later_mark = param();
  const ir::Term later_wins = (first < later_key) | (first.equals(later_key) & (second < later_mark));
  return make_native(builder.finish({later_wins.pick(later_key, first).value(),
                                     later_wins.pick(later_mark, second).value()}),
                     target);
}

}  // namespace bridle::passes
