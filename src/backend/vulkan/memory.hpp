// One allocation on a device. It must outlive the commands that use it.
#pragma once

#include "backend/vulkan/device.hpp"

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace bridle::vulkan {

/// A byte of a buffer that is owned elsewhere, as copies name it, as shaders do, and as the host does.
struct Place {
  VkBuffer buffer = VK_NULL_HANDLE;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::byte* mapped = nullptr;  ///< The buffer's start, if the host should use it directly.

  Place operator+(std::uint64_t bytes) const { return {buffer, offset + bytes, address + bytes, mapped}; }
  Place operator-(std::uint64_t bytes) const { return {buffer, offset - bytes, address - bytes, mapped}; }
  std::byte* on_host() const { return mapped == nullptr ? nullptr : mapped + offset; }
};

class Buffer {
 public:
  enum class Use : std::uint8_t {
    shaders,    ///< The device's own memory. It is mapped if the device has direct access.
    signalled,  ///< Likewise, and mapped wherever it can be, so that the host may write while a shader runs.
    answered,   ///< The host's memory, which shaders write.
    staging,    ///< The host's memory.
  };

  /// Throws `device_error`, which names `purpose`.
  Buffer(const Device& device, Use use, std::uint64_t bytes, std::string_view purpose);

  Use use() const { return use_; }
  std::uint64_t bytes() const { return bytes_; }
  Place start() const { return {buffer_.get(), 0, address_, is_direct_ ? mapped() : nullptr}; }
  /// Null if it is not.
  std::byte* mapped() const { return static_cast<std::byte*>(mapped_); }

 private:
  Use use_;
  std::uint64_t bytes_;
  bool is_direct_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  std::uint64_t address_ = 0;
  void* mapped_ = nullptr;
};

}  // namespace bridle::vulkan
