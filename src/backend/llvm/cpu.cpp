#include "backend/llvm/cpu.hpp"

#include "backend/cache_key.hpp"
#include "backend/llvm/design.hpp"
#include "backend/llvm/fork_gate.hpp"
#include "backend/llvm/jit.hpp"
#include "backend/llvm/processor.hpp"
#include "backend/llvm/program.hpp"
#include "base/deep_stack.hpp"

#include <fmt/core.h>
#include <bridle/error.hpp>

#include <utility>

namespace bridle::cpu {

struct Cpu::State {
  State(const Tuning& tuning, cache::Store store)
      : processor(tuning.processor), shape(processor.vector()), store(std::move(store)) {
    if (tuning.wide && !shape.mask_registers) shape = {16, 0, true, Extension::none, true};
    shape.vectors = tuning.vectors;
  }

  Blueprint design(const ir::Kernel& kernel, const backend::Variant& variant) const {
    GroupShape wanted = shape;
    if (variant.form.width != 0) wanted.vectors = variant.form.width;
    return DeepStack().run([&] { return cpu::design(kernel, variant, processor.target(), wanted); });
  }

  std::string compile(const Blueprint& blueprint, Processor::Output output) const {
    return DeepStack().run([&] { return processor.compile(blueprint, Jit::symbol, output); });
  }

  std::unique_ptr<backend::Program> load(Blueprint blueprint, const cache::Key& key) {
    const ForkGate gate;
    const cache::Store kept = blueprint.kernel.fingerprint.empty() ? cache::Store() : store;
    std::optional<std::string> object = kept.load(key);
    if (!object) {
      object = compile(blueprint, Processor::Output::object);
      kept.save(key, *object);
    }
    blueprint.has_large_frame = object->back() != 0;
    object->pop_back();
    LinkedCode code = jit.link(*object);
    return make_program(std::move(blueprint), std::move(code));
  }

  Processor processor;
  GroupShape shape;
  cache::Store store;
  Jit jit;
};

Cpu::Cpu(const Tuning& tuning, cache::Store store) {
  const ForkGate gate;
  state_ = std::make_unique<State>(tuning, std::move(store));
}

Cpu::~Cpu() = default;

std::unique_ptr<backend::Program> Cpu::compile(const ir::Kernel& kernel, const backend::Variant& variant) {
  Blueprint blueprint = state_->design(kernel, variant);
  const bool is_narrowest = blueprint.shape.vectors == 1;
  try {
    return state_->load(std::move(blueprint), backend::cache_key("object", *this, kernel, variant));
  } catch (const Error& error) {
    if (is_narrowest || error.status() != Status::unsupported) throw;
  }
  // Each vector multiplies the code, and the choice of how many must not decide whether a kernel runs.
  backend::Variant narrowest = variant;
  narrowest.form.width = 1;
  return compile(kernel, narrowest);
}

std::string Cpu::identity() const {
  return fmt::format("{} {} {} {} {}x{}", compiler(), state_->processor.name(), state_->processor.features(),
                     state_->processor.target().flushes_f32, state_->shape.vectors,
                     state_->shape.vector_lanes);
}

bool Cpu::mends(const ir::Kernel& kernel) const {
  return passes::needs_mends(kernel, target_for(kernel, state_->processor.target()));
}

std::string Cpu::list(const ir::Kernel& kernel, const backend::Variant& variant, Listing listing) const {
  const auto output = listing == Listing::llvm ? Processor::Output::llvm : Processor::Output::assembly;
  return state_->compile(state_->design(kernel, variant), output);
}

std::string Cpu::description() const {
  return fmt::format("{}, {} lanes to a vector", state_->processor.name(),
                     state_->processor.vector().vector_lanes);
}

std::string Cpu::compiler() { return Processor::llvm_version(); }

}  // namespace bridle::cpu
