// A logical device with a few queues, and the ownership of what is made on it.
#pragma once

#include "backend/vulkan/adapter.hpp"
#include "backend/vulkan/instance.hpp"
#include "cache/store.hpp"

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <type_traits>
#include <vector>

namespace bridle::vulkan {

class Device;

/// Destroys a Vulkan object. It keeps the device alive until then.
template <class Handle>
struct Destroy {
  using Function = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);
  std::shared_ptr<const Device> device;
  Function function = nullptr;

  void operator()(Handle handle) const;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle>>;

/// Thread-safe, and always owned by a shared_ptr.
class Device : public std::enable_shared_from_this<Device> {
 public:
  /// Throws `unsupported` if the adapter lacks something, and `device_error`.
  Device(std::shared_ptr<const Instance> instance, Adapter adapter, cache::Store store = cache::Store());
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Instance& instance() const { return *instance_; }
  const Adapter& adapter() const { return adapter_; }
  const cache::Store& store() const { return store_; }
  const DeviceApi& api() const { return api_; }
  VkDevice handle() const { return device_; }

  /// Work on different queues may overlap. Any number names one of them.
  void submit(VkCommandBuffer commands, VkFence done, std::size_t queue = 0) const;
  /// Times out once it is well past the `worst_seconds` of all that is queued. Calls `meanwhile`, if there is
  /// one, about every millisecond. Once it returns or throws, what the work used may be destroyed.
  void wait(VkFence done, double worst_seconds, const std::function<void()>& meanwhile = {}) const;

  /// The seconds between each of the pool's first timestamps and the next. All must have been written.
  std::vector<double> read_intervals(VkQueryPool timestamps, std::uint32_t count) const;

  /// As vulkan::check, and notes a loss.
  void check(VkResult result, std::string_view action) const;
  /// It takes no more work.
  bool is_lost() const { return is_lost_; }
  /// It may still be running something, so nothing of it is ever destroyed.
  bool is_abandoned() const { return is_abandoned_ || Instance::process_is_exiting(); }

  template <class Handle>
  Owned<Handle> own(Handle handle, typename Destroy<Handle>::Function destroy) const {
    return Owned<Handle>(handle, {shared_from_this(), destroy});
  }

  /// Calls one of the functions that make an object from a description.
  template <class Info, class Handle>
  Owned<Handle> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                     typename Destroy<Handle>::Function destroy, const std::type_identity_t<Info>& info,
                     std::string_view action) const {
    Handle handle = VK_NULL_HANDLE;
    check(create(device_, &info, nullptr, &handle), action);
    return own(handle, destroy);
  }

 private:
  struct Queue {
    VkQueue handle = VK_NULL_HANDLE;
    std::mutex mutex;
  };

  std::shared_ptr<const Instance> instance_;
  Adapter adapter_;
  cache::Store store_;
  VkDevice device_ = VK_NULL_HANDLE;
  DeviceApi api_;
  mutable std::deque<Queue> queues_;
  mutable std::atomic<std::uint64_t> queued_seconds_ = 0;
  mutable std::atomic<bool> is_lost_ = false;
  mutable std::atomic<bool> is_abandoned_ = false;
};

template <class Handle>
void Destroy<Handle>::operator()(Handle handle) const {
  if (!device->is_abandoned()) function(device->handle(), handle, nullptr);
}

}  // namespace bridle::vulkan
