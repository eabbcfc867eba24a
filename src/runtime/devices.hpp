// The one place that names the backends. Each is started when it is first needed. Thread-safe.
#pragma once

#include "backend/backend.hpp"
#include "plan/plan.hpp"

#include <bridle/bridle.hpp>

#include <memory>
#include <string>
#include <vector>

namespace bridle::runtime {

class Devices {
 public:
  explicit Devices(const RuntimeOptions& options);
  ~Devices();

  /// Throws `unsupported` if there is no such kind of device here, and `bad_input` for a wrong index.
  backend::Backend& open(const plan::Device& device);

  static bool cpu_can_run(const ir::Kernel& kernel);

  std::vector<DeviceInfo> describe();

  /// `device` matters only if it is a GPU and the stage is SPIR-V.
  std::string emit(const ir::Kernel& kernel, const backend::Variant& variant, Stage stage,
                   const plan::Device& device);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bridle::runtime
