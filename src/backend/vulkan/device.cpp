#include "backend/vulkan/device.hpp"

#include "base/failure.hpp"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

namespace bridle::vulkan {
namespace {

// Enough for an upload, a download and a kernel at once, with one to spare.
constexpr std::uint32_t most_queues = 4;

}  // namespace

Device::Device(std::shared_ptr<const Instance> instance, Adapter adapter, cache::Store store)
    : instance_(std::move(instance)), adapter_(std::move(adapter)), store_(std::move(store)) {
  if (!adapter_.failure.empty()) fail(Status::device_error, "{}", adapter_.failure);
  if (!adapter_.lacks.empty()) {
    fail(Status::unsupported, "{} does not have {}, which Bridle needs", adapter_.name, adapter_.lacks);
  }
  const std::vector<float> priorities(std::min(adapter_.family_queues, most_queues), 1);
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter_.queue_family,
                                      .queueCount = static_cast<std::uint32_t>(priorities.size()),
                                      .pQueuePriorities = priorities.data()};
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
  const std::vector<const char*> extensions = used_extensions(adapter_);
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features12,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data(),
                                .pEnabledFeatures = &features};
  check(instance_->api().CreateDevice(adapter_.handle, &info, nullptr, &device_), "open " + adapter_.name);
  api_.load(instance_->api().GetDeviceProcAddr, device_);
  for (std::uint32_t k = 0; k < priorities.size(); ++k)
    api_.GetDeviceQueue(device_, adapter_.queue_family, k, &queues_.emplace_back().handle);
}

Device::~Device() {
  if (!is_abandoned()) api_.DestroyDevice(device_, nullptr);
  if (is_abandoned_) instance_->abandon();
}

void Device::check(VkResult result, std::string_view action) const {
  if (result == VK_ERROR_DEVICE_LOST) is_lost_ = true;
  vulkan::check(result, action);
}

void Device::submit(VkCommandBuffer commands, VkFence done, std::size_t queue) const {
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  Queue& chosen = queues_[queue % queues_.size()];
  const std::scoped_lock lock(chosen.mutex);
  check(is_lost_ ? VK_ERROR_DEVICE_LOST : api_.QueueSubmit(chosen.handle, 1, &info, done), "submit work");
}

void Device::wait(VkFence done, double worst_seconds, const std::function<void()>& meanwhile) const {
  const std::chrono::nanoseconds step = std::chrono::milliseconds(meanwhile ? 1 : 100);
  // A software device compiles as it runs, on cores that other programs may hold.
  const double least = adapter_.kind == Adapter::Kind::software ? 600 : 10;
  const auto own = static_cast<std::uint64_t>(std::min(worst_seconds, 1e12));
  queued_seconds_ += own;
  std::uint64_t most_queued = 0;
  VkResult result = VK_TIMEOUT;
  // Steps are counted, so that the time for which the process was stopped does not count.
  for (double waited = 0;
       result == VK_TIMEOUT && waited < least + static_cast<double>(most_queued) && !is_abandoned_;
       waited += std::chrono::duration<double>(step).count()) {
    most_queued = std::max<std::uint64_t>(most_queued, queued_seconds_);
    if (meanwhile) meanwhile();
    result = api_.WaitForFences(device_, 1, &done, VK_TRUE, step.count());
  }
  queued_seconds_ -= own;
  if (result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST) is_abandoned_ = is_lost_ = true;
  if (result == VK_TIMEOUT)
    fail(Status::device_error, "{} timed out: it did not finish its work", adapter_.name);
  check(result, "finish its work");
}

std::vector<double> Device::read_intervals(VkQueryPool timestamps, std::uint32_t count) const {
  std::vector<std::uint64_t> ticks(count + 1);
  check(api_.GetQueryPoolResults(device_, timestamps, 0, count + 1, ticks.size() * sizeof ticks[0],
                                 ticks.data(), sizeof ticks[0],
                                 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read the device's clock");
  std::vector<double> seconds(count);
  for (std::uint32_t k = 0; k < count; ++k) seconds[k] = seconds_between(adapter_, ticks[k], ticks[k + 1]);
  return seconds;
}

}  // namespace bridle::vulkan
