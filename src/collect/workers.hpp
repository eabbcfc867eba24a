#pragma once

#include <cstdint>
#include <functional>

namespace bridle::collect {

/// Calls `task(k)` once for each k below `count`, on any of the run's threads, each in a default FloatMode.
/// It returns when all have.
using Workers = std::function<void(std::uint64_t count, const std::function<void(std::uint64_t)>& task)>;

}  // namespace bridle::collect
