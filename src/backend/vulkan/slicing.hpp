// How a job is cut into slices, and a slice into workgroups. Plain data.
#pragma once

#include "backend/spirv/shader.hpp"
#include "backend/vulkan/adapter.hpp"

#include <cstdint>

namespace bridle::vulkan {

/// How much a device is given at once.
struct Capacity {
  /// The budget is looked at between slices. A slice's worst case takes some milliseconds, unless it would
  /// then be too few elements to fill the device.
  std::uint64_t slice_ops = 0;
  std::uint64_t least_elements = 0;
  std::uint64_t scratch_bytes = 0;  ///< Roughly the most that a slice's collectors take.
  std::uint64_t local_bytes = 0;    ///< And its elements' large local arrays.
  std::uint64_t window_bytes = 0;   ///< The most of one emitter's values that are on the device at a time.
  std::uint64_t busy_groups = 0;    ///< The workgroups that keep it busy, and evenly so.
  std::uint64_t most_groups = 0;
};

Capacity capacity_of(const Adapter& adapter);

/// Both are powers of two, so that a slice is a block of the reductions' tree.
struct Slicing {
  std::uint64_t elements = 0;
  std::uint32_t rounds = 1;
};

Slicing choose_slicing(const Capacity& capacity, const ir::Kernel& kernel, const spirv::Layout& layout,
                       const backend::Job& job);

}  // namespace bridle::vulkan
