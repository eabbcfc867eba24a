// The Vulkan functions that Bridle calls. Each instance and each device has its own table of them, so there
// is no global state.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace bridle::vulkan {

#define BRIDLE_INSTANCE_FUNCTIONS(X)           \
  X(CreateDebugUtilsMessengerEXT)              \
  X(CreateDevice)                              \
  X(DestroyDebugUtilsMessengerEXT)             \
  X(DestroyInstance)                           \
  X(EnumerateDeviceExtensionProperties)        \
  X(EnumeratePhysicalDevices)                  \
  X(GetDeviceProcAddr)                         \
  X(GetPhysicalDeviceExternalBufferProperties) \
  X(GetPhysicalDeviceFeatures2)                \
  X(GetPhysicalDeviceMemoryProperties)         \
  X(GetPhysicalDeviceMemoryProperties2)        \
  X(GetPhysicalDeviceProperties)               \
  X(GetPhysicalDeviceProperties2)              \
  X(GetPhysicalDeviceQueueFamilyProperties)

#define BRIDLE_DEVICE_FUNCTIONS(X)     \
  X(AllocateCommandBuffers)            \
  X(AllocateMemory)                    \
  X(BeginCommandBuffer)                \
  X(BindBufferMemory)                  \
  X(CmdBindPipeline)                   \
  X(CmdCopyBuffer)                     \
  X(CmdDispatch)                       \
  X(CmdFillBuffer)                     \
  X(CmdPipelineBarrier)                \
  X(CmdPushConstants)                  \
  X(CmdResetQueryPool)                 \
  X(CmdWriteTimestamp)                 \
  X(CreateBuffer)                      \
  X(CreateCommandPool)                 \
  X(CreateComputePipelines)            \
  X(CreateFence)                       \
  X(CreatePipelineCache)               \
  X(CreatePipelineLayout)              \
  X(CreateQueryPool)                   \
  X(CreateShaderModule)                \
  X(DestroyBuffer)                     \
  X(DestroyCommandPool)                \
  X(DestroyDevice)                     \
  X(DestroyFence)                      \
  X(DestroyPipeline)                   \
  X(DestroyPipelineCache)              \
  X(DestroyPipelineLayout)             \
  X(DestroyQueryPool)                  \
  X(DestroyShaderModule)               \
  X(EndCommandBuffer)                  \
  X(FreeMemory)                        \
  X(GetBufferDeviceAddress)            \
  X(GetBufferMemoryRequirements)       \
  X(GetDeviceQueue)                    \
  X(GetMemoryHostPointerPropertiesEXT) \
  X(GetPipelineCacheData)              \
  X(GetQueryPoolResults)               \
  X(MapMemory)                         \
  X(QueueSubmit)                       \
  X(ResetFences)                       \
  X(WaitForFences)

#define BRIDLE_FUNCTION_POINTER(name) PFN_vk##name name = nullptr;
struct InstanceApi {
  BRIDLE_INSTANCE_FUNCTIONS(BRIDLE_FUNCTION_POINTER)
  void load(PFN_vkGetInstanceProcAddr find, VkInstance owner);
};

struct DeviceApi {
  BRIDLE_DEVICE_FUNCTIONS(BRIDLE_FUNCTION_POINTER)
  void load(PFN_vkGetDeviceProcAddr find, VkDevice owner);
};
#undef BRIDLE_FUNCTION_POINTER

/// Throws a `device_error` that says "Vulkan could not <action>", and why, if the result is an error.
void check(VkResult result, std::string_view action);

/// The answer of a function that is called once for a count and once for the items.
template <class Item, class Query>
std::vector<Item> enumerate(const Query& query) {
  std::uint32_t count = 0;
  query(&count, nullptr);
  std::vector<Item> items(count);
  if (count != 0) query(&count, items.data());
  items.resize(count);
  return items;
}

}  // namespace bridle::vulkan
