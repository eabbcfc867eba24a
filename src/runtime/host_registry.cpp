#include "runtime/host_registry.hpp"

#include "base/failure.hpp"
#include "lang/compile.hpp"

namespace bridle::runtime {

void HostRegistry::define(HostFunction function) {
  fail(Status::unsupported, "`{}` cannot be defined: there are no host functions yet", function.name);
}

ir::Kernel HostRegistry::compile(Source& source, const CompileOptions& options) const {
  return lang::compile(source, options);
}

void require_allowed(const ir::Kernel& /*kernel*/, const Source& /*source*/, Origin /*origin*/) {}

}  // namespace bridle::runtime
