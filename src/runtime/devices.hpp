// The one place that names the backends. Each is started when it is first needed. Thread-safe.
#pragma once

#include "backend/backend.hpp"
#include "cache/store.hpp"
#include "plan/device.hpp"

#include <bridle/bridle.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bridle::cpu {
struct Tuning;
}

namespace bridle::runtime {

struct OpenDevice {
  std::string name;  ///< Of one device.
  backend::Backend* backend = nullptr;
  std::optional<Error> failure;  ///< If there is no backend: `unsupported` or `device_error`.
};

class Devices {
 public:
  /// Copies share their devices.
  Devices(const RuntimeOptions& options, const cache::Store& store);

  /// Only before any device is used.
  void tune_cpu(const cpu::Tuning& tuning);

  /// At least one, in the order asked for. Throws `bad_input` for a wrong index, before it opens any.
  std::vector<OpenDevice> try_to_open(const plan::Device& device, const collect::Workers& workers);
  /// Throws the first failure too.
  std::vector<OpenDevice> open(const plan::Device& device, const collect::Workers& workers);

  /// It holds zeros.
  static std::unique_ptr<backend::DeviceBuffer> allocate(const OpenDevice& gpu, std::uint64_t bytes);

  static backend::Timings time_passes(const backend::Program& on_gpu, const backend::Job& job,
                                      unsigned passes);

  /// It gave a wrong result, so it is never opened again.
  void condemn(const std::string& name, const std::string& reason);

  bool has_condemned_any() const;

  bool has_cpu() const;
  bool has_listed_gpus() const;
  /// Whether it is worth listing them to look for a real one.
  static bool may_have_real_gpu();
  struct RealGpu {
    std::size_t index;
    DeviceInfo info;
    backend::Backend* backend;  ///< Null unless it is open.
  };
  /// Those that seem usable. It opens none.
  std::vector<RealGpu> real_gpus();

  std::vector<DeviceInfo> describe(const collect::Workers& workers);
  /// For the name of an OpenDevice.
  DeviceInfo describe(const std::string& name);

  /// `device` matters only if it is a GPU and the stage is SPIR-V.
  std::string emit(const ir::Kernel& kernel, const backend::Variant& variant, Listing stage,
                   const plan::Device& device);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace bridle::runtime
