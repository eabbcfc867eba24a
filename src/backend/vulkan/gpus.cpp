#include "backend/vulkan/gpus.hpp"

#include "backend/vulkan/gpu.hpp"
#include "backend/vulkan/timed_passes.hpp"
#include "base/failure.hpp"
#include "base/float_mode.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>

namespace bridle::vulkan {

struct Gpus::State {
  struct Slot {
    explicit Slot(Adapter found) : adapter(std::move(found)) {}
    Adapter adapter;
    std::mutex opening;
    std::deque<Gpu> opened;  // All but the last were lost, but jobs and programs may still name them.
  };

  std::shared_ptr<const Instance> instance;
  std::deque<Slot> slots;
  std::string absence;
  std::uint64_t device_memory = saturated;
  cache::Store store;

  // A failure is not remembered, since its cause, such as full memory, may pass.
  Gpu& open(std::size_t index) {
    Slot& slot = slots.at(index);
    const std::scoped_lock lock(slot.opening);
    const FloatMode mode;
    if (!slot.opened.empty()) {
      Workshop& last = slot.opened.back().workshop();
      if (!last.device->is_lost()) return slot.opened.back();
      last.drop_spares();
    }
    return slot.opened.emplace_back(std::make_shared<Device>(instance, slot.adapter, store), device_memory);
  }
};

Gpus::Gpus(bool validate, std::uint64_t device_memory, cache::Store store)
    : state_(std::make_unique<State>()) {
  state_->store = std::move(store);
  state_->device_memory = device_memory;
  const FloatMode mode;  // A driver may change it, and its threads inherit it.
  try {
    state_->instance = std::make_shared<Instance>(validate);
    for (Adapter& adapter : list_adapters(*state_->instance)) state_->slots.emplace_back(std::move(adapter));
    if (state_->slots.empty()) state_->absence = "no Vulkan driver found a device";
  } catch (const Error& error) {
    state_->absence = error.what();
  }
}

Gpus::~Gpus() = default;

std::size_t Gpus::size() const { return state_->slots.size(); }

std::string Gpus::absence() const { return state_->absence; }

bool Gpus::is_software(std::size_t index) const {
  return state_->slots.at(index).adapter.kind == Adapter::Kind::software;
}

std::unique_ptr<backend::DeviceBuffer> Gpus::allocate(backend::Backend& gpu, std::uint64_t bytes) {
  return static_cast<Gpu&>(gpu).allocate(bytes);
}

backend::Timings Gpus::time_passes(const backend::Program& program, const backend::Job& job,
                                   unsigned passes) {
  return vulkan::time_passes(static_cast<const Program&>(program), job, passes);
}

backend::Backend& Gpus::open(std::size_t index) { return state_->open(index); }

bool Gpus::may_have_hardware() {
  static const bool has_nodes =
      std::ranges::any_of(std::array{"/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0"},
                          [](const char* node) { return access(node, F_OK) == 0; });
  return has_nodes;
}

backend::Backend* Gpus::if_open(std::size_t index) const {
  State::Slot& slot = state_->slots.at(index);
  const std::unique_lock lock(slot.opening, std::try_to_lock);
  return lock && !slot.opened.empty() && !slot.opened.back().workshop().device->is_lost()
             ? &slot.opened.back()
             : nullptr;
}

DeviceInfo Gpus::glance(std::size_t index) const {
  const Adapter& adapter = state_->slots.at(index).adapter;
  return {.device = fmt::format("gpu:{}", index),
          .name = adapter.name,
          .kind = std::string(name(adapter.kind)),
          .driver = adapter.driver,
          .problem = adapter.failure + adapter.lacks};
}

DeviceInfo Gpus::describe(std::size_t index) {
  const Adapter& adapter = state_->slots.at(index).adapter;
  DeviceInfo info = glance(index);
  GpuInfo& facts = info.gpu.emplace(
      GpuInfo{.memory_total = adapter.local_bytes,
              .workgroup_size = adapter.largest_workgroup,
              .workgroup_count = adapter.most_workgroups,
              .shared_memory = adapter.workgroup_bytes,
              .subgroup_size = adapter.subgroup_size,
              .compute_queues = adapter.compute_queues,
              .host_access = adapter.has_direct_access ? "direct" : "staged",
              .staging_size = adapter.has_direct_access ? 0 : capacity_of(adapter).batch_bytes});
  try {
    const Gpu& gpu = state_->open(index);
    info.findings = gpu.findings().describe();
    facts.memory_budget = gpu.workshop().memory->budget();
    facts.memory_in_use = gpu.workshop().memory->held();
    for (const char* extension : used_extensions(adapter)) facts.extensions.emplace_back(extension);
  } catch (const Error& error) {
    info.problem = error.what();
  }
  return info;
}

std::string Gpus::disassemble(const backend::Backend& gpu, const ir::Kernel& kernel,
                              const backend::Variant& variant) {
  return disassemble_passes(kernel, variant, static_cast<const Gpu&>(gpu).findings().options);
}

std::string disassemble(const ir::Kernel& kernel, const backend::Variant& variant) {
  return disassemble_passes(kernel, variant, {});
}

}  // namespace bridle::vulkan
