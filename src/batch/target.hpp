// How full a batch is made, unless the caller says.
#pragma once

#include <cstdint>

namespace bridle::batch {

/// 92% of the budget, rounded down.
constexpr std::uint64_t default_target(std::uint64_t budget) {
  constexpr std::uint64_t percent = 92;
  return budget / 100 * percent + budget % 100 * percent / 100;
}

}  // namespace bridle::batch
