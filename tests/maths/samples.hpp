// The arguments that the functions are tried on. They are the same on every machine.
#pragma once

#include <cstdint>
#include <vector>

#include "format.hpp"
#include "functions.hpp"

namespace bridle::maths {

template <class T>
struct Samples {
  std::vector<T> x;
  std::vector<T> y;

  void add(T first, T second = 0) {
    x.push_back(first);
    y.push_back(second);
  }
};

/// Every function has this many numbered samples: each f32, or else as many pseudo-random values or pairs.
inline constexpr std::uint64_t sample_count = std::uint64_t{1} << 32;

/// The samples numbered `first`, `first + stride` and so on, below `end`.
template <class Real>
Samples<Real> strided_samples(const Function& function, std::uint64_t first, std::uint64_t end,
                              std::uint64_t stride);

/// The first, the last and a random value of every binade, the subnormal ones too, with random partners.
template <class Real>
Samples<Real> binade_samples();

/// The neighbours of the function's landmarks, of 1 and of the ends of the range, in both signs.
template <class Real>
Samples<Real> landmark_samples(const Function& function);

/// Zeros, infinities, NaNs and the finite values that C's rules single out; every pair, for two arguments.
template <class Real>
Samples<Real> special_samples(const Function& function);

/// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t value);

}  // namespace bridle::maths
