#include "pretend_vulkan.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <utility>

namespace pretend {
namespace {

constexpr std::string_view budget_extension = VK_EXT_MEMORY_BUDGET_EXTENSION_NAME;

struct State {
  std::mutex mutex;
  Machine machine;
  std::optional<Failure> failure;
  std::string struck;
  std::vector<std::string> calls;
  std::map<VkDeviceMemory, std::uint64_t> allocations;
  std::uint64_t held = 0;
  std::uint64_t peak = 0;
  std::atomic<std::uint64_t> dispatches = 0;
  std::atomic<std::uint64_t> copied_bytes = 0;
  std::atomic<std::uint64_t> imported_bytes = 0;
  std::map<VkCommandBuffer, std::uint64_t> filled;
  std::uint64_t largest_fill = 0;
  std::atomic<bool> miscompiles = false;
  VkDevice first_device = VK_NULL_HANDLE;
  std::atomic<std::uint64_t> destroyed = 0;
};
State& state = *new State;

template <class Function>
Function real(const char* name) {
  static void* const loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  return reinterpret_cast<Function>(dlsym(loader, name));
}
#define REAL(name) real<PFN_vk##name>("vk" #name)

VkResult verdict(const char* function) {
  const std::scoped_lock lock(state.mutex);
  state.calls.emplace_back(function);
  if (!state.failure || (!state.failure->function.empty() && state.failure->function != function))
    return VK_SUCCESS;
  if (state.failure->after > 0) return --state.failure->after, VK_SUCCESS;
  state.struck = function;
  const VkResult result = state.failure->result;
  if (!state.failure->lasts) state.failure.reset();
  return result;
}

VKAPI_ATTR VkResult list_devices(VkInstance instance, std::uint32_t* count, VkPhysicalDevice* devices) {
  if (const VkResult failed = verdict("EnumeratePhysicalDevices")) return failed;
  *count = state.machine.devices;
  if (devices == nullptr) return VK_SUCCESS;
  std::uint32_t one = 1;
  REAL(EnumeratePhysicalDevices)(instance, &one, devices);
  std::fill_n(devices, *count, devices[0]);
  return VK_SUCCESS;
}

VKAPI_ATTR void read_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  REAL(GetPhysicalDeviceProperties)(device, properties);
  if (state.machine.discrete) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

VKAPI_ATTR void read_limits(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  REAL(GetPhysicalDeviceProperties2)(device, properties);
  const auto lower = [](VkDeviceSize& real, std::optional<std::uint64_t> pretended) {
    real = pretended.value_or(real);
  };
  void* const asked = properties->pNext;
  const VkStructureType type = static_cast<const VkBaseOutStructure*>(asked)->sType;
  if (type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES)
    lower(static_cast<VkPhysicalDeviceVulkan11Properties*>(asked)->maxMemoryAllocationSize,
          state.machine.largest_allocation);
  if (type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES)
    lower(static_cast<VkPhysicalDeviceMaintenance4Properties*>(asked)->maxBufferSize,
          state.machine.largest_buffer);
}

VKAPI_ATTR void read_import_rules(VkPhysicalDevice /*device*/, const VkPhysicalDeviceExternalBufferInfo* use,
                                  VkExternalBufferProperties* allowed) {
  const VkExternalMemoryFeatureFlags features =
      state.machine.offers_imports ? VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT : 0;
  allowed->externalMemoryProperties = {features, 0, use->handleType};
}

VKAPI_ATTR void list_queues(VkPhysicalDevice device, std::uint32_t* count,
                            VkQueueFamilyProperties* families) {
  REAL(GetPhysicalDeviceQueueFamilyProperties)(device, count, families);
  for (VkQueueFamilyProperties& family : std::span(families, families != nullptr ? *count : 0))
    family.timestampValidBits = std::min(family.timestampValidBits, state.machine.clock_bits);
}

std::vector<VkExtensionProperties> extensions_but_budget(VkPhysicalDevice device) {
  std::uint32_t count = 0;
  REAL(EnumerateDeviceExtensionProperties)(device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> all(count);
  REAL(EnumerateDeviceExtensionProperties)(device, nullptr, &count, all.data());
  std::erase_if(all,
                [](const VkExtensionProperties& each) { return budget_extension == +each.extensionName; });
  return all;
}

VKAPI_ATTR VkResult list_extensions(VkPhysicalDevice device, const char* /*layer*/, std::uint32_t* count,
                                    VkExtensionProperties* extensions) {
  if (const VkResult failed = verdict("EnumerateDeviceExtensionProperties")) return failed;
  std::vector<VkExtensionProperties> all = extensions_but_budget(device);
  if (state.machine.granted_bytes) all.push_back({VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, 1});
  *count = static_cast<std::uint32_t>(all.size());
  if (extensions != nullptr) std::ranges::copy(all, extensions);
  return VK_SUCCESS;
}

VKAPI_ATTR void read_budget(VkPhysicalDevice /*device*/, VkPhysicalDeviceMemoryProperties2* memory) {
  std::ranges::fill(static_cast<VkPhysicalDeviceMemoryBudgetPropertiesEXT*>(memory->pNext)->heapBudget,
                    state.machine.granted_bytes.value());
}

VKAPI_ATTR VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                                  const VkAllocationCallbacks* allocator, VkDevice* device) {
  if (const VkResult failed = verdict("CreateDevice")) return failed;
  std::vector<const char*> names(info->ppEnabledExtensionNames,
                                 info->ppEnabledExtensionNames + info->enabledExtensionCount);
  std::erase(names, budget_extension);
  VkDeviceCreateInfo honest = *info;
  honest.enabledExtensionCount = static_cast<std::uint32_t>(names.size());
  honest.ppEnabledExtensionNames = names.data();
  const VkResult result = REAL(CreateDevice)(physical, &honest, allocator, device);
  const std::scoped_lock lock(state.mutex);
  if (state.first_device == VK_NULL_HANDLE) state.first_device = *device;
  return result;
}

VKAPI_ATTR VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                             const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  if (const VkResult failed = verdict("AllocateMemory")) return failed;
  const auto* more = static_cast<const VkBaseInStructure*>(info->pNext);
  const bool imports =
      more != nullptr && more->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT;
  if (imports && state.machine.refuses_imports) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
  const VkResult result = REAL(AllocateMemory)(device, info, allocator, memory);
  if (imports && result == VK_SUCCESS) state.imported_bytes += info->allocationSize;
  const bool has_an_address = more != nullptr && !imports;
  if (result != VK_SUCCESS || !has_an_address) return result;
  const std::scoped_lock lock(state.mutex);
  state.held += state.allocations[*memory] = info->allocationSize;
  state.peak = std::max(state.peak, state.held);
  return result;
}

VKAPI_ATTR void release(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  const std::scoped_lock lock(state.mutex);
  if (const auto known = state.allocations.extract(memory)) state.held -= known.mapped();
  REAL(FreeMemory)(device, memory, allocator);
}

// The work really ends first, since the real device has not failed.
VKAPI_ATTR VkResult wait(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t time) {
  const VkResult result = REAL(WaitForFences)(device, count, fences, all, time);
  if (result != VK_SUCCESS) return result;
  std::unique_lock lock(state.mutex);
  const auto delay =
      device == state.first_device ? state.machine.first_devices_delay : std::chrono::milliseconds();
  lock.unlock();
  std::this_thread::sleep_for(delay);
  return verdict("WaitForFences");
}

VKAPI_ATTR VkResult read_clock(VkDevice device, VkQueryPool pool, std::uint32_t first, std::uint32_t count,
                               std::size_t bytes, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  if (const VkResult failed = verdict("GetQueryPoolResults")) return failed;
  const VkResult result = REAL(GetQueryPoolResults)(device, pool, first, count, bytes, data, stride, flags);
  if (state.machine.clock_bits == 64) return result;
  const std::span ticks(static_cast<std::uint64_t*>(data), count);
  const std::uint64_t middle = ticks.front() + (ticks.back() - ticks.front()) / 2;
  for (std::uint64_t& tick : ticks)
    tick = (tick - middle) & ((std::uint64_t{1} << state.machine.clock_bits) - 1);
  return result;
}

VKAPI_ATTR void dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  ++state.dispatches;
  REAL(CmdDispatch)(commands, x, y, z);
}

