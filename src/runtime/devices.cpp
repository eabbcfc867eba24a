#include "runtime/devices.hpp"

#include "backend/interp/interpreter.hpp"
#include "backend/llvm/cpu.hpp"
#include "backend/vulkan/gpus.hpp"
#include "base/failure.hpp"
#include "ir/print.hpp"
#include "passes/prepare.hpp"
#include "schedule/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>

namespace bridle::runtime {
namespace {

#ifdef BRIDLE_HAS_LLVM
constexpr bool has_llvm = true;
#else
constexpr bool has_llvm = false;
#endif

#ifdef BRIDLE_HAS_VULKAN
constexpr bool has_vulkan = true;
#else
constexpr bool has_vulkan = false;
#endif

// Something that is made on first use, and only if the build has it.
template <class T, bool built>
class Lazy {
 public:
  template <class... Arguments>
  T& get(std::string_view library, const Arguments&... arguments) {
    if constexpr (built) {
      if (is_made_) return *made_;
      const std::lock_guard lock(mutex_);
      if (!made_) made_ = std::make_shared<T>(arguments...);
      is_made_ = true;
      return *made_;
    } else {
      fail(Status::unsupported, "this build of Bridle was made without {}", library);
    }
  }

  bool is_made() const { return is_made_; }

 private:
  std::mutex mutex_;
  std::atomic<bool> is_made_ = false;
  std::shared_ptr<T> made_;
};

class Condemned {
 public:
  void add(const std::string& name, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    reasons_.try_emplace(name, fmt::format("{} is out of use: {}", name, reason));
    has_any_ = true;
  }

  bool has_any() const { return has_any_; }

  // Empty if it is not.
  std::string reason(const std::string& name) const {
    if (!has_any_) return {};
    const std::scoped_lock lock(mutex_);
    return reasons_.contains(name) ? reasons_.at(name) : "";
  }

 private:
  mutable std::mutex mutex_;
  std::atomic<bool> has_any_ = false;
  std::map<std::string, std::string> reasons_;
};

template <class Open>
OpenDevice attempt(std::string name, const Condemned& condemned, const Open& open) {
  try {
    if (std::string reason = condemned.reason(name); !reason.empty())
      throw Error(Status::device_error, std::move(reason));
    backend::Backend& opened = open();
    return {std::move(name), &opened};
  } catch (const Error& error) {
    return {std::move(name), nullptr, error};
  }
}

// Those that `gpu` and `gpu:all` stand for: the software ones only if there are no others.
template <class Gpus>
std::vector<std::size_t> best_kind(const Gpus& gpus) {
  std::vector<std::size_t> indices;
  for (std::size_t k = 0; k < gpus.size() && gpus.is_software(k) == gpus.is_software(0); ++k)
    indices.push_back(k);
  return indices;
}

template <class Gpus>
std::vector<OpenDevice> open_gpus(Gpus& gpus, const plan::Device& device, const Condemned& condemned,
                                  const collect::Workers& workers) {
  if (gpus.size() == 0)
    return {{device.name(), nullptr, Error(Status::device_error, "there is no GPU: " + gpus.absence())}};
  for (const std::size_t index : device.indices) {
    if (index >= gpus.size())
      fail(Status::bad_input, "there is no gpu:{}: the last is gpu:{}", index, gpus.size() - 1);
  }
  const std::vector<std::size_t> indices = device.indices.empty() ? best_kind(gpus) : device.indices;
  std::vector<OpenDevice> opened(indices.size());
  const auto open = [&](std::uint64_t k) {
    opened[k] = attempt("gpu:" + std::to_string(indices[k]), condemned,
                        [&]() -> backend::Backend& { return gpus.open(indices[k]); });
  };
  if (device.all || device.indices.size() > 1) {
    workers(indices.size(), open);
  } else {
    for (std::size_t k = 0; k < indices.size() && (k == 0 || opened[k - 1].failure); ++k) open(k);
  }
  // A broken device matters only if it was named, or if no other works.
  const auto is_unusable = [](const OpenDevice& each) { return each.backend == nullptr; };
  if (device.indices.empty() && !std::ranges::all_of(opened, is_unusable)) std::erase_if(opened, is_unusable);
  return opened;
}

}  // namespace

struct Devices::State {
  bool validates_vulkan;
  std::uint64_t device_memory;
  cache::Store store;
  Condemned condemned;
  interp::Interpreter interpreter;
  cpu::Tuning tuning;
  Lazy<cpu::Cpu, has_llvm> lazy_cpu;
  Lazy<vulkan::Gpus, has_vulkan> lazy_gpus;

