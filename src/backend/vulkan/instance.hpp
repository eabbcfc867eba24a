// The Vulkan loader, and one instance of it.
#pragma once

#include "backend/vulkan/api.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace bridle::vulkan {

/// Thread-safe. Its devices share it.
class Instance {
 public:
  /// Throws `device_error` if there is no loader, no driver or, to `validate` with, no layer.
  explicit Instance(bool validate);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  const InstanceApi& api() const { return api_; }
  std::vector<VkPhysicalDevice> physical_devices() const;

  /// Whether the process is exiting. A host's static Runtime is destroyed after the statics of drivers and
  /// layers, which were made later, so from then on nothing may call Vulkan.
  static bool process_is_exiting();

  /// One of its devices was never destroyed, so it cannot be either.
  void abandon() const { is_abandoned_ = true; }

  /// Throws `device_error` if the validation layer has ever said anything.
  void check_validation() const;

 private:
  struct CloseLibrary {
    void operator()(void* library) const;
  };

  static VKAPI_ATTR VkBool32 VKAPI_CALL hear(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                             VkDebugUtilsMessageTypeFlagsEXT type,
                                             const VkDebugUtilsMessengerCallbackDataEXT* message, void* self);

  std::unique_ptr<void, CloseLibrary> loader_;
  VkInstance instance_ = VK_NULL_HANDLE;
  InstanceApi api_;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  mutable std::atomic<bool> is_abandoned_ = false;
  mutable std::mutex mutex_;
  std::string first_complaint_;
};

}  // namespace bridle::vulkan
