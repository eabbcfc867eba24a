// Fits a job into a device's memory: what stays there, and how large and how many its batches are. No
// effects.
#pragma once

#include "backend/vulkan/arena.hpp"
#include "backend/vulkan/batch_layout.hpp"
#include "backend/vulkan/slicing.hpp"

#include <cstdint>
#include <map>
#include <vector>

namespace bridle::vulkan {

struct MemoryPlan {
  /// What stays for the whole job.
  std::vector<Arena::Request> residents;
  /// Places in `residents`, by input or output. The tables come first.
  std::map<std::size_t, std::size_t> inputs;
  std::map<std::size_t, std::size_t> outputs;
  std::map<std::size_t, std::size_t> scan_scratch;
  std::uint64_t resident_bytes = 0;

  std::uint64_t least_elements = 1;  ///< Of a batch. Both are powers of two.
  std::uint64_t most_elements = 1;
  unsigned bays = 1;
  // What each bay has. These are sizes of the pool's, or 0.
  std::uint64_t bay_bytes = 0;
  std::uint64_t signal_bytes = 0;  ///< For the Ledger of long elements, which the host may have to stop.
  std::uint64_t window_bytes = 0;  ///< For what is emitted.

  std::uint64_t bytes_of_bay() const { return bay_bytes + signal_bytes + window_bytes; }
};

/// What the columns of all emitters take, with so many values each.
std::uint64_t emitted_bytes(const ir::Kernel& kernel, std::uint64_t values);

/// Gives each array its Home. Throws `unsupported`, naming what does not fit in `limit` bytes.
MemoryPlan plan_memory(Arrangement& arrays, const Capacity& capacity, std::uint64_t limit);

}  // namespace bridle::vulkan
