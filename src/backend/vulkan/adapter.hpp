// What a physical device says of itself, before it is opened. Plain data, valid while its Instance lives.
#pragma once

#include "backend/vulkan/instance.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::vulkan {

struct Adapter {
  enum class Kind : std::uint8_t { discrete, integrated, virtualised, software };

  VkPhysicalDevice handle = VK_NULL_HANDLE;
  std::string name;
  std::string driver;
  std::string compiler;  ///< The bytes by which its driver tells whether cached code suits it.
  Kind kind = Kind::software;
  std::string lacks;    ///< The first thing that Bridle needs and it does not have; empty if none.
  std::string failure;  ///< Why it could not be asked; empty if it could.
  bool has_f64 = false;
  bool has_wide_workgroup_atomics = false;

  VkPhysicalDeviceMemoryProperties memory{};
  std::uint32_t local_heap = 0;  ///< The largest.
  std::uint64_t local_bytes = 0;
  bool reports_budget = false;
  bool has_direct_access = false;      ///< The host reads and writes its memory as fast as its own.
  std::uint64_t import_alignment = 0;  ///< Of the host's pages that it takes in place of staging; 0 if none.
  std::uint64_t largest_allocation = 0;
  std::uint32_t most_workgroups = 0;
  std::uint32_t largest_workgroup = 0;
  std::uint32_t workgroup_bytes = 0;
  std::uint32_t subgroup_size = 0;
  std::optional<unsigned> deepest_nesting;  ///< Past which its compiler silently goes wrong.

  std::uint32_t queue_family = 0;
  std::uint32_t family_queues = 0;
  std::uint32_t compute_queues = 0;  ///< In all families.
  std::uint32_t timestamp_bits = 0;  ///< 0 if it has no clock.
  double seconds_per_tick = 0;
};

std::string_view name(Adapter::Kind kind);
inline std::string identity_of(const Adapter& adapter) {
  return adapter.name + '\n' + adapter.driver + '\n' + adapter.compiler;
}

/// Between two of its timestamps. Its clock may have wrapped.
inline double seconds_between(const Adapter& adapter, std::uint64_t earlier, std::uint64_t later) {
  const std::uint64_t valid = ~std::uint64_t{0} >> (64 - adapter.timestamp_bits);
  return static_cast<double>((later - earlier) & valid) * adapter.seconds_per_tick;
}

/// The extensions that Bridle turns on.
std::vector<const char*> used_extensions(const Adapter& adapter);

/// What Bridle may hold: 95% of what the driver grants this process, or if it does not say, 80% of the heap.
std::uint64_t memory_budget(const Instance& instance, const Adapter& adapter);

/// The first of the `allowed` types of memory that has all that is `wanted`, in the main heap if
/// `in_local_heap`.
std::optional<std::uint32_t> find_memory_type(const Adapter& adapter, std::uint32_t allowed,
                                              VkMemoryPropertyFlags wanted, bool in_local_heap);

inline constexpr VkMemoryPropertyFlags mappable_memory =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
inline constexpr VkMemoryPropertyFlags cached_memory = mappable_memory | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

/// Discrete first, then by memory, software last.
std::vector<Adapter> list_adapters(const Instance& instance);

}  // namespace bridle::vulkan