VKAPI_ATTR void copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to, std::uint32_t count,
                     const VkBufferCopy* regions) {
  for (const VkBufferCopy& region : std::span(regions, count)) state.copied_bytes += region.size;
  REAL(CmdCopyBuffer)(commands, from, to, count, regions);
}

VKAPI_ATTR void fill(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize bytes,
                     std::uint32_t word) {
  const std::scoped_lock lock(state.mutex);
  state.largest_fill = std::max(state.largest_fill, state.filled[commands] += bytes);
  REAL(CmdFillBuffer)(commands, buffer, offset, bytes, word);
}

VKAPI_ATTR VkResult begin(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  if (const VkResult failed = verdict("BeginCommandBuffer")) return failed;
  const std::scoped_lock lock(state.mutex);
  state.filled.erase(commands);
  return REAL(BeginCommandBuffer)(commands, info);
}

VKAPI_ATTR VkResult create_shader(VkDevice device, const VkShaderModuleCreateInfo* info,
                                  const VkAllocationCallbacks* allocator, VkShaderModule* shader) {
  if (const VkResult failed = verdict("CreateShaderModule")) return failed;
  constexpr std::size_t header_words = 5;
  constexpr std::uint32_t multiply = 5 << 16 | 133;  // OpFMul and OpFSub, with their lengths.
  constexpr std::uint32_t subtract = 5 << 16 | 131;
  std::vector<std::uint32_t> words(info->pCode, info->pCode + info->codeSize / 4);
  for (std::size_t at = header_words; at < words.size() && state.miscompiles; at += words[at] >> 16) {
    if (words[at] == multiply) words[at] = subtract;
  }
  VkShaderModuleCreateInfo changed = *info;
  changed.pCode = words.data();
  return REAL(CreateShaderModule)(device, &changed, allocator, shader);
}

