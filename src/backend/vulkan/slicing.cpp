#include "backend/vulkan/slicing.hpp"

#include "backend/vulkan/trees.hpp"

#include <algorithm>
#include <bit>

namespace bridle::vulkan {
namespace {

constexpr std::uint64_t two_to(unsigned power) { return std::uint64_t{1} << power; }

// The most that an invocation runs in several rounds. With more, workgroups would end too far apart.
constexpr std::uint64_t ops_of_rounds = 1 << 14;
static_assert(ops_of_rounds <= backend::Variant::short_element_ops);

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
  Capacity capacity{two_to(34), two_to(14), two_to(26), two_to(28), two_to(28), 512};
  if (adapter.kind == discrete) capacity = {two_to(38), two_to(18), two_to(28), two_to(31), two_to(30), 4096};
  if (adapter.kind == software) capacity = {two_to(28), two_to(13), two_to(24), two_to(26), two_to(28), 16};
  const std::uint64_t share = std::min(adapter.largest_allocation / 2, adapter.local_bytes / 8);
  capacity.local_bytes = std::min(capacity.local_bytes, share);
  capacity.window_bytes = std::min(capacity.window_bytes, share);
  capacity.most_groups = adapter.most_workgroups;
  return capacity;
}

Slicing choose_slicing(const Capacity& capacity, const ir::Kernel& kernel, const spirv::Layout& layout,
                       const backend::Job& job) {
  const std::uint64_t tile = layout.tile();
  const std::uint64_t bundle_bytes = scratch_of_bundle(kernel, layout);
  const std::uint64_t local_bytes = std::min(capacity.local_bytes, job.scratch_bytes);
  const std::uint64_t most = std::min(
      {std::max(quotient(capacity.slice_ops, job.element_worst_case), capacity.least_elements),
       bundle_bytes == 0 ? saturated : capacity.scratch_bytes / bundle_bytes * layout.bundle,
       layout.outside_local_bytes == 0 ? saturated : local_bytes / layout.outside_local_bytes, two_to(31)});
  const std::uint64_t elements = std::bit_floor(std::max(most, tile));

  const std::uint64_t useful = std::min(
      {quotient(ops_of_rounds, saturating_mul(job.element_worst_case, layout.lanes)),
       std::min(elements, job.elements) / tile / capacity.busy_groups, std::uint64_t{layout.most_rounds}});
  const std::uint64_t rounds = std::bit_floor(std::max<std::uint64_t>(useful, 1));
  return {std::min(elements, std::bit_floor(capacity.most_groups) * tile * rounds),
          static_cast<std::uint32_t>(rounds)};
}

}  // namespace bridle::vulkan
