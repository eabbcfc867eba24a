// Runs a kernel on a backend that the API would not choose, beside the interpreter.
#pragma once

#include "backend/backend.hpp"
#include "backend/llvm/cpu.hpp"
#include "base/float_mode.hpp"
#include "base/source.hpp"
#include "support/job.hpp"

#include <functional>
#include <memory>
#include <string>

namespace bridle::test {

using MakeProgram =
    std::function<std::unique_ptr<backend::Program>(const ir::Kernel&, const backend::Variant&)>;

std::unique_ptr<backend::Program> on_interpreter(const ir::Kernel& kernel, const backend::Variant& variant);
/// It keeps what it has compiled, so it is for one kernel.
MakeProgram on_cpu(const cpu::Tuning& tuning);

class Subject {
 public:
  explicit Subject(const std::string& text);

  const ir::Kernel& kernel() const { return kernel_; }

  /// A run that faults still has defined work and outputs, which only this can see. The results that `like`
  /// has are bound to guarded arrays.
  Outcome run(const Job& job, const MakeProgram& make, const Outcome& like = {}) const;

 private:
  FloatMode mode_;
  Source source_;
  ir::Kernel kernel_;
};

}  // namespace bridle::test
