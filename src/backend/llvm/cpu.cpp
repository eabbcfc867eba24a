#include "backend/llvm/cpu.hpp"

#include "analysis/uniformity.hpp"
#include "backend/llvm/jit.hpp"
#include "backend/llvm/processor.hpp"
#include "backend/llvm/program.hpp"

#include <fmt/core.h>

#include <utility>

namespace bridle::cpu {
namespace {

// More vectors hide more latency. But they multiply the code, and LLVM's time with it; and in a short loop
// that lanes leave one by one, they wait longer for the last lane and overflow 16 registers.
unsigned choose_vectors(const ir::Function& function, const GroupShape& vector) {
  constexpr std::size_t most_for_four = 500;
  constexpr std::size_t most_for_two = 1200;
  constexpr std::size_t short_loop = 64;
  const std::size_t size = weight(function.body);
  if (size > most_for_four) return size > most_for_two ? 1 : 2;

  const std::vector<analysis::Spread> spreads = analysis::find_spreads(function);
  bool has_short_divergent_loop = false;
  ir::for_each_instruction(function.body, [&](const ir::Instruction& each) {
    has_short_divergent_loop |=
        each.op == ir::Op::loop && analysis::diverges(each, spreads) && weight(each.regions[0]) <= short_loop;
  });
  const bool has_32_registers = vector.mask_registers;
  return has_short_divergent_loop && !has_32_registers ? 2 : 4;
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
    blueprint.shape.vectors = vectors != 0 ? vectors : choose_vectors(blueprint.function, blueprint.shape);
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
