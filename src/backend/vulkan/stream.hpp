// An ordered line of copies and commands to a device.
#pragma once

#include "backend/vulkan/device.hpp"
#include "backend/vulkan/host_pages.hpp"
#include "backend/vulkan/memory.hpp"
#include "base/stopwatch.hpp"

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace bridle::vulkan {

/// For one thread at a time, and one submission at a time: uploads, then commands, then downloads. Several
/// streams overlap. On a device with direct access the host makes an upload at once, so no other submission
/// may be using its place. After a failure it can only be destroyed.
class Stream {
 public:
  /// In seconds, by the device's clock. Without one, all is `compute`, by the host's.
  struct Times {
    double upload = 0;
    double compute = 0;
    double download = 0;
  };

  enum class Runs : std::uint8_t { once, repeatedly };

  /// Without a race, which must outlive it, it stages every upload.
  Stream(std::shared_ptr<const Device> device, std::size_t queue, UploadRace* race = nullptr);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Starts a submission whose uploads and downloads come to about so many bytes.
  void begin(std::uint64_t bytes, Runs runs = Runs::once);
  /// `from` is not needed after the call.
  void upload(Place to, std::span<const std::byte> from);
  /// Likewise, but `from` must stay as it is until `wait` ends or the stream is destroyed.
  void upload_lasting(Place to, std::span<const std::byte> from);
  /// Up to the next multiple of four bytes.
  void zero(Place place, std::uint64_t bytes);
  void copy(Place to, Place from, std::uint64_t bytes);
  /// At most once: commands that see all that came before, and are seen by all that comes after.
  void compute(const std::function<void(VkCommandBuffer)>& record);
  /// Within `compute`: later commands see all that came before.
  void barrier() const;
  /// What it gives may be read from `finish` until the next `begin`, as long as `from` is not written.
  std::span<const std::byte> download(Place from, std::uint64_t bytes);
  void submit();
  /// As Device::wait.
  Times wait(double worst_seconds = 0, const std::function<void()>& meanwhile = {});
  Times finish(double worst_seconds = 0, const std::function<void()>& meanwhile = {}) {
    submit();
    return wait(worst_seconds, meanwhile);
  }

  /// Runs the last submission, which was begun for that, once more.
  Times repeat(double worst_seconds);

  bool is_idle() const { return is_idle_; }
  std::uint64_t staging_bytes() const;

 private:
  enum Stamp : std::uint8_t { started, uploaded, computed, downloaded, stamp_count };

  struct Import {
    HostPages pages;
    double seconds;
  };

  Place stage(std::uint64_t bytes);
  void stamp_through(Stamp last);
  void enqueue();
  void release_imports();

  std::shared_ptr<const Device> device_;
  const DeviceApi& api_;
  std::size_t queue_;
  UploadRace* race_;
  Owned<VkCommandPool> pool_;
  Owned<VkQueryPool> timestamps_;
  Owned<VkFence> done_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::list<Buffer> staging_;  // Only the last has room.
  std::list<Import> imports_;
  std::uint64_t staged_ = 0;  // Of the last.
  std::uint64_t expected_bytes_ = 0;
  std::uint32_t stamps_ = 0;
  bool computes_ = false;
  Stopwatch since_submitted_;
  bool is_idle_ = true;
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

  explicit StreamPool(std::shared_ptr<const Device> device);
  Loan borrow();
  void drop_spares();

 private:
  std::shared_ptr<const Device> device_;
  UploadRace race_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Stream>> spares_;
  std::size_t made_ = 0;
};

}  // namespace bridle::vulkan
