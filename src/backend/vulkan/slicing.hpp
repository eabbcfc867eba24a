// How a job is cut into slices, and a slice into workgroups. Plain data.
#pragma once

#include "backend/spirv/shader.hpp"
#include "backend/vulkan/adapter.hpp"

#include <cstdint>

namespace bridle::vulkan {

/// How much a device is given at once.
struct Capacity {
  /// The most that a slice could count, unless it would then be too few elements to fill the device.
  std::uint64_t slice_ops = 0;
  std::uint64_t least_elements = 0;
  std::uint64_t scratch_bytes = 0;  ///< Roughly the most that a slice's collectors take.
  std::uint64_t local_bytes = 0;    ///< And its elements' large local arrays.
  std::uint64_t window_bytes = 0;  ///< The most of a slice's emitted values that are on the device at a time.
  std::uint64_t busy_groups = 0;   ///< The workgroups that keep it busy, and evenly so.
  std::uint64_t most_groups = 0;
  unsigned most_batches = 1;  ///< Under way at once.
  /// What a batch moves: enough to hide a submission's cost, and little enough for many to overlap.
  std::uint64_t batch_bytes = std::uint64_t{8} << 20;
  /// What a Sweep starts with: a slice's time on a slow device of its kind.
  std::uint64_t sweep_bytes = std::uint64_t{32} << 20;
  std::uint64_t largest_buffer = saturated;
  double least_ops_per_second = 1e7;  ///< A device that is slower than this has hung.
};

Capacity capacity_of(const Adapter& adapter);

/// The most elements in a slice: a power of two, so that it is a block of the reductions' tree.
std::uint64_t largest_slice(const Capacity& capacity, const ir::Kernel& kernel, const spirv::Layout& layout,
                            const backend::Job& job);

/// The tiles that each workgroup of a slice runs.
std::uint32_t rounds_for(const Capacity& capacity, const spirv::Layout& layout, const backend::Job& job,
                         std::uint64_t elements);

/// Sizes a job's slices by how long they take. For one thread at a time.
class Pacer {
 public:
  /// What may be queued on the device, and so what a cancel or a display waits for.
  static constexpr double slice_seconds = 0.010;

  /// `most_elements` is a power of two. `seconds_per_op` is from an earlier job, if it is not 0.
  Pacer(const Capacity& capacity, const backend::Job& job, std::uint64_t most_elements, unsigned most_batches,
        double seconds_per_op);

  std::uint64_t elements() const { return elements_; }
  unsigned batches_at_once() const { return at_once_; }
  /// For each op of the worst case.
  double seconds_per_op() const { return seconds_per_element_ / element_ops_; }

  void measured(std::uint64_t elements, double seconds);

 private:
  void follow(double seconds_per_element);

  double element_ops_;
  std::uint64_t least_elements_;
  std::uint64_t most_elements_;
  unsigned most_batches_;
  double seconds_per_element_ = 0;
  std::uint64_t elements_;
  unsigned at_once_;
};

}  // namespace bridle::vulkan
