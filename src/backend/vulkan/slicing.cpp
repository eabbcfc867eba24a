#include "backend/vulkan/slicing.hpp"

#include "backend/vulkan/memory_pool.hpp"

#include <algorithm>
#include <bit>

namespace bridle::vulkan {
namespace {

constexpr std::uint64_t two_to(unsigned power) { return std::uint64_t{1} << power; }

// The most that an invocation runs in several rounds. With more, workgroups would end too far apart.
constexpr std::uint64_t ops_of_rounds = 1 << 14;
static_assert(ops_of_rounds <= backend::Variant::short_element_ops);

// Until a slice has been timed, the device is taken to be this many times slower than the fastest of its
// kind.
constexpr std::uint64_t caution = 8;

std::uint64_t scratch_of_bundle(const ir::Kernel& kernel, const spirv::Layout& layout) {
  std::uint64_t bytes = 0;
  for (const ir::Collector& reduction : kernel.reductions) bytes += cell_bytes(reduction);
  for (const std::uint64_t start : layout.start_bytes) {
    bytes += sizeof(std::uint64_t) + start * (layout.bundle / layout.lanes);
  }
  return bytes;
}

std::uint64_t quotient(std::uint64_t a, std::uint64_t b) { return a / std::max<std::uint64_t>(b, 1); }

}  // namespace

Capacity capacity_of(const Adapter& adapter) {
  using enum Adapter::Kind;
  Capacity capacity{two_to(34), two_to(13), two_to(26), two_to(28), two_to(28), 512, 0, 4};
  if (adapter.kind == discrete)
    capacity = {two_to(38), two_to(17), two_to(28), two_to(31), two_to(30), 4096, 0, 16};
  if (adapter.kind == software)
    capacity = {two_to(28), two_to(11), two_to(24), two_to(26), two_to(28), 16, 0, 2};
  if (adapter.kind == discrete) capacity.sweep_bytes = two_to(28);
  if (adapter.kind != software) capacity.least_ops_per_second = 1e9;
  capacity.largest_buffer = MemoryPool::size_within(adapter.largest_allocation);
  const std::uint64_t share = std::min(adapter.largest_allocation / 2, adapter.local_bytes / 8);
  capacity.local_bytes = std::min(capacity.local_bytes, share);
  capacity.window_bytes = std::min(capacity.window_bytes, share);
  capacity.most_groups = adapter.most_workgroups;
  return capacity;
}

std::uint64_t largest_slice(const Capacity& capacity, const ir::Kernel& kernel, const spirv::Layout& layout,
                            const backend::Job& job) {
  const std::uint64_t tile = layout.tile();
  const std::uint64_t bundle_bytes = scratch_of_bundle(kernel, layout);
  const std::uint64_t local_bytes = std::min(capacity.local_bytes, job.scratch_bytes);
  const std::uint64_t most = std::min(
      {std::max(quotient(capacity.slice_ops, job.element_worst_case), capacity.least_elements),
       bundle_bytes == 0 ? saturated : capacity.scratch_bytes / bundle_bytes * layout.bundle,
       layout.outside_local_bytes == 0 ? saturated : local_bytes / layout.outside_local_bytes, two_to(31)});
  const std::uint64_t elements = std::bit_floor(std::max(most, tile));
  return std::min(elements, std::bit_floor(capacity.most_groups) * tile *
                                rounds_for(capacity, layout, job, std::min(elements, job.elements)));
}

std::uint32_t rounds_for(const Capacity& capacity, const spirv::Layout& layout, const backend::Job& job,
                         std::uint64_t elements) {
  const std::uint64_t useful = std::min(
      {quotient(ops_of_rounds, saturating_mul(job.element_worst_case, layout.lanes)),
       std::bit_ceil(elements) / layout.tile() / capacity.busy_groups, std::uint64_t{layout.most_rounds}});
  return static_cast<std::uint32_t>(std::bit_floor(std::max<std::uint64_t>(useful, 1)));
}

Pacer::Pacer(const Capacity& capacity, const backend::Job& job, std::uint64_t most_elements,
             unsigned most_batches, double seconds_per_op)
    : element_ops_(static_cast<double>(std::max<std::uint64_t>(job.element_worst_case, 1))),
      least_elements_(std::min(capacity.least_elements, most_elements)),
      most_elements_(most_elements),
      most_batches_(most_batches),
      elements_(std::clamp(std::bit_floor(quotient(capacity.slice_ops / caution, job.element_worst_case)),
                           least_elements_, most_elements_)),
      at_once_(std::min(most_batches, 2U)) {
  if (seconds_per_op > 0) follow(seconds_per_op * element_ops_);
}

// A short slice that was quick enough is mostly overhead, and so is no reason to shorten the others.
void Pacer::measured(std::uint64_t elements, double seconds) {
  const double each = seconds / static_cast<double>(elements);
  if (elements >= elements_ || seconds > slice_seconds || each < seconds_per_element_) follow(each);
}

// Where copies are to overlap, two slices share the time.
void Pacer::follow(double seconds_per_element) {
  seconds_per_element_ = std::max(seconds_per_element, 1e-15);
  const unsigned fewest = std::min(most_batches_, 2U);
  const double queued = slice_seconds / seconds_per_element_;
  elements_ = std::clamp(std::bit_floor(static_cast<std::uint64_t>(queued / fewest)), least_elements_,
                         most_elements_);
  at_once_ = static_cast<unsigned>(
      std::clamp<double>(queued / static_cast<double>(elements_), fewest, most_batches_));
}

}  // namespace bridle::vulkan
