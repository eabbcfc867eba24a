// What kernels run on. Included by <bridle/bridle.hpp>.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bridle {

/// A form that a kernel takes on its way to a device.
enum class Listing : std::uint8_t { ir, llvm, assembly, spirv };

/// What a GPU has. Sizes are in bytes.
struct GpuInfo {
  std::uint64_t memory_total = 0;
  std::uint64_t memory_budget = 0;    ///< The most that this runtime may hold.
  std::uint64_t memory_in_use = 0;    ///< What it holds now, buffers kept for reuse included.
  std::uint32_t workgroup_size = 0;   ///< The most invocations in one.
  std::uint32_t workgroup_count = 0;  ///< The most in one dispatch.
  std::uint32_t shared_memory = 0;    ///< Of a workgroup.
  std::uint32_t subgroup_size = 0;
  std::uint32_t compute_queues = 0;
  /// `direct` if the host reads and writes the GPU's memory itself, or `staged` if data goes through copies.
  std::string host_access;
  std::uint64_t staging_size = 0;       ///< The host memory that a batch usually goes through; 0 if direct.
  std::vector<std::string> extensions;  ///< Those of Vulkan that Bridle uses.
};

struct DeviceInfo {
  std::string device;   ///< What `RunOptions::device` takes: `interp`, `cpu` or `gpu:N`.
  std::string name;     ///< For people.
  std::string kind;     ///< `interpreter`, `cpu`, `discrete`, `integrated`, `virtual` or `software`.
  std::string driver;   ///< Empty for the interpreter.
  std::string problem;  ///< Why it cannot be used; empty if it can.
  std::vector<std::string> findings;  ///< What a GPU's self-test found, and what Bridle does about it.
  std::optional<GpuInfo> gpu;
};

/// A device's speeds, as measured. Rates are medians.
struct Probe {
  std::string device;
  /// What timed the triad: the GPU's own clock, `device`, or else `host`.
  std::string clock;
  std::uint64_t buffer_bytes = 0;  ///< Of each array of the triad `c = a + 2b`.
  double read_bytes_per_second = 0;
  double write_bytes_per_second = 0;
  double spread = 0;  ///< Of both: the slowest pass's time less the fastest's, over the median.
  /// From and to the host's ordinary memory. For the CPU, both are a copy within it.
  double upload_bytes_per_second = 0;
  double download_bytes_per_second = 0;
  double launch_seconds = 0;  ///< For a whole run of one element.
  double ops_per_second = 0;  ///< Of f32 sums and products.
};

}  // namespace bridle
