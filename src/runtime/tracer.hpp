// Runs one element of a job on its device, apart from the job, and tells what it did.
#pragma once

#include "runtime/assignment.hpp"
#include "runtime/engine.hpp"

#include <optional>

namespace bridle::runtime {

/// Thread-safe. What it is given must outlive it.
class Tracer {
 public:
  Tracer(const ir::Kernel& kernel, const Source& source);

  /// `staged` has its arrays on the host, and none of its elements has run. Gives nothing if it must wait for
  /// a GPU's memory.
  std::optional<Trace> run(Engine& engine, const Assignment& job, plan::Device::Kind kind,
                           backend::Backend& device, const backend::Job& staged);

 private:
  const ir::Kernel& kernel_;
  const Source& source_;
  CompiledKernel instrumented_;
};

}  // namespace bridle::runtime
