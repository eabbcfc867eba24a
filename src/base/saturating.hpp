// Arithmetic on counts that stops at the largest value, so that a huge cost never wraps to a small one.
#pragma once

#include <cstdint>
#include <limits>

namespace bridle {

inline constexpr std::uint64_t saturated = std::numeric_limits<std::uint64_t>::max();

constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) {
  std::uint64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? saturated : sum;
}

constexpr void saturating_grow(std::uint64_t& total, std::uint64_t more) {
  total = saturating_add(total, more);
}

constexpr std::uint64_t saturating_mul(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? saturated : product;
}

}  // namespace bridle
