#include "backend/llvm/cpu.hpp"

#include "backend/llvm/jit.hpp"
#include "backend/llvm/processor.hpp"
#include "backend/llvm/program.hpp"

#include <fmt/core.h>

#include <utility>

namespace bridle::cpu {
namespace {

// More vectors hide more latency, which a loop has most of. But they multiply the code, and LLVM's time with
// it.
unsigned choose_vectors(const ir::Function& function) {
  bool has_loop = false;
  ir::for_each_instruction(function.body,
                           [&](const ir::Instruction& each) { has_loop |= each.op == ir::Op::loop; });
  const std::size_t size = instruction_count(function.body);
  if (has_loop && size <= 400) return 4;
  return size <= 1200 ? 2 : 1;
}

}  // namespace

struct Cpu::State {
  explicit State(const Tuning& tuning) : processor(tuning.processor), vectors(tuning.vectors) {}

  Blueprint design(const ir::Kernel& kernel, const backend::Variant& variant) const {
    Blueprint blueprint{kernel,
                        passes::prepare(kernel, variant.covered, processor.target()),
                        {},
                        processor.vector(),
                        variant.long_elements};
    blueprint.uniforms = ir::uniforms(blueprint.function);
    blueprint.shape.vectors = vectors != 0 ? vectors : choose_vectors(blueprint.function);
    return blueprint;
  }

  Processor processor;
  unsigned vectors;
  Jit jit;
};

Cpu::Cpu(const Tuning& tuning) : state_(std::make_unique<State>(tuning)) {}
Cpu::~Cpu() = default;

std::unique_ptr<backend::Program> Cpu::compile(const ir::Kernel& kernel, const backend::Variant& variant) {
  Blueprint blueprint = state_->design(kernel, variant);
  const std::string symbol = state_->jit.new_symbol();
  LinkedCode code =
      state_->jit.link(state_->processor.compile(blueprint, symbol, Processor::Output::object), symbol);
  return make_program(std::move(blueprint), std::move(code));
}

std::string Cpu::list(const ir::Kernel& kernel, const backend::Variant& variant, Listing listing) const {
  const auto output = listing == Listing::llvm ? Processor::Output::llvm : Processor::Output::assembly;
  return state_->processor.compile(state_->design(kernel, variant), "kernel", output);
}

std::string Cpu::description() const {
  return fmt::format("{}, {} lanes to a vector", state_->processor.name(),
                     state_->processor.vector().vector_lanes);
}

std::string Cpu::compiler() { return Processor::llvm_version(); }

}  // namespace bridle::cpu
