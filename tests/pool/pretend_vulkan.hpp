// Stands between Bridle and the Vulkan loader, to give the first real device other traits, and failures.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pretend {

struct Machine {
  unsigned devices = 1;   ///< Each opens as a logical device of its own.
  bool discrete = false;  ///< So that data is staged.
  /// A clock of fewer than 64 bits wraps during every submission.
  unsigned clock_bits = 64;
  std::optional<std::uint64_t> granted_bytes;  ///< By VK_EXT_memory_budget, which it otherwise lacks.
  std::optional<std::uint64_t> largest_allocation;
  std::optional<std::uint64_t> largest_buffer;
  bool offers_imports = true;    ///< Of the host's pages, for a buffer.
  bool refuses_imports = false;  ///< When they are tried, as drivers do those of a file.
  /// Added to each submission of the device that is opened first.
  std::chrono::milliseconds first_devices_delay{0};
};

/// For instances that are made from now on. It forgets all calls and failures.
void become(const Machine& machine);

struct Failure {
  std::string function;  ///< Without its `vk`. Empty for any that can fail.
  unsigned after = 0;    ///< So many such calls succeed first.
  VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  bool lasts = false;  ///< All later ones fail too.
};

/// Replaces the last one, and forgets the calls so far.
void plan(const std::optional<Failure>& failure);
/// The function that the planned failure has struck, or nothing.
std::string struck();
/// Of the functions that can fail, in order.
std::vector<std::string> calls();

/// What has been recorded for a GPU to do since `plan` or `become`.
std::uint64_t dispatches();
std::uint64_t copied_bytes();
std::uint64_t imported_bytes();
/// The most bytes that one command buffer zeroes.
std::uint64_t largest_fill();

/// The shaders that are made from now on subtract floats where they should multiply them.
void miscompile(bool does);

/// The most memory that shaders could reach at one time, on all devices, since it was last asked.
std::uint64_t peak_bytes();
std::uint64_t held_bytes();
/// Buffers, pipelines, their layouts and shader modules, since `become`.
std::uint64_t destroyed();

}  // namespace pretend
