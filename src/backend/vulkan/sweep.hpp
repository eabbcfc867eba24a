// Work over whole arrays, cut into submissions that take about as long as a slice.
#pragma once

#include "backend/vulkan/stream.hpp"

#include <cstdint>
#include <functional>
#include <vector>

namespace bridle::vulkan {

/// For one thread. The stream must be idle, and outlive it. Each piece sees all that came before.
class Sweep {
 public:
  /// Records the work of `count` items from `first` on.
  using Record = std::function<void(VkCommandBuffer, std::uint64_t first, std::uint64_t count)>;

  /// The first submission touches `first_bytes`, and the later ones follow its speed.
  Sweep(Stream& stream, std::uint64_t first_bytes) : stream_(stream), quota_(first_bytes) {}

  void add(std::uint64_t items, std::uint64_t bytes_each, const Record& record);
  /// As Stream::zero.
  void zero(Place place, std::uint64_t bytes);
  /// Runs what is left, and gives the seconds of all the work by the device's clock.
  double finish();

 private:
  void submit();

  Stream& stream_;
  std::uint64_t quota_;
  std::uint64_t queued_bytes_ = 0;
  std::vector<std::function<void(VkCommandBuffer)>> queued_;
  double seconds_ = 0;
};

}  // namespace bridle::vulkan
