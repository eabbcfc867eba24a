#include "backend/vulkan/memory.hpp"

#include "base/failure.hpp"

#include <algorithm>

namespace bridle::vulkan {
namespace {

constexpr std::uint64_t alignment = 256;
constexpr std::uint64_t shared_buffer_bytes = std::uint64_t{64} << 20;

std::uint64_t padded(std::uint64_t bytes) {
  return std::max((bytes + alignment - 1) / alignment * alignment, alignment);
}

// Vulkan lists a faster or plainer type before the others, and promises one that fits each last choice.
std::uint32_t choose_memory_type(const Adapter& adapter, std::uint32_t allowed, Buffer::Use use) {
  constexpr VkMemoryPropertyFlags mappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  using Choices = std::vector<VkMemoryPropertyFlags>;
  const Choices choices = use == Buffer::Use::staging
                              ? Choices{mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable}
                              : Choices{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  for (const VkMemoryPropertyFlags wanted : choices) {
    for (std::uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags flags = adapter.memory.memoryTypes[type].propertyFlags;
      if ((allowed >> type & 1) != 0 && (flags & wanted) == wanted) return type;
    }
  }
  fail(Status::device_error, "{} has no memory that a buffer can use", adapter.name);
}

}  // namespace

Buffer::Buffer(const Device& device, Use use, std::uint64_t bytes, std::string_view purpose) {
  const DeviceApi& api = device.api();
  const std::string action = fmt::format("allocate {} bytes for {}", bytes, purpose);
  const bool for_shaders = use == Use::shaders;

  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (for_shaders) usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  buffer_ =
      device.make(api.CreateBuffer, api.DestroyBuffer,
                  {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes, .usage = usage}, action);

  VkMemoryRequirements needs{};
  api.GetBufferMemoryRequirements(device.handle(), buffer_.get(), &needs);
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  memory_ = device.make(api.AllocateMemory, api.FreeMemory,
                        {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                         .pNext = for_shaders ? &addressable : nullptr,
                         .allocationSize = needs.size,
                         .memoryTypeIndex = choose_memory_type(device.adapter(), needs.memoryTypeBits, use)},
                        action);
  check(api.BindBufferMemory(device.handle(), buffer_.get(), memory_.get(), 0), action);

  if (for_shaders) {
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer_.get()};
    address_ = api.GetBufferDeviceAddress(device.handle(), &info);
  } else {
    check(api.MapMemory(device.handle(), memory_.get(), 0, VK_WHOLE_SIZE, 0, &mapped_), action);
  }
}

Arena::Arena(const Device& device, std::span<const Request> requests) {
  const Adapter& adapter = device.adapter();
  for (const Request& request : requests) {
    if (padded(request.bytes) <= adapter.largest_allocation) continue;
    fail(Status::unsupported, "{} takes {} bytes, but {} holds at most {} in one piece", request.purpose,
         request.bytes, adapter.name, adapter.largest_allocation);
  }

  while (!requests.empty()) {
    std::size_t sharing = 1;
    std::uint64_t bytes = padded(requests[0].bytes);
    while (sharing < requests.size() && bytes + padded(requests[sharing].bytes) <= shared_buffer_bytes) {
      bytes += padded(requests[sharing++].bytes);
    }
    Place place = buffers_.emplace_back(device, Buffer::Use::shaders, bytes, requests[0].purpose).start();
    for (const Request& request : requests.first(sharing)) {
      places_.push_back(place);
      place = place + padded(request.bytes);
    }
    requests = requests.subspan(sharing);
  }
}

}  // namespace bridle::vulkan
