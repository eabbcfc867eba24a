// The one place that names the backends. Each is started when it is first needed. Thread-safe.
#pragma once

#include "backend/backend.hpp"
#include "plan/plan.hpp"

#include <bridle/bridle.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bridle::runtime {

struct OpenDevice {
  std::string name;  ///< Of one device.
  backend::Backend* backend = nullptr;
  std::optional<Error> failure;  ///< If there is no backend: `unsupported` or `device_error`.
};

class Devices {
 public:
  explicit Devices(const RuntimeOptions& options);
  ~Devices();

  /// At least one, in the order asked for. Throws `bad_input` for a wrong index, before it opens any.
  std::vector<OpenDevice> try_to_open(const plan::Device& device, const collect::Workers& workers);
  /// Throws the first failure too.
  std::vector<OpenDevice> open(const plan::Device& device, const collect::Workers& workers);

  /// It holds zeros.
  static std::unique_ptr<backend::DeviceBuffer> allocate(const OpenDevice& gpu, std::uint64_t bytes);

  static backend::Timings time_passes(const backend::Program& on_gpu, const backend::Job& job,
                                      unsigned passes);

  static bool cpu_can_run(const ir::Kernel& kernel);

  std::vector<DeviceInfo> describe(const collect::Workers& workers);
  /// For the name of an OpenDevice.
  DeviceInfo describe(const std::string& name);

  /// `device` matters only if it is a GPU and the stage is SPIR-V.
  std::string emit(const ir::Kernel& kernel, const backend::Variant& variant, Stage stage,
                   const plan::Device& device);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bridle::runtime
