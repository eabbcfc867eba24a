#include "backend/vulkan/sweep.hpp"

#include "backend/vulkan/slicing.hpp"
#include "base/rounding.hpp"

#include <algorithm>

namespace bridle::vulkan {
namespace {

// One submission that was quick or slow by chance moves the next only so far.
constexpr double most_change = 2;
constexpr double least_quota = 1 << 20;

}  // namespace

void Sweep::add(std::uint64_t items, std::uint64_t bytes_each, const Record& record) {
  for (std::uint64_t first = 0; first < items;) {
    if (queued_bytes_ >= quota_) submit();
    const std::uint64_t count = std::min(items - first, divide_up(quota_ - queued_bytes_, bytes_each));
    queued_.emplace_back([=](VkCommandBuffer commands) { record(commands, first, count); });
    queued_bytes_ += count * bytes_each;
    first += count;
  }
}

void Sweep::zero(Place place, std::uint64_t bytes) {
  constexpr std::uint64_t page = 4096;
  add(divide_up(bytes, page), page, [=, this](VkCommandBuffer, std::uint64_t first, std::uint64_t count) {
    stream_.zero(place + first * page, std::min(count * page, bytes - first * page));
  });
}

void Sweep::submit() {
  stream_.begin(0);
  stream_.compute([&](VkCommandBuffer commands) {
    for (const auto& record : queued_) {
      record(commands);
      stream_.barrier();
    }
  });
  const double seconds = stream_.finish().compute;
  seconds_ += seconds;
  const double change = std::clamp(Pacer::slice_seconds / seconds, 1 / most_change, most_change);
  quota_ = static_cast<std::uint64_t>(std::max(static_cast<double>(quota_) * change, least_quota));
  queued_.clear();
  queued_bytes_ = 0;
}

double Sweep::finish() {
  if (!queued_.empty()) submit();
  return seconds_;
}

}  // namespace bridle::vulkan
