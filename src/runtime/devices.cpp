#include "runtime/devices.hpp"

#include "backend/interp/interpreter.hpp"
#include "backend/llvm/cpu.hpp"
#include "backend/vulkan/gpus.hpp"
#include "base/failure.hpp"
#include "base/limits.hpp"
#include "ir/print.hpp"
#include "passes/prepare.hpp"
#include "schedule/scheduler.hpp"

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
      const std::lock_guard lock(mutex_);
      if (!made_) made_ = std::make_shared<T>(arguments...);
      return *made_;
    } else {
      fail(Status::unsupported, "this build of Bridle was made without {}", library);
    }
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<T> made_;
};

}  // namespace

struct Devices::State {
  RuntimeOptions options;
  interp::Interpreter interpreter;
  Lazy<cpu::Cpu, has_llvm> lazy_cpu;
  Lazy<vulkan::Gpus, has_vulkan> lazy_gpus;

  cpu::Cpu& cpu() { return lazy_cpu.get("LLVM"); }
  vulkan::Gpus& gpus() { return lazy_gpus.get("Vulkan", options.validate_vulkan); }

  std::size_t gpu_index(const plan::Device& device) {
    [[maybe_unused]] const vulkan::Gpus& all = gpus();
    if constexpr (has_vulkan) {
      if (device.index && *device.index >= all.size()) {
        fail(Status::bad_input, "there is no {}: {}", device.name(),
             all.size() == 0 ? all.absence() : fmt::format("the last is gpu:{}", all.size() - 1));
      }
      if (all.size() == 0) fail(Status::unsupported, "there is no GPU: {}", all.absence());
    }
    return device.index.value_or(0);
  }
};

Devices::Devices(const RuntimeOptions& options) : state_(new State{options}) {}
Devices::~Devices() = default;

backend::Backend& Devices::open(const plan::Device& device) {
  if (device.kind == plan::Device::Kind::cpu) return state_->cpu();
  if (device.kind == plan::Device::Kind::gpu) {
    [[maybe_unused]] const std::size_t index = state_->gpu_index(device);
    if constexpr (has_vulkan) return state_->gpus().open(index);
  }
  return state_->interpreter;
}

bool Devices::cpu_can_run(const ir::Kernel& kernel) {
  return has_llvm && kernel.inlined_size <= most_native_instructions;
}

std::vector<DeviceInfo> Devices::describe() {
  std::vector<DeviceInfo> found{{"interp", "the reference interpreter", "interpreter"}};
  if constexpr (has_llvm) {
    const std::string name =
        fmt::format("{}, {} threads", state_->cpu().description(), schedule::Scheduler::available_cores());
    found.push_back({"cpu", name, "cpu", cpu::Cpu::compiler()});
  }
  if constexpr (has_vulkan) {
    for (std::size_t index = 0; index < state_->gpus().size(); ++index)
      found.push_back(state_->gpus().describe(index));
  }
  return found;
}

std::string Devices::emit(const ir::Kernel& kernel, const backend::Variant& variant, Stage stage,
                          const plan::Device& device) {
  if (stage == Stage::ir) return ir::print(kernel, passes::prepare(kernel, variant.covered, {}));
  if constexpr (has_llvm) {
    if (stage == Stage::llvm) return state_->cpu().list(kernel, variant, cpu::Cpu::Listing::llvm);
    if (stage == Stage::assembly) return state_->cpu().list(kernel, variant, cpu::Cpu::Listing::assembly);
  }
  if constexpr (has_vulkan) {
    if (stage == Stage::spirv && device.kind != plan::Device::Kind::gpu)
      return vulkan::disassemble(kernel, variant);
    if (stage == Stage::spirv) return state_->gpus().disassemble(state_->gpu_index(device), kernel, variant);
  }
  fail(Status::unsupported, "this build of Bridle was made without {}",
       stage == Stage::spirv ? "Vulkan" : "LLVM");
}

}  // namespace bridle::runtime
