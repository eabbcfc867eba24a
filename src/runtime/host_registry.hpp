// A runtime's host functions. Thread-safe.
#pragma once

#include "base/source.hpp"
#include "lang/compile.hpp"

#include <bridle/host.hpp>

#include <memory>
#include <mutex>

namespace bridle::runtime {

class HostRegistry {
 public:
  /// Replaces one of the same name. Throws `bad_input`.
  void define(HostFunction function);

  /// The kernel keeps the functions that it calls.
  ir::Kernel compile(Source& source, const CompileOptions& options) const;

 private:
  mutable std::mutex mutex_;
  lang::Hosts hosts_;
  // One for all that are not thread-safe, since such functions often share their state.
  std::shared_ptr<std::recursive_mutex> turn_ = std::make_shared<std::recursive_mutex>();
};

/// Throws `compile_error` at the first call that is not open to `origin`.
void require_allowed(const ir::Kernel& kernel, const Source& source, Origin origin);

}  // namespace bridle::runtime
