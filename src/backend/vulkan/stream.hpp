// An ordered line of copies and commands to a device.
#pragma once

#include "backend/vulkan/device.hpp"
#include "backend/vulkan/memory.hpp"

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace bridle::vulkan {

/// For one thread at a time. It has two halves, so that the host fills or empties one while the device works
/// on the other. After a failure it can only be destroyed.
class Stream {
 public:
  explicit Stream(std::shared_ptr<const Device> device);
  /// Waits for what was submitted, and drops the rest.
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// `from` is not needed after the call.
  void upload(Place to, std::span<const std::byte> from);
  /// `to` has been written when the next `finish` returns.
  void download(std::span<std::byte> to, Place from);
  /// Up to the next multiple of four bytes.
  void zero(Place place, std::uint64_t bytes);
  /// Records commands that see all that came before, and are seen by all that comes after. At most once
  /// before each `finish`.
  void compute(const std::function<void(VkCommandBuffer)>& record);

  /// Waits for everything. Gives the seconds that `compute` took by the device's clock, if it has one.
  double finish();
  bool is_idle() const;

 private:
  struct Delivery {
    std::span<std::byte> to;
    const std::byte* from;
  };

  struct Half {
    enum class State : std::uint8_t { idle, recording, submitted };
    Buffer staging;
    Owned<VkFence> done;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    State state = State::idle;
    std::size_t staged = 0;
    std::vector<Delivery> deliveries;
  };

  Half make_half() const;
  Half& recording();
  /// Cuts `bytes` into pieces that fit a half, and gives `copy` the offset and size of each.
  void stage(std::size_t bytes, const std::function<void(Half&, std::size_t, std::size_t)>& copy);
  void barrier(VkCommandBuffer commands) const;
  void submit();
  void retire(Half& half);
  double read_clock() const;

  std::shared_ptr<const Device> device_;
  const DeviceApi& api_;
  Owned<VkCommandPool> pool_;
  Owned<VkQueryPool> timestamps_;
  std::array<Half, 2> halves_;
  std::size_t current_ = 0;
  bool timed_ = false;
};

/// Keeps streams between jobs, since staging memory is slow to make. Thread-safe.
class StreamPool {
 public:
  struct GiveBack {
    StreamPool* pool;
    void operator()(Stream* stream) const;
  };
  /// Must not outlive the pool.
  using Loan = std::unique_ptr<Stream, GiveBack>;

  explicit StreamPool(std::shared_ptr<const Device> device) : device_(std::move(device)) {}
  Loan borrow();

 private:
  std::shared_ptr<const Device> device_;
  std::mutex mutex_;
  std::array<std::unique_ptr<Stream>, 4> spares_;
};

}  // namespace bridle::vulkan
