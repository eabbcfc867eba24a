#include "passes/prepare.hpp"

#include "base/failure.hpp"
#include "base/limits.hpp"
#include "ir/verify.hpp"
#include "passes/passes.hpp"

#include <utility>

namespace bridle::passes {

ir::Function prepare(const ir::Kernel& kernel, const std::vector<bool>& covered, const Target& target) {
  if (kernel.inlined_size > most_native_instructions) {
    fail(Status::unsupported, "the kernel has {} instructions, and only the interpreter takes more than {}",
         kernel.inlined_size, most_native_instructions);
  }
  ir::Function function;
  const auto step = [&](ir::Function next) {
    remove_dead_code(next);
    ir::verify(next);
    function = std::move(next);
  };
  step(inline_calls(kernel.entry, kernel.library));
  step(guard_memory(function, kernel, covered));
  // The first round finds the values that a loop does not really change, and the second takes them out of it.
  step(simplify(function, Conditions::learned));
  step(simplify(function, Conditions::learned));
  step(legalise(function, target));
  step(mend_floats(function, target));
  step(simplify(function, Conditions::ignored));
  hide_constants(function);
  ir::verify(function);
  return function;
}

}  // namespace bridle::passes
