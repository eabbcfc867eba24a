// The arguments that the functions are tried on. They are the same on every machine.
#pragma once

#include <cstdint>
#include <vector>

#include "functions.hpp"

namespace bridle::maths {

struct Samples {
  std::vector<float> x;
  std::vector<float> y;

  void add(float first, float second = 0) {
    x.push_back(first);
    y.push_back(second);
  }
};

/// Every function has this many numbered samples: each bit pattern, or as many pseudo-random pairs.
inline constexpr std::uint64_t sample_count = std::uint64_t{1} << 32;

/// The samples numbered `first`, `first + stride` and so on, below `end`.
Samples strided_samples(const Function& function, std::uint64_t first, std::uint64_t end,
                        std::uint64_t stride);

/// The neighbours of the function's landmarks, of 1 and of the ends of the range, in both signs.
Samples landmark_samples(const Function& function);

/// Zeros, infinities, NaNs and the finite values that C's rules single out; every pair, for two arguments.
Samples special_samples(const Function& function);

/// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t value);

}  // namespace bridle::maths
