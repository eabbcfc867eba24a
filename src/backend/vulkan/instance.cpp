#include "backend/vulkan/instance.hpp"

#include "base/failure.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace bridle::vulkan {
namespace {

constexpr const char* loader_name = "libvulkan.so.1";
constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";
constexpr const char* messenger_extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;

std::atomic<bool> exiting = false;

}  // namespace

bool Instance::process_is_exiting() { return exiting; }

void Instance::CloseLibrary::operator()(void* library) const { dlclose(library); }

// The loader stays mapped once closed: drivers leave exit handlers that call into it.
Instance::Instance(bool validate) : loader_(dlopen(loader_name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)) {
  static const pid_t first_user = getpid();
  if (getpid() != first_user)
    fail(Status::device_error,
         "this process was forked from one that had used Vulkan, and drivers do not survive that");
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      loader_ ? dlsym(loader_.get(), "vkGetInstanceProcAddr") : nullptr);
  if (find == nullptr) fail(Status::device_error, "the Vulkan loader could not be opened: {}", dlerror());

  const VkDebugUtilsMessengerCreateInfoEXT messenger{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType =
          VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = hear,
      .pUserData = this};
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Bridle", .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pNext = validate ? &messenger : nullptr,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = validate ? 1U : 0U,
                                  .ppEnabledLayerNames = &validation_layer,
                                  .enabledExtensionCount = validate ? 1U : 0U,
                                  .ppEnabledExtensionNames = &messenger_extension};
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  check(create(&info, nullptr, &instance_), "start");
  api_.load(find, instance_);
  // Once for each instance, so that it runs before the destructor of whichever static owns this one.
  std::atexit([] { exiting = true; });

  if (!validate) return;
  const VkResult result = api_.CreateDebugUtilsMessengerEXT(instance_, &messenger, nullptr, &messenger_);
  if (result != VK_SUCCESS) api_.DestroyInstance(instance_, nullptr);
  check(result, "listen to the validation layer");
}

Instance::~Instance() {
  if (process_is_exiting()) return;
  if (messenger_ != VK_NULL_HANDLE) api_.DestroyDebugUtilsMessengerEXT(instance_, messenger_, nullptr);
  if (!is_abandoned_) api_.DestroyInstance(instance_, nullptr);
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  return enumerate<VkPhysicalDevice>([&](std::uint32_t* count, VkPhysicalDevice* devices) {
    check(api_.EnumeratePhysicalDevices(instance_, count, devices), "list its devices");
  });
}

void Instance::check_validation() const {
  const std::scoped_lock lock(mutex_);
  if (!first_complaint_.empty())
    fail(Status::device_error, "the validation layer says: {}", first_complaint_);
}

VkBool32 Instance::hear(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                        VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                        const VkDebugUtilsMessengerCallbackDataEXT* message, void* self) {
  auto& instance = *static_cast<Instance*>(self);
  const std::scoped_lock lock(instance.mutex_);
  if (instance.first_complaint_.empty()) instance.first_complaint_ = message->pMessage;
  return VK_FALSE;
}

}  // namespace bridle::vulkan
