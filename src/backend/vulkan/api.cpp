#include "backend/vulkan/api.hpp"

#include "base/failure.hpp"

#include <string>

namespace bridle::vulkan {
namespace {

std::string explain(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
    case VK_ERROR_INITIALIZATION_FAILED: return "the driver failed to start";
    case VK_ERROR_MEMORY_MAP_FAILED: return "memory could not be mapped";
    case VK_ERROR_DEVICE_LOST: return "the device was lost";
    case VK_ERROR_LAYER_NOT_PRESENT: return "the validation layer is not installed";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no driver is installed";
    default: return fmt::format("error {}", static_cast<int>(result));
  }
}

}  // namespace

#define BRIDLE_FIND(name) name = reinterpret_cast<PFN_vk##name>(find(owner, "vk" #name));
void InstanceApi::load(PFN_vkGetInstanceProcAddr find, VkInstance owner) {
  BRIDLE_INSTANCE_FUNCTIONS(BRIDLE_FIND);
}

void DeviceApi::load(PFN_vkGetDeviceProcAddr find, VkDevice owner) { BRIDLE_DEVICE_FUNCTIONS(BRIDLE_FIND); }
#undef BRIDLE_FIND

void check(VkResult result, std::string_view action) {
  if (result < VK_SUCCESS) fail(Status::device_error, "Vulkan could not {}: {}", action, explain(result));
}

}  // namespace bridle::vulkan
