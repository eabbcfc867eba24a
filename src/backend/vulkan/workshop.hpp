// What the jobs and arrays of one device share. Thread-safe.
#pragma once

#include "backend/vulkan/memory_pool.hpp"
#include "backend/vulkan/slicing.hpp"
#include "backend/vulkan/stream.hpp"
#include "backend/vulkan/trees.hpp"
#include "backend/vulkan/worker.hpp"
#include "collect/workers.hpp"

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace bridle::vulkan {

struct Workshop {
  explicit Workshop(const std::shared_ptr<const Device>& on);

  /// These two move a whole array in pieces, which the workers overlap.
  void upload(Place to, std::span<const std::byte> from, const collect::Workers& workers);
  /// `deliver` is given each piece, of whole cells, and its offset.
  using Deliver = std::function<void(std::uint64_t, std::span<const std::byte>)>;
  void download(Place from, std::uint64_t bytes, std::uint64_t cell_bytes, const Deliver& deliver,
                const collect::Workers& workers);
  void download(std::span<std::byte> to, Place from, const collect::Workers& workers);

  /// The resident worker is not running when this returns.
  StreamPool::Loan borrow_stream();
  /// It is made when first needed, and is null if other jobs leave no room for it then. The workshop must
  /// outlive it.
  std::shared_ptr<Worker> worker();
  /// For a device that has been lost.
  void drop_spares();

  std::shared_ptr<const Device> device;
  std::shared_ptr<MemoryPool> memory;
  TreePipelines tree_pipelines;
  Capacity capacity;
  bool caps_loops = true;

 private:
  /// Unlocks.
  void drop_worker(std::unique_lock<std::mutex>& lock);

  StreamPool streams_;
  std::mutex mutex_;
  std::shared_ptr<Worker> worker_;
};

}  // namespace bridle::vulkan
