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
  Kind kind = Kind::software;
  std::string lacks;  ///< The first thing that Bridle needs and it does not have; empty if none.
  bool has_f64 = false;
  bool has_wide_workgroup_atomics = false;

  VkPhysicalDeviceMemoryProperties memory{};
  std::uint64_t local_bytes = 0;
  std::uint64_t largest_allocation = 0;
  std::uint32_t most_workgroups = 0;
  std::uint32_t workgroup_bytes = 0;
  std::uint32_t subgroup_size = 0;
  std::optional<unsigned> deepest_nesting;  ///< Past which its compiler silently goes wrong.

  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;  ///< 0 if it has no clock.
  double seconds_per_tick = 0;
};

std::string_view name(Adapter::Kind kind);

/// Discrete first, then by memory, software last.
std::vector<Adapter> list_adapters(const Instance& instance);

}  // namespace bridle::vulkan
