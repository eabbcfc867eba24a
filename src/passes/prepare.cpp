#include "passes/prepare.hpp"

#include "base/failure.hpp"
#include "base/limits.hpp"
#include "collect/tree.hpp"
#include "ir/formula.hpp"
#include "ir/verify.hpp"
#include "passes/passes.hpp"

#include <utility>

namespace bridle::passes {

namespace {

ir::Function tidied(ir::Function function) {
  remove_dead_code(function);
  ir::verify(function);
  return function;
}

// For a function that has no `call` or `locate`.
ir::Function make_native(ir::Function function, const Target& target) {
  function = tidied(legalise(function, target));
  function = tidied(mend_floats(function, target));
  function = tidied(simplify(function, Conditions::ignored));
  hide_constants(function);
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
