// The caller's own memory, from which a device copies with no staging.
#pragma once

#include "backend/vulkan/memory.hpp"

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

namespace bridle::vulkan {

/// It must outlive the commands that read it, and the memory must outlive it.
class HostPages {
 public:
  /// Pins the whole pages within `bytes`. Gives nothing if the driver will not, as for a mapped file.
  static std::optional<HostPages> import(const Device& device, std::span<const std::byte> bytes);

  std::span<const std::byte> bytes() const { return bytes_; }
  Place start() const { return {buffer_.get()}; }

 private:
  std::span<const std::byte> bytes_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
};

/// Finds whether a device's uploads cost the host less by staging or by importing. Thread-safe.
class UploadRace {
 public:
  enum class Way : std::uint8_t { staged, imported };

  /// A smaller upload does not repay a call to the kernel, and says little about either way.
  static constexpr std::uint64_t least_bytes = std::uint64_t{1} << 20;

  /// The quicker so far, and now and then the other, since the host's memory and load change.
  Way choose();
  /// An import that was refused counts with the staging that replaced it.
  void measured(Way way, std::uint64_t bytes, double seconds);

 private:
  std::mutex mutex_;
  std::uint64_t turns_ = 0;
  double seconds_per_byte_[2] = {};
};

}  // namespace bridle::vulkan