  cpu::Cpu& cpu() { return lazy_cpu.get("LLVM", tuning, store); }
  vulkan::Gpus& gpus() { return lazy_gpus.get("Vulkan", validates_vulkan, device_memory, store); }
};

Devices::Devices(const RuntimeOptions& options, const cache::Store& store)
    : state_(new State{options.validate_vulkan, options.device_memory.value_or(saturated), store}) {}

void Devices::tune_cpu(const cpu::Tuning& tuning) { state_->tuning = tuning; }

std::vector<OpenDevice> Devices::try_to_open(const plan::Device& device, const collect::Workers& workers) {
  if constexpr (has_vulkan) {
    if (device.kind == plan::Device::Kind::gpu)
      return open_gpus(state_->gpus(), device, state_->condemned, workers);
  }
  std::vector<OpenDevice> one;
  one.push_back(attempt(device.name(), state_->condemned, [&]() -> backend::Backend& {
    if (device.kind == plan::Device::Kind::gpu) state_->gpus();
    if (device.kind == plan::Device::Kind::cpu) return state_->cpu();
    return state_->interpreter;
  }));
  return one;
}

std::vector<OpenDevice> Devices::open(const plan::Device& device, const collect::Workers& workers) {
  std::vector<OpenDevice> opened = try_to_open(device, workers);
  for (const OpenDevice& each : opened) {
    if (each.failure) throw Error(*each.failure);
  }
  return opened;
}

std::unique_ptr<backend::DeviceBuffer> Devices::allocate([[maybe_unused]] const OpenDevice& gpu,
                                                         [[maybe_unused]] std::uint64_t bytes) {
  if constexpr (has_vulkan) return vulkan::Gpus::allocate(*gpu.backend, bytes);
  broken("a GPU was opened without Vulkan");
}

backend::Timings Devices::time_passes([[maybe_unused]] const backend::Program& on_gpu,
                                      [[maybe_unused]] const backend::Job& job,
                                      [[maybe_unused]] unsigned passes) {
  if constexpr (has_vulkan) return vulkan::Gpus::time_passes(on_gpu, job, passes);
  broken("a GPU was opened without Vulkan");
}

void Devices::condemn(const std::string& name, const std::string& reason) {
  state_->condemned.add(name, reason);
}

bool Devices::has_condemned_any() const { return state_->condemned.has_any(); }

bool Devices::has_cpu() const { return has_llvm && state_->condemned.reason("cpu").empty(); }
bool Devices::has_listed_gpus() const { return state_->lazy_gpus.is_made(); }

bool Devices::may_have_real_gpu() {
  if constexpr (has_vulkan) return vulkan::Gpus::may_have_hardware();
  return false;
}

std::vector<Devices::RealGpu> Devices::real_gpus() {
  std::vector<RealGpu> found;
  if constexpr (has_vulkan) {
    const vulkan::Gpus& gpus = state_->gpus();
    for (std::size_t k = 0; k < gpus.size() && !gpus.is_software(k); ++k) {
      DeviceInfo info = gpus.glance(k);
      if (info.problem.empty() && state_->condemned.reason(info.device).empty())
        found.push_back({k, std::move(info), gpus.if_open(k)});
    }
  }
  return found;
}

DeviceInfo Devices::describe(const std::string& name) {
  [[maybe_unused]] const plan::Device device = plan::parse_device(name).value();
  if constexpr (has_vulkan) {
    if (device.kind == plan::Device::Kind::gpu) return state_->gpus().describe(device.indices.at(0));
  }
  if constexpr (has_llvm) {
    if (device.kind == plan::Device::Kind::cpu) {
      const unsigned cores = schedule::Scheduler::available_cores();
      return {name, fmt::format("{}, {} threads", state_->cpu().description(), cores), "cpu",
              cpu::Cpu::compiler()};
    }
  }
  return {name, "the reference interpreter", "interpreter"};
}

std::vector<DeviceInfo> Devices::describe([[maybe_unused]] const collect::Workers& workers) {
  std::vector<DeviceInfo> found{describe("interp")};
  if (has_llvm) found.push_back(describe("cpu"));
  if constexpr (has_vulkan) {
    const std::size_t first = found.size();
    found.resize(first + state_->gpus().size());
    workers(found.size() - first, [&](std::uint64_t k) { found[first + k] = state_->gpus().describe(k); });
  }
  for (DeviceInfo& info : found) {
    if (info.problem.empty()) info.problem = state_->condemned.reason(info.device);
  }
  return found;
}

std::string Devices::emit(const ir::Kernel& kernel, const backend::Variant& variant, Listing stage,
                          const plan::Device& device) {
  if (stage == Listing::ir) return ir::print(kernel, passes::prepare(kernel, variant.covered, {}));
  if constexpr (has_llvm) {
    if (stage == Listing::llvm) return state_->cpu().list(kernel, variant, cpu::Cpu::Listing::llvm);
    if (stage == Listing::assembly) return state_->cpu().list(kernel, variant, cpu::Cpu::Listing::assembly);
  }
  if constexpr (has_vulkan) {
    if (stage == Listing::spirv && device.kind != plan::Device::Kind::gpu)
      return vulkan::disassemble(kernel, variant);
    if (stage == Listing::spirv)
      return vulkan::Gpus::disassemble(*open(device, collect::in_turn)[0].backend, kernel, variant);
  }
  fail(Status::unsupported, "this build of Bridle was made without {}",
       stage == Listing::spirv ? "Vulkan" : "LLVM");
}

}  // namespace bridle::runtime
