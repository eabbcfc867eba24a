#include "runtime/compiled_kernel.hpp"

#include "base/deep_stack.hpp"
#include "base/limits.hpp"
#include "ir/host.hpp"
#include "runtime/pipeline/pipeline.hpp"
#include "runtime/pipeline/survey.hpp"
#include "runtime/tracer.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

std::string digest_bytes(const cache::Digest& digest) { return {digest.begin(), digest.end()}; }

void add_signature(const ir::Host& host, cache::Key& key) {
  const auto add_type = [&](HostType type) {
    key.add(static_cast<std::uint64_t>(type.type)).add(static_cast<std::uint64_t>(type.form));
  };
  key.add(host.name)
      .add(host.parameters.size())
      .add(host.result ? 1 : 0)
      .add(host.cost ? 1 : 0)
      .add(host.options.worst_cost);
  std::ranges::for_each(host.parameters, add_type);
  if (host.result) add_type(*host.result);
  for (const std::uint64_t length : host.options.longest) key.add(length);
}

// The rules and the standard modules are a part of the build, which every key has too.
ir::Kernel with_fingerprint(ir::Kernel kernel, const Source& source) {
  cache::Key key("kernel");
  const std::vector<Span> texts = source.wholes();
  key.add(texts.size());
  for (const Span text : texts) key.add(text.begin == 0 ? "" : source.name(text)).add(source.text(text));
  for (const ir::HostCall& call : kernel.host_calls) add_signature(*call.function, key);
  kernel.fingerprint = digest_bytes(key.digest());
  return kernel;
}

// Of a kernel with no modules, this is the hash of its file.
std::string hash_of(const Source& source) {
  std::string all;
  for (const Span text : source.wholes()) {
    if (text.begin != 0) all += '\0' + source.name(text) + '\0';
    all += source.text(text);
  }
  return cache::hexadecimal(cache::digest_of(all));
}

std::string hash_of(const Pipeline& pipeline) {
  std::string all;
  for (const Pipeline::Stage& stage : pipeline.stages) all += *stage.kernel->source_hash;
  return cache::hexadecimal(cache::digest_of(all));
}

plan::JobFacts facts_of(const ir::Kernel& kernel) {
  const auto is_operation = [](const ir::Instruction& each) -> std::size_t {
    return each.op == ir::Op::count || each.op == ir::Op::turn ? 0 : 1;
  };
  plan::JobFacts facts{.operations = measure_inlined(kernel, is_operation),
                       .weight = kernel.inlined_size,
                       .can_be_native = kernel.inlined_size <= most_native_instructions,
                       .calls_host = !kernel.host_calls.empty(),
                       .emits = !kernel.emitters.empty()};
  for_each_instruction(kernel.entry.body,
                       [&](const ir::Instruction& each) { facts.uses_library |= each.op == ir::Op::call; });
  for (const ir::HostCall& call : kernel.host_calls) facts.is_repeatable &= call.function->options.repeatable;
  for (const ir::Declared& declared : kernel.declared) {
    facts.has_scan |= declared.kind == Declaration::Kind::scan;
    facts.has_arrays |=
        declared.kind != Declaration::Kind::param && declared.kind != Declaration::Kind::reduce;
  }
  return facts;
}

plan::JobFacts facts_of(const Pipeline& pipeline) {
  plan::JobFacts all;
  for (const Pipeline::Stage& stage : pipeline.stages) {
    const plan::JobFacts& own = stage.kernel->facts;
    all.operations += own.operations;
    all.weight += own.weight;
    all.can_be_native &= own.can_be_native;
    all.calls_host |= own.calls_host;
    all.has_arrays |= own.has_arrays;
    all.emits |= own.emits;
  }
  return all;
}

}  // namespace

CompiledKernel::CompiledKernel(std::string_view text, std::string_view name, const CompileOptions& options,
                               const HostRegistry& hosts)
    : source(name, text),
      checked(with_fingerprint(DeepStack().run([&] { return hosts.compile(source, options); }), source)),
      has_source(true),
      facts(facts_of(checked)),
      source_hash(std::make_shared<std::string>(hash_of(source))) {}

CompiledKernel::CompiledKernel(ir::Kernel made)
    : source("", ""),
      checked(std::move(made)),
      has_source(false),
      facts(facts_of(checked)),
      source_hash(std::make_shared<std::string>()) {}

CompiledKernel::CompiledKernel(std::shared_ptr<const Pipeline> stages)
    : source("", ""),
      pipeline(std::move(stages)),
      checked(pipeline->facade()),
      has_source(false),
      facts(facts_of(*pipeline)),
      source_hash(std::make_shared<std::string>(hash_of(*pipeline))) {}

Binding CompiledKernel::bind(const Arguments& arguments) const {
  return pipeline ? bind_pipeline(*pipeline, checked, arguments) : runtime::bind(checked, source, arguments);
}

void CompiledKernel::require_allowed(Origin origin) const {
  if (!pipeline) return runtime::require_allowed(checked, source, origin);
  for (const Pipeline::Stage& stage : pipeline->stages) stage.kernel->require_allowed(origin);
}

Tracer& CompiledKernel::tracer() {
  std::call_once(traced_, [&] { tracer_ = std::make_shared<Tracer>(checked, source); });
  return *tracer_;
}

}  // namespace bridle::runtime
