// What stands behind a Kernel.
#pragma once

#include "base/source.hpp"
#include "runtime/binding.hpp"
#include "runtime/host_registry.hpp"
#include "runtime/program_cache.hpp"

#include <string_view>
#include <vector>

namespace bridle::runtime {

struct CompiledKernel {
  CompiledKernel(std::string_view text, std::string_view name, const CompileOptions& options,
                 const HostRegistry& hosts)
      : source(name, text),
        checked(hosts.compile(source, options)),
        declarations(checked.declared.begin(), checked.declared.end()) {}

  Binding bind(const Arguments& arguments) const { return runtime::bind(checked, source, arguments); }

  Source source;
  const ir::Kernel checked;
  const std::vector<Declaration> declarations;
  ProgramCache programs;
  bool is_generated = false;  ///< Its author never saw the source, so no refusal may point into it.
};

}  // namespace bridle::runtime
