// What stands behind a Kernel.
#pragma once

#include "base/source.hpp"
#include "runtime/binding.hpp"
#include "runtime/dossier.hpp"
#include "runtime/host_registry.hpp"

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace bridle::runtime {

class Pipeline;
class Tracer;

struct CompiledKernel {
  CompiledKernel(std::string_view text, std::string_view name, const CompileOptions& options,
                 const HostRegistry& hosts);
  /// For one that Bridle has made of others. It has no source that its sites could point into.
  explicit CompiledKernel(ir::Kernel made);
  /// A pipeline's `checked` has only its declarations.
  explicit CompiledKernel(std::shared_ptr<const Pipeline> stages);

  Binding bind(const Arguments& arguments) const;
  /// Throws `compile_error` at the first call of a host function that is not open to `origin`.
  void require_allowed(Origin origin) const;
  /// It is made when first needed.
  Tracer& tracer();

  Source source;
  const std::shared_ptr<const Pipeline> pipeline;
  const ir::Kernel checked;
  const std::vector<Declaration> declarations{checked.declared.begin(), checked.declared.end()};
  const bool has_source;
  const plan::JobFacts facts;  ///< Those that no run changes.
  const std::shared_ptr<const std::string> source_hash;
  Dossiers dossiers;
  bool is_generated = false;  ///< Its author never saw the source, so no refusal may point into it.

 private:
  std::once_flag traced_;
  std::shared_ptr<Tracer> tracer_;
};

}  // namespace bridle::runtime
