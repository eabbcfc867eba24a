#include "backend/vulkan/gpus.hpp"

#include "backend/vulkan/gpu.hpp"
#include "base/failure.hpp"
#include "base/float_mode.hpp"

#include <deque>
#include <mutex>

namespace bridle::vulkan {

struct Gpus::State {
  struct Slot {
    explicit Slot(Adapter found) : adapter(std::move(found)) {}
    Adapter adapter;
    std::mutex opening;
    std::unique_ptr<Gpu> gpu;
  };

  std::shared_ptr<const Instance> instance;
  std::deque<Slot> slots;
  std::string absence;

  // A failure is not remembered, since its cause, such as full memory, may pass.
  Gpu& open(std::size_t index) {
    Slot& slot = slots.at(index);
    const std::scoped_lock lock(slot.opening);
    const FloatMode mode;
    if (!slot.gpu) slot.gpu = std::make_unique<Gpu>(std::make_shared<Device>(instance, slot.adapter));
    return *slot.gpu;
  }
};

Gpus::Gpus(bool validate) : state_(std::make_unique<State>()) {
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

backend::Backend& Gpus::open(std::size_t index) { return state_->open(index); }

DeviceInfo Gpus::describe(std::size_t index) {
  const Adapter& adapter = state_->slots.at(index).adapter;
  DeviceInfo info{.device = fmt::format("gpu:{}", index),
                  .name = adapter.name,
                  .kind = std::string(name(adapter.kind)),
                  .driver = adapter.driver};
  try {
    info.findings = state_->open(index).findings().describe();
  } catch (const Error& error) {
    info.problem = error.what();
  }
  return info;
}

std::string Gpus::disassemble(std::size_t index, const ir::Kernel& kernel, const backend::Variant& variant) {
  return disassemble_passes(kernel, variant, state_->open(index).findings().options);
}

std::string disassemble(const ir::Kernel& kernel, const backend::Variant& variant) {
  return disassemble_passes(kernel, variant, {});
}

}  // namespace bridle::vulkan
