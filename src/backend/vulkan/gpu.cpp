#include "backend/vulkan/gpu.hpp"

#include "backend/vulkan/device_buffer.hpp"
#include "backend/vulkan/resident_program.hpp"
#include "base/failure.hpp"
#include "ir/host.hpp"
#include "passes/prepare.hpp"

#include <algorithm>

namespace bridle::vulkan {
namespace {

// With less, it would take a lack of room for a lack of ability.
constexpr std::uint64_t self_test_bytes = std::uint64_t{256} << 10;
// Hardly any larger kernel makes a shader within spirv::limits_for, and the passes take long to show that.
constexpr std::uint64_t most_untrusted_instructions = 1 << 14;

void decline_host_calls(const ir::Kernel& kernel) {
  if (kernel.host_calls.empty()) return;
  fail(Status::unsupported,
       "a GPU cannot run this kernel: it calls `{}`, and host functions run only on interp and cpu",
       kernel.host_calls.front().function->name);
}

// A software device's results follow the processor, which its identity leaves out.
Findings recall_or_test(const Device& device, const Compiler& compiler) {
  struct Kept {
    passes::Target target;
    bool capped_loops;
  };
  const cache::Store store =
      device.adapter().kind == Adapter::Kind::software ? cache::Store() : device.store();
  const cache::Key key = cache::Key::for_build("self-test").add(identity_of(device.adapter()));
  Findings findings{.options = advertised_options(device.adapter())};
  if (const std::optional<Kept> kept = store.load_as<Kept>(key)) {
    findings.options.target = kept->target;
    findings.options.capped_loops = kept->capped_loops;
    return findings;
  }
  findings = self_test(compiler, findings.options);
  if (findings.inexact.empty())
    store.save_as(key, Kept{findings.options.target, findings.options.capped_loops});
  return findings;
}

}  // namespace

spirv::Options advertised_options(const Adapter& adapter) {
  // Enough for a stencil of 7 by 7. A software device would spend longer compiling that than it saves.
  const std::size_t growth = adapter.kind == Adapter::Kind::software ? 0 : 2048;
  return {.target = {.unrolling_growth = growth, .is_shader = true},
          .subgroup_size = adapter.subgroup_size,
          .workgroup_bytes = adapter.workgroup_bytes,
          .wide_workgroup_atomics = adapter.has_wide_workgroup_atomics,
          .overwrites_loop_values = adapter.kind == Adapter::Kind::software};
}

std::string disassemble_passes(const ir::Kernel& kernel, const backend::Variant& variant,
                               const spirv::Options& options) {
  decline_host_calls(kernel);
  const ir::Function native = passes::prepare(kernel, variant.covered, options.target);
  const auto text = [&](spirv::Pass pass) {
    return spirv::disassemble(spirv::translate(kernel, native, variant, options, pass));
  };
  return text(spirv::Pass::run) + (kernel.emitters.empty() ? "" : "\n" + text(spirv::Pass::write));
}

Gpu::Gpu(const std::shared_ptr<const Device>& device, std::uint64_t device_memory)
    : workshop_(std::make_shared<Workshop>(device)) {
  MemoryPool& memory = *workshop_->memory;
  const std::uint64_t budget = std::min(memory.budget(), device_memory);
  memory.set_budget(std::max(budget, self_test_bytes));
  const auto compiler = [this](const ir::Kernel& kernel, const backend::Variant& variant,
                               const spirv::Options& assumed) { return compile(kernel, variant, assumed); };
  findings_ = recall_or_test(*device, compiler);
  workshop_->caps_loops = findings_.options.capped_loops;
  memory.drop_spares();
  memory.set_budget(budget);
}

std::unique_ptr<backend::DeviceBuffer> Gpu::allocate(std::uint64_t bytes) const {
  return std::make_unique<DeviceBuffer>(workshop_, bytes);
}

std::unique_ptr<backend::Program> Gpu::compile(const ir::Kernel& kernel, const backend::Variant& variant) {
  decline_host_calls(kernel);
  if (const auto op = findings_.first_inexact(kernel)) {
    fail(Status::unsupported, "{} cannot compute {} exactly", workshop_->device->adapter().name, *op);
  }
  spirv::Options options = findings_.options;
  passes::Target& target = options.target;
  if (variant.is_untrusted) target.most_instructions = most_untrusted_instructions;
  if (!variant.is_resident) return compile(kernel, variant, options);
  target.unrolling_growth = 0;
  target.is_shader = false;
  return std::make_unique<ResidentProgram>(*workshop_, kernel,
                                           passes::prepare(kernel, variant.covered, target));
}

std::string Gpu::identity() const { return identity_of(workshop_->device->adapter()); }

bool Gpu::mends(const ir::Kernel& kernel) const {
  return passes::needs_mends(kernel, findings_.options.target);
}

std::uint64_t Gpu::room_for_jobs() const { return workshop_->memory->room_for_jobs(); }

std::unique_ptr<backend::Program> Gpu::compile(const ir::Kernel& kernel, const backend::Variant& variant,
                                               const spirv::Options& options) {
  return std::make_unique<Program>(
      *workshop_, kernel, passes::prepare(kernel, variant.covered, options.target), variant, options);
}

}  // namespace bridle::vulkan
