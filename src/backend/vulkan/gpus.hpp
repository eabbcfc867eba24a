// The machine's Vulkan devices. This is all that the runtime sees of them: it includes no Vulkan header.
#pragma once

#include "backend/backend.hpp"
#include "cache/store.hpp"

#include <bridle/device.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace bridle::vulkan {

/// Thread-safe. Devices are numbered discrete first, then by memory, software last.
class Gpus {
 public:
  /// Loads the Vulkan loader and lists the devices, but opens none. With no loader or driver there are none.
  explicit Gpus(bool validate, std::uint64_t device_memory = saturated, cache::Store store = cache::Store());
  ~Gpus();

  std::size_t size() const;
  /// Why there are none, if so.
  std::string absence() const;

  /// Whether the machine has a driver for a real one. It loads nothing.
  static bool may_have_hardware();

  bool is_software(std::size_t index) const;
  /// What is known without opening it. `problem` says what it lacks.
  DeviceInfo glance(std::size_t index) const;
  /// Null unless it is open and has not been lost.
  backend::Backend* if_open(std::size_t index) const;

  /// Opens and tests the device on its first use, and again if it has been lost. What it gives lasts as long
  /// as this. Throws `device_error` or `unsupported`.
  backend::Backend& open(std::size_t index);
  /// On what `open` gave. It holds zeros.
  static std::unique_ptr<backend::DeviceBuffer> allocate(backend::Backend& gpu, std::uint64_t bytes);
  /// See timed_passes.hpp. The program is one of a GPU's.
  static backend::Timings time_passes(const backend::Program& program, const backend::Job& job,
                                      unsigned passes);
  /// Opens it too, but a failure is the description's `problem`.
  DeviceInfo describe(std::size_t index);
  /// The kernel's SPIR-V for what `open` gave, as text.
  static std::string disassemble(const backend::Backend& gpu, const ir::Kernel& kernel,
                                 const backend::Variant& variant);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The kernel's SPIR-V, as text, for a device that needs no mending. Opens nothing.
std::string disassemble(const ir::Kernel& kernel, const backend::Variant& variant);

}  // namespace bridle::vulkan
