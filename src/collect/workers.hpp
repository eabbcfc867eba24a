#pragma once

#include <cstdint>
#include <functional>

namespace bridle::collect {

/// Calls `task(k)` once for each k below `count`, on any of the run's threads, each in a default FloatMode.
/// It returns when all have.
using Workers = std::function<void(std::uint64_t count, const std::function<void(std::uint64_t)>& task)>;

/// Workers that are just the caller.
inline void in_turn(std::uint64_t count, const std::function<void(std::uint64_t)>& task) {
  for (std::uint64_t k = 0; k < count; ++k) task(k);
}

}  // namespace bridle::collect
