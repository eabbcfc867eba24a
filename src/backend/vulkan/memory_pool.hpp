// A device's memory budget, and the buffers that are kept for reuse.
#pragma once

#include "backend/vulkan/memory.hpp"

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

namespace bridle::vulkan {

/// Memory is first claimed, and buffers are then taken within the claim. So a job that has started never
/// finds the budget used up. Thread-safe, and always owned by a shared_ptr.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  struct Release {
    std::uint64_t bytes;
    bool is_lasting;
    std::shared_ptr<MemoryPool> pool;
    void operator()(MemoryPool*) const;
  };
  /// It must outlive the buffers that are taken within it.
  using Claim = std::unique_ptr<MemoryPool, Release>;

  struct Keep {
    MemoryPool* pool;
    void operator()(Buffer* buffer) const;
  };
  using Loan = std::unique_ptr<Buffer, Keep>;

  MemoryPool(std::shared_ptr<const Device> device, std::uint64_t budget);

  /// Buffers come in a few sizes, so that they can be reused. This gives the next one up.
  static std::uint64_t size_for(std::uint64_t bytes);
  /// And this the next one down, or 0.
  static std::uint64_t size_within(std::uint64_t bytes);

  std::uint64_t budget() const;
  void set_budget(std::uint64_t bytes);
  std::uint64_t held() const;
  std::uint64_t unclaimed() const;
  /// What a job could have once all other jobs have ended.
  std::uint64_t room_for_jobs() const;

  /// For a job: `fixed` bytes, and from one to `most` times `each`. If not even one fits beside other jobs,
  /// it gives null and calls `wake` when that may have changed. Spare buffers go, as far as the pool would
  /// otherwise pass `limit`.
  Claim claim(std::uint64_t fixed, std::uint64_t each, unsigned most, std::uint64_t limit,
              const std::function<void()>& wake);
  /// For a device array. Throws `device_error` if there is no room now.
  Claim claim_lasting(std::uint64_t bytes);

  /// `bytes` is one of the sizes. The buffer holds rubbish. Throws `device_error`, which names `purpose`.
  Loan take(Buffer::Use use, std::uint64_t bytes, std::uint64_t limit, std::string_view purpose);
  void drop_spares();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void drop_spares_past(std::uint64_t most_held);

  const std::shared_ptr<const Device> device_;
  mutable std::mutex mutex_;
  std::uint64_t budget_;
  std::uint64_t claimed_ = 0;
  std::uint64_t claimed_lasting_ = 0;
  std::uint64_t held_ = 0;  // With the spares.
  std::uint64_t spare_bytes_ = 0;
  std::list<Buffer> spares_;  // The oldest first.
  std::vector<std::function<void()>> waiting_;
};

}  // namespace bridle::vulkan
