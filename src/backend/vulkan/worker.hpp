// The host's side of a device's resident worker: the ring, and starting the shader whenever it has left.
#pragma once

#include "backend/spirv/worker_format.hpp"
#include "backend/vulkan/memory_pool.hpp"
#include "backend/vulkan/pipeline.hpp"
#include "backend/vulkan/stream.hpp"

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>

namespace bridle::vulkan {

/// Vulkan does not promise that a running shader and the host see each other's writes. Nothing here depends
/// on it but speed: whoever waits too long has the worker leave, and starts it again. Thread-safe.
class Worker {
 public:
  static std::uint64_t bytes();

  /// Throws `device_error`. The pool must outlive it.
  Worker(const std::shared_ptr<const Device>& device, MemoryPool& memory, bool caps_loops);
  ~Worker();

  /// `memory` holds a packet, and is given its answer in the places that the worker had it in.
  void run(std::span<std::uint32_t> memory);
  /// Returns once the shader is not running, so that other work neither waits for it nor misses its writes.
  void dismiss();
  /// It has failed, or is about to run out of numbers for its jobs.
  bool is_spent() const { return is_spent_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  std::uint32_t post(std::span<const std::uint32_t> packet);
  bool has_left() const;
  void start();
  void see_off();
  void insist(std::uint32_t job);
  bool take_answer(std::uint32_t job, std::span<std::uint32_t> memory) const;

  const MemoryPool::Claim claim_;
  MemoryPool::Loan packets_;
  const MemoryPool::Loan answers_;
  const Pipeline pipeline_;
  const std::uint32_t steps_of_shift_;
  std::atomic<bool> polls_;
  std::atomic<unsigned> misses_ = 0;  // Jobs in a row that a polling shader did not see.
  std::atomic<bool> is_running_ = false;
  std::atomic<bool> is_spent_ = false;

  std::mutex mutex_;
  std::condition_variable slot_freed_;
  Stream stream_;
  std::array<bool, spirv::worker::slots> is_taken_{};
  std::uint32_t next_job_ = 1;
  std::uint32_t first_unanswered_ = 1;  // When the shader last left.
};

}  // namespace bridle::vulkan
