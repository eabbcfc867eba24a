// The machine's Vulkan devices. This is all that the runtime sees of them: it includes no Vulkan header.
#pragma once

#include "backend/backend.hpp"

#include <bridle/device.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace bridle::vulkan {

/// Thread-safe. Devices are numbered discrete first, then by memory, software last.
class Gpus {
 public:
  /// Loads the Vulkan loader and lists the devices, but opens none. With no loader or driver there are none.
  explicit Gpus(bool validate);
  ~Gpus();

  std::size_t size() const;
  /// Why there are none, if so.
  std::string absence() const;

  /// Opens and tests the device on its first use. Throws `device_error` or `unsupported`.
  backend::Backend& open(std::size_t index);
  /// Opens it too, but a failure is the description's `problem`.
  DeviceInfo describe(std::size_t index);
  /// The kernel's SPIR-V for that device, as text.
  std::string disassemble(std::size_t index, const ir::Kernel& kernel, const backend::Variant& variant);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The kernel's SPIR-V, as text, for a device that needs no mending. Opens nothing.
std::string disassemble(const ir::Kernel& kernel, const backend::Variant& variant);

}  // namespace bridle::vulkan
