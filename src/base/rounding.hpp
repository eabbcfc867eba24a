// Whole numbers of pieces. Neither overflows unless its result does.
#pragma once

#include <cstdint>

namespace bridle {

constexpr std::uint64_t divide_up(std::uint64_t count, std::uint64_t piece) {
  return count / piece + (count % piece != 0 ? 1 : 0);
}

constexpr std::uint64_t round_up(std::uint64_t count, std::uint64_t piece) {
  return divide_up(count, piece) * piece;
}

}  // namespace bridle
