#include "backend/vulkan/device.hpp"

#include "base/failure.hpp"

#include <utility>

namespace bridle::vulkan {

Device::Device(std::shared_ptr<const Instance> instance, Adapter adapter)
    : instance_(std::move(instance)), adapter_(std::move(adapter)) {
  if (!adapter_.lacks.empty()) {
    fail(Status::unsupported, "{} does not have {}, which Bridle needs", adapter_.name, adapter_.lacks);
  }
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter_.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkPhysicalDeviceFeatures features{.shaderFloat64 = adapter_.has_f64, .shaderInt64 = VK_TRUE};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT,
      .computeFullSubgroups = VK_TRUE};
  VkPhysicalDeviceVulkan11Features features11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                              .pNext = &subgroups,
                                              .storageBuffer16BitAccess = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &features11,
      .storageBuffer8BitAccess = VK_TRUE,
      .shaderBufferInt64Atomics = VK_TRUE,
      .shaderSharedInt64Atomics = adapter_.has_wide_workgroup_atomics,
      .bufferDeviceAddress = VK_TRUE};
  const char* const extension = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features12,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = 1,
                                .ppEnabledExtensionNames = &extension,
                                .pEnabledFeatures = &features};
  check(instance_->api().CreateDevice(adapter_.handle, &info, nullptr, &device_), "open " + adapter_.name);
  api_.load(instance_->api().GetDeviceProcAddr, device_);
  api_.GetDeviceQueue(device_, adapter_.queue_family, 0, &queue_);
}

Device::~Device() {
  if (!Instance::process_is_exiting()) api_.DestroyDevice(device_, nullptr);
}

void Device::submit(VkCommandBuffer commands, VkFence done) const {
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  const std::scoped_lock lock(queue_mutex_);
  check(api_.QueueSubmit(queue_, 1, &info, done), "submit work");
}

}  // namespace bridle::vulkan