template <class Function>
PFN_vkVoidFunction erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

#define MAY_FAIL(name)                                                       \
  {"vk" #name, erased<std::remove_pointer_t<PFN_vk##name>>([](auto... all) { \
     const VkResult failed = verdict(#name);                                 \
     return failed != VK_SUCCESS ? failed : REAL(name)(all...);              \
   })}

#define DESTROYS(name)                                                       \
  {"vk" #name, erased<std::remove_pointer_t<PFN_vk##name>>([](auto... all) { \
     ++state.destroyed;                                                      \
     REAL(name)(all...);                                                     \
   })}

PFN_vkVoidFunction replacement(std::string_view name);

VKAPI_ATTR PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  const PFN_vkVoidFunction own = replacement(name);
  return own != nullptr ? own : REAL(GetDeviceProcAddr)(device, name);
}

PFN_vkVoidFunction replacement(std::string_view name) {
  static const std::map<std::string_view, PFN_vkVoidFunction> functions{
      {"vkAllocateMemory", erased(allocate)},
      {"vkBeginCommandBuffer", erased(begin)},
      {"vkCmdCopyBuffer", erased(copy)},
      {"vkCmdDispatch", erased(dispatch)},
      {"vkCmdFillBuffer", erased(fill)},
      {"vkCreateDevice", erased(create_device)},
      {"vkCreateShaderModule", erased(create_shader)},
      {"vkEnumerateDeviceExtensionProperties", erased(list_extensions)},
      {"vkEnumeratePhysicalDevices", erased(list_devices)},
      {"vkFreeMemory", erased(release)},
      {"vkGetDeviceProcAddr", erased(find_for_device)},
      {"vkGetPhysicalDeviceExternalBufferProperties", erased(read_import_rules)},
      {"vkGetPhysicalDeviceMemoryProperties2", erased(read_budget)},
      {"vkGetPhysicalDeviceProperties", erased(read_properties)},
      {"vkGetPhysicalDeviceProperties2", erased(read_limits)},
      {"vkGetPhysicalDeviceQueueFamilyProperties", erased(list_queues)},
      {"vkGetQueryPoolResults", erased(read_clock)},
      {"vkWaitForFences", erased(wait)},
      MAY_FAIL(AllocateCommandBuffers),
      MAY_FAIL(BindBufferMemory),
      MAY_FAIL(CreateBuffer),
      MAY_FAIL(CreateCommandPool),
      MAY_FAIL(CreateComputePipelines),
      MAY_FAIL(CreateFence),
      MAY_FAIL(CreateInstance),
      MAY_FAIL(CreatePipelineLayout),
      MAY_FAIL(CreateQueryPool),
      MAY_FAIL(EndCommandBuffer),
      MAY_FAIL(MapMemory),
      MAY_FAIL(QueueSubmit),
      MAY_FAIL(ResetFences),
      DESTROYS(DestroyBuffer),
      DESTROYS(DestroyPipeline),
      DESTROYS(DestroyPipelineLayout),
      DESTROYS(DestroyShaderModule),
  };
  const auto found = functions.find(name);
  return found != functions.end() ? found->second : nullptr;
}

}  // namespace

void become(const Machine& machine) {
  plan(std::nullopt);
  const std::scoped_lock lock(state.mutex);
  state.machine = machine;
  state.miscompiles = false;
  state.first_device = VK_NULL_HANDLE;
  state.allocations.clear();
  state.held = state.peak = state.destroyed = 0;
}

void plan(const std::optional<Failure>& failure) {
  const std::scoped_lock lock(state.mutex);
  state.failure = failure;
  state.struck.clear();
  state.calls.clear();
  state.dispatches = state.copied_bytes = state.imported_bytes = state.largest_fill = 0;
}

std::string struck() {
  const std::scoped_lock lock(state.mutex);
  return state.struck;
}

std::vector<std::string> calls() {
  const std::scoped_lock lock(state.mutex);
  return state.calls;
}

std::uint64_t dispatches() { return state.dispatches; }
std::uint64_t copied_bytes() { return state.copied_bytes; }
std::uint64_t imported_bytes() { return state.imported_bytes; }
void miscompile(bool does) { state.miscompiles = does; }

std::uint64_t largest_fill() {
  const std::scoped_lock lock(state.mutex);
  return state.largest_fill;
}

std::uint64_t peak_bytes() {
  const std::scoped_lock lock(state.mutex);
  return std::exchange(state.peak, state.held);
}

std::uint64_t held_bytes() {
  const std::scoped_lock lock(state.mutex);
  return state.held;
}

std::uint64_t destroyed() { return state.destroyed; }

}  // namespace pretend

// NOLINTNEXTLINE(readability-identifier-naming): the loader's name for it.
extern "C" VKAPI_ATTR PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  using pretend::real;
  const PFN_vkVoidFunction own = pretend::replacement(name);
  return own != nullptr ? own : REAL(GetInstanceProcAddr)(instance, name);
}
