#include "passes/prepare.hpp"

#include "base/failure.hpp"
#include "base/limits.hpp"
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

// For a function that has no `call` or `locate`.
ir::Function make_native(ir::Function function, const Target& target) {
  function = tidied(legalise(function, target));
  function = tidied(mend_floats(function, target));
  function = tidied(simplify(function, Conditions::ignored));
  if (target.is_shader) function = with_fewer_branches(std::move(function));
  hide_constants(function, target);
  ir::verify(function);
  return function;
}

}  // namespace

ir::Function prepare(const ir::Kernel& kernel, const std::vector<bool>& covered, const Target& target) {
  if (kernel.inlined_size > most_native_instructions) {
    fail(Status::unsupported, "the kernel has {} instructions, and only the interpreter takes more than {}",
         kernel.inlined_size, most_native_instructions);
  }
  ir::Function function = tidied(inline_calls(kernel.entry, kernel.library));
  function = tidied(guard_memory(function, kernel, covered));
  // The first round finds the values that a loop does not really change, and the second takes them out of it.
  function = tidied(simplify(function, Conditions::learned));
  if (target.unrolling_growth > 0) unroll_loops(function, target.unrolling_growth);
  function = tidied(simplify(function, Conditions::learned));
  if (target.is_shader) function = tidied(name_rows(function, kernel));
  return make_native(std::move(function), target);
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
