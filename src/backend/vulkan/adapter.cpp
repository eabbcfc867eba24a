#include "backend/vulkan/adapter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace bridle::vulkan {
namespace {

// lavapipe's stacks of lane masks have 80 entries, and it ignores the conditions that do not fit.
constexpr unsigned lavapipe_nesting = 80;

Adapter::Kind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return Adapter::Kind::discrete;
  if (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return Adapter::Kind::integrated;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? Adapter::Kind::software : Adapter::Kind::virtualised;
}

void read_memory(const InstanceApi& api, Adapter& adapter) {
  api.GetPhysicalDeviceMemoryProperties(adapter.handle, &adapter.memory);
  for (const VkMemoryHeap& heap : std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    adapter.local_bytes = std::max(adapter.local_bytes, heap.size);
  }
}

// The first family that computes, of those with the widest clock.
bool choose_queue(const InstanceApi& api, Adapter& adapter) {
  const auto families = enumerate<VkQueueFamilyProperties>([&](std::uint32_t* count, auto items) {
    api.GetPhysicalDeviceQueueFamilyProperties(adapter.handle, count, items);
  });
  bool found = false;
  for (std::uint32_t k = 0; k < families.size(); ++k) {
    if ((families[k].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) continue;
    if (found && families[k].timestampValidBits <= adapter.timestamp_bits) continue;
    found = true;
    adapter.queue_family = k;
    adapter.timestamp_bits = families[k].timestampValidBits;
  }
  return found;
}

// A device with this extension can be asked for full subgroups.
bool controls_subgroups(const InstanceApi& api, VkPhysicalDevice handle) {
  const auto extensions = enumerate<VkExtensionProperties>([&](std::uint32_t* count, auto items) {
    api.EnumerateDeviceExtensionProperties(handle, nullptr, count, items);
  });
  return std::ranges::any_of(extensions, [](const VkExtensionProperties& extension) {
    return std::string_view(extension.extensionName) == VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
  });
}

void read_abilities(const InstanceApi& api, Adapter& adapter) {
  VkPhysicalDeviceVulkan12Properties limits12{.sType =
                                                  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties limits11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &limits12};
  VkPhysicalDeviceProperties2 limits{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                     .pNext = &limits11};
  api.GetPhysicalDeviceProperties2(adapter.handle, &limits);
  VkPhysicalDeviceVulkan12Features features12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features features11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                              .pNext = &features12};
  VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext = &features11};
  api.GetPhysicalDeviceFeatures2(adapter.handle, &features);

  adapter.driver = fmt::format("{} {}", +limits12.driverName, +limits12.driverInfo);
  adapter.largest_allocation = std::min(limits11.maxMemoryAllocationSize, adapter.local_bytes);
  adapter.has_f64 = features.features.shaderFloat64 && limits12.shaderSignedZeroInfNanPreserveFloat64;
  adapter.has_wide_workgroup_atomics = features12.shaderSharedInt64Atomics;
  adapter.workgroup_bytes = limits.properties.limits.maxComputeSharedMemorySize;
  adapter.subgroup_size = limits11.subgroupSize;
  if (limits12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) adapter.deepest_nesting = lavapipe_nesting;

  const std::pair<bool, const char*> needs[] = {
      {choose_queue(api, adapter), "a compute queue"},
      {features12.bufferDeviceAddress, "buffer device addresses"},
      {features.features.shaderInt64, "64-bit integers"},
      {features12.shaderBufferInt64Atomics, "64-bit atomics"},
      {features12.storageBuffer8BitAccess, "8-bit storage"},
      {features11.storageBuffer16BitAccess, "16-bit storage"},
      {limits11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "subgroup arithmetic"},
      {limits11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "subgroup shuffles"},
      {controls_subgroups(api, adapter.handle), "a way to ask for full subgroups"},
      {limits12.shaderSignedZeroInfNanPreserveFloat32, "a mode that keeps NaN, infinities and -0"},
      {limits.properties.limits.maxComputeWorkGroupInvocations >= 256 &&
           limits.properties.limits.maxComputeWorkGroupSize[0] >= 256,
       "workgroups of 256"},
  };
  const auto* missing = std::ranges::find_if(needs, [](const auto& need) { return !need.first; });
  if (missing != std::end(needs)) adapter.lacks = missing->second;
}

Adapter inspect(const InstanceApi& api, VkPhysicalDevice handle) {
  VkPhysicalDeviceProperties properties{};
  api.GetPhysicalDeviceProperties(handle, &properties);
  Adapter adapter{.handle = handle,
                  .name = properties.deviceName,
                  .kind = kind_of(properties.deviceType),
                  .most_workgroups = properties.limits.maxComputeWorkGroupCount[0],
                  .seconds_per_tick = properties.limits.timestampPeriod * 1e-9};
  read_memory(api, adapter);
  if (properties.apiVersion >= VK_API_VERSION_1_2) {
    read_abilities(api, adapter);
  } else {
    adapter.lacks = "Vulkan 1.2";
  }
  return adapter;
}

}  // namespace

std::string_view name(Adapter::Kind kind) {
  constexpr std::string_view names[] = {"discrete", "integrated", "virtual", "software"};
  return names[static_cast<int>(kind)];
}

std::vector<Adapter> list_adapters(const Instance& instance) {
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice handle : instance.physical_devices()) {
    adapters.push_back(inspect(instance.api(), handle));
  }
  std::ranges::stable_sort(adapters, {}, [](const Adapter& adapter) {
    return std::tuple(adapter.kind == Adapter::Kind::software, adapter.kind != Adapter::Kind::discrete,
                      ~adapter.local_bytes);
  });
  return adapters;
}

}  // namespace bridle::vulkan
