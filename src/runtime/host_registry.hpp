// A runtime's host functions. Thread-safe.
#pragma once

#include "base/source.hpp"
#include "ir/kernel.hpp"

#include <bridle/host.hpp>

namespace bridle::runtime {

class HostRegistry {
 public:
  void define(HostFunction function);

  /// The kernel keeps the functions that it calls.
  ir::Kernel compile(Source& source, const CompileOptions& options) const;
};

/// Throws `compile_error` at the first call that is not open to `origin`.
void require_allowed(const ir::Kernel& kernel, const Source& source, Origin origin);

}  // namespace bridle::runtime
