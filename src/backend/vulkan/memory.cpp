#include "backend/vulkan/memory.hpp"

#include "base/failure.hpp"

#include <optional>

namespace bridle::vulkan {
namespace {

std::uint32_t choose_memory_type(const Adapter& adapter, std::uint32_t allowed, Buffer::Use use) {
  std::optional<std::uint32_t> type;
  const auto or_else = [&](VkMemoryPropertyFlags wanted, bool in_local_heap) {
    if (!type) type = find_memory_type(adapter, allowed, wanted, in_local_heap);
  };
  if (use == Buffer::Use::staging || use == Buffer::Use::answered) {
    or_else(cached_memory, false);
    or_else(mappable_memory, false);
  } else if (adapter.has_direct_access) {
    or_else(cached_memory, true);
  } else {
    if (use == Buffer::Use::signalled) or_else(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | mappable_memory, false);
    or_else(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, true);
    or_else(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, false);
  }
  if (!type) fail(Status::device_error, "{} has no memory that a buffer can use", adapter.name);
  return *type;
}

}  // namespace

Buffer::Buffer(const Device& device, Use use, std::uint64_t bytes, std::string_view purpose)
    : use_(use), bytes_(bytes), is_direct_(use == Use::staging || device.adapter().has_direct_access) {
  const DeviceApi& api = device.api();
  const std::string action = fmt::format("allocate {} bytes for {}", bytes, purpose);
  const bool for_shaders = use != Use::staging;

  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (for_shaders) usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  buffer_ =
      device.make(api.CreateBuffer, api.DestroyBuffer,
                  {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes, .usage = usage}, action);

  VkMemoryRequirements needs{};
  api.GetBufferMemoryRequirements(device.handle(), buffer_.get(), &needs);
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const std::uint32_t type = choose_memory_type(device.adapter(), needs.memoryTypeBits, use);
  memory_ = device.make(api.AllocateMemory, api.FreeMemory,
                        {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                         .pNext = for_shaders ? &addressable : nullptr,
                         .allocationSize = needs.size,
                         .memoryTypeIndex = type},
                        action);
  device.check(api.BindBufferMemory(device.handle(), buffer_.get(), memory_.get(), 0), action);

  if (for_shaders) {
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer_.get()};
    address_ = api.GetBufferDeviceAddress(device.handle(), &info);
  }
  const bool can_map =
      (device.adapter().memory.memoryTypes[type].propertyFlags & mappable_memory) == mappable_memory;
  if (is_direct_ || (use != Use::shaders && can_map))
    device.check(api.MapMemory(device.handle(), memory_.get(), 0, VK_WHOLE_SIZE, 0, &mapped_), action);
}

}  // namespace bridle::vulkan
