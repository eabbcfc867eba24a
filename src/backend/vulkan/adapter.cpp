#include "backend/vulkan/adapter.hpp"

#include "base/saturating.hpp"

#include <fmt/core.h>
#include <bridle/error.hpp>

#include <algorithm>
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
  for (std::uint32_t k = 0; k < adapter.memory.memoryHeapCount; ++k) {
    const VkMemoryHeap& heap = adapter.memory.memoryHeaps[k];
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0 || heap.size <= adapter.local_bytes) continue;
    adapter.local_heap = k;
    adapter.local_bytes = heap.size;
  }
  adapter.has_direct_access =
      adapter.kind != Adapter::Kind::discrete && find_memory_type(adapter, ~0U, cached_memory, true);
}

// The first family that computes, of those with the widest clock.
bool choose_queue(const InstanceApi& api, Adapter& adapter) {
  const auto families = enumerate<VkQueueFamilyProperties>([&](std::uint32_t* count, auto items) {
    api.GetPhysicalDeviceQueueFamilyProperties(adapter.handle, count, items);
  });
  bool found = false;
  for (std::uint32_t k = 0; k < families.size(); ++k) {
    if ((families[k].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) continue;
    adapter.compute_queues += families[k].queueCount;
    if (found && families[k].timestampValidBits <= adapter.timestamp_bits) continue;
    found = true;
    adapter.queue_family = k;
    adapter.family_queues = families[k].queueCount;
    adapter.timestamp_bits = families[k].timestampValidBits;
  }
  return found;
}

bool has_extension(const InstanceApi& api, VkPhysicalDevice handle, std::string_view name) {
  const auto extensions = enumerate<VkExtensionProperties>([&](std::uint32_t* count, auto items) {
    check(api.EnumerateDeviceExtensionProperties(handle, nullptr, count, items),
          "list a device's extensions");
  });
  return std::ranges::any_of(
      extensions, [&](const VkExtensionProperties& extension) { return name == +extension.extensionName; });
}

template <class Properties>
Properties read_properties(const InstanceApi& api, VkPhysicalDevice handle, VkStructureType type) {
  Properties wanted{.sType = type};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &wanted};
  api.GetPhysicalDeviceProperties2(handle, &all);
  return wanted;
}

std::uint64_t read_import_alignment(const InstanceApi& api, VkPhysicalDevice handle) {
  if (!has_extension(api, handle, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) return 0;
  const VkPhysicalDeviceExternalBufferInfo use{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
      .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT};
  VkExternalBufferProperties allowed{.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
  api.GetPhysicalDeviceExternalBufferProperties(handle, &use, &allowed);
  const VkExternalMemoryFeatureFlags features = allowed.externalMemoryProperties.externalMemoryFeatures;
  if ((features & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) == 0 ||
      (features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) != 0)
    return 0;
  return read_properties<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
             api, handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT)
      .minImportedHostPointerAlignment;
}

// A buffer may have to be smaller than an allocation.
std::uint64_t read_largest_buffer(const InstanceApi& api, VkPhysicalDevice handle) {
  if (!has_extension(api, handle, VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) return saturated;
  return read_properties<VkPhysicalDeviceMaintenance4Properties>(
             api, handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES)
      .maxBufferSize;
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
  adapter.largest_allocation = std::min(
      {limits11.maxMemoryAllocationSize, read_largest_buffer(api, adapter.handle), adapter.local_bytes});
  adapter.has_f64 = features.features.shaderFloat64 && limits12.shaderSignedZeroInfNanPreserveFloat64;
  adapter.has_wide_workgroup_atomics = features12.shaderSharedInt64Atomics;
  adapter.workgroup_bytes = limits.properties.limits.maxComputeSharedMemorySize;
  adapter.largest_workgroup = std::min(limits.properties.limits.maxComputeWorkGroupInvocations,
                                       limits.properties.limits.maxComputeWorkGroupSize[0]);
  adapter.reports_budget = has_extension(api, adapter.handle, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  if (!adapter.has_direct_access) adapter.import_alignment = read_import_alignment(api, adapter.handle);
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
      {has_extension(api, adapter.handle, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME),
       "a way to ask for full subgroups"},
      {limits12.shaderSignedZeroInfNanPreserveFloat32, "a mode that keeps NaN, infinities and -0"},
      {adapter.largest_workgroup >= 256, "workgroups of 256"},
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
  std::ranges::copy(properties.pipelineCacheUUID, std::back_inserter(adapter.compiler));
  read_memory(api, adapter);
  if (properties.apiVersion < VK_API_VERSION_1_2) adapter.lacks = "Vulkan 1.2";
  try {
    if (adapter.lacks.empty()) read_abilities(api, adapter);
  } catch (const Error& error) {
    adapter.failure = error.what();
  }
  return adapter;
}

}  // namespace

std::string_view name(Adapter::Kind kind) {
  constexpr std::string_view names[] = {"discrete", "integrated", "virtual", "software"};
  return names[static_cast<int>(kind)];
}

std::vector<const char*> used_extensions(const Adapter& adapter) {
  std::vector<const char*> names{VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME};
  if (adapter.reports_budget) names.push_back(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  if (adapter.import_alignment != 0) names.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  return names;
}

std::uint64_t memory_budget(const Instance& instance, const Adapter& adapter) {
  const auto percent = [](std::uint64_t bytes, unsigned share) {
    return static_cast<std::uint64_t>(__uint128_t{bytes} * share / 100);
  };
  if (!adapter.reports_budget) return percent(adapter.local_bytes, 80);
  VkPhysicalDeviceMemoryBudgetPropertiesEXT granted{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 memory{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                           .pNext = &granted};
  instance.api().GetPhysicalDeviceMemoryProperties2(adapter.handle, &memory);
  return percent(granted.heapBudget[adapter.local_heap], 95);
}

// Vulkan lists a faster or plainer type before the others.
std::optional<std::uint32_t> find_memory_type(const Adapter& adapter, std::uint32_t allowed,
                                              VkMemoryPropertyFlags wanted, bool in_local_heap) {
  for (std::uint32_t k = 0; k < adapter.memory.memoryTypeCount; ++k) {
    const VkMemoryType& type = adapter.memory.memoryTypes[k];
    if ((allowed >> k & 1) != 0 && (type.propertyFlags & wanted) == wanted &&
        (!in_local_heap || type.heapIndex == adapter.local_heap))
      return k;
  }
  return std::nullopt;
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
