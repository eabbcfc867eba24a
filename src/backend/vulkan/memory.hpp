// Memory on a device. A buffer must outlive the commands that use it.
#pragma once

#include "backend/vulkan/device.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace bridle::vulkan {

/// A byte of a buffer that is owned elsewhere, as copies name it and as shaders do.
struct Place {
  VkBuffer buffer = VK_NULL_HANDLE;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;

  Place operator+(std::uint64_t bytes) const { return {buffer, offset + bytes, address + bytes}; }
  Place operator-(std::uint64_t bytes) const { return {buffer, offset - bytes, address - bytes}; }
};

class Buffer {
 public:
  enum class Use : std::uint8_t { shaders, staging };

  /// Throws `device_error`, which names `purpose`.
  Buffer(const Device& device, Use use, std::uint64_t bytes, std::string_view purpose);

  Place start() const { return {buffer_.get(), 0, address_}; }
  /// Of a staging buffer.
  std::byte* mapped() const { return static_cast<std::byte*>(mapped_); }

 private:
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  std::uint64_t address_ = 0;
  void* mapped_ = nullptr;
};

/// Room for a job's arrays. Small ones share a buffer, since allocations are slow and few are allowed.
class Arena {
 public:
  struct Request {
    std::string purpose;
    std::uint64_t bytes;
  };

  /// Each is padded to a multiple of 256 bytes, an empty one too. Throws `unsupported` for one
  /// that no allocation on this device can hold, and `device_error`.
  Arena(const Device& device, std::span<const Request> requests);

  Place operator[](std::size_t request) const { return places_[request]; }

 private:
  std::vector<Buffer> buffers_;
  std::vector<Place> places_;
};

}  // namespace bridle::vulkan
