#include "backend/llvm/cpu.hpp"

#include "backend/llvm/design.hpp"
#include "backend/llvm/jit.hpp"
#include "backend/llvm/processor.hpp"
#include "backend/llvm/program.hpp"

#include <fmt/core.h>

#include <utility>

namespace bridle::cpu {

struct Cpu::State {
  explicit State(const Tuning& tuning) : processor(tuning.processor), shape(processor.vector()) {
    if (tuning.wide && !shape.mask_registers) shape = {16, 0, true, Extension::none, true};
    shape.vectors = tuning.vectors;
  }

  Blueprint design(const ir::Kernel& kernel, const backend::Variant& variant) const {
    return cpu::design(kernel, variant, processor.target(), shape);
  }

  Processor processor;
  GroupShape shape;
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
