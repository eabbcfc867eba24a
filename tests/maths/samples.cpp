#include "samples.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace bridle::maths {
namespace {

using Limits = std::numeric_limits<float>;

float from_bits(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

float steps_from(float x, std::int64_t steps) { return from_bits(std::bit_cast<std::uint32_t>(x) + steps); }

/// Within 0.1%. The platform's log2 could differ between machines, and the samples with it.
double rough_log2(double x) {
  int exponent = 0;
  const double m = std::frexp(x * std::numbers::sqrt2 / 2, &exponent) * std::numbers::sqrt2;
  const double z = (m - 1) / (m + 1);
  return exponent + 2 * std::numbers::log2e * z * (1 + z * z / 3);
}

/// A power between 2^-130 and 2^130. Half have a base near 1, where an error in its logarithm counts most,
/// and a quarter a negative base with a whole exponent.
void add_finite_power(Samples& samples, std::uint64_t random) {
  const auto spread = static_cast<std::int32_t>(random);
  const bool near_one = (random >> 32 & 1) != 0;
  const float base = steps_from(1, spread >> (near_one ? 8 + (random >> 40 & 3) * (random >> 42 & 3) : 1));
  const double wanted = static_cast<double>(scramble(random) >> 32) * 0x1p-32 * 260 - 130;
  const auto exponent = static_cast<float>(base == 1 ? wanted : wanted / rough_log2(base));
  if ((random >> 33 & 3) == 0) return samples.add(-base, std::trunc(exponent));
  samples.add(base, exponent);
}

/// Two values of either sign, from a few ULP to a factor of 2^32 apart.
void add_similar_sizes(Samples& samples, std::uint64_t random) {
  const float x = from_bits(random);
  const std::uint64_t more = scramble(random);
  const float y = steps_from(x, static_cast<std::int32_t>(more) >> (3 + (more >> 40 & 7) * (more >> 43 & 3)));
  samples.add(x, (more >> 32 & 1) != 0 ? -y : y);
}

void add_numbered(Samples& samples, Pairing pairing, std::uint64_t number) {
  if (pairing == Pairing::unary) return samples.add(from_bits(number));
  const std::uint64_t random = scramble(number);
  if (random >> 63 != 0) return samples.add(from_bits(random), from_bits(scramble(random)));
  if (pairing == Pairing::finite_power) return add_finite_power(samples, random);
  add_similar_sizes(samples, random);
}

/// Each value in both signs; for two arguments, every pair of those.
Samples combinations(const Function& function, const std::vector<float>& magnitudes) {
  std::vector<float> values = magnitudes;
  for (const float magnitude : magnitudes) values.push_back(-magnitude);
  Samples samples;
  for (const float x : values) {
    if (function.pairing == Pairing::unary) {
      samples.add(x);
    } else {
      for (const float y : values) samples.add(x, y);
    }
  }
  return samples;
}

}  // namespace

Samples strided_samples(const Function& function, std::uint64_t first, std::uint64_t end,
                        std::uint64_t stride) {
  Samples samples;
  for (auto number = first; number < end; number += stride) add_numbered(samples, function.pairing, number);
  return samples;
}

Samples landmark_samples(const Function& function) {
  std::vector<float> landmarks = function.landmarks;
  landmarks.insert(landmarks.end(), {Limits::min(), 2 * Limits::min(), 1, Limits::max()});
  const int reach = function.pairing == Pairing::unary ? 500 : 4;
  std::vector<float> magnitudes;
  for (const float landmark : landmarks) {
    for (int steps = -reach; steps <= reach; ++steps) magnitudes.push_back(steps_from(landmark, steps));
  }
  return combinations(function, magnitudes);
}

Samples special_samples(const Function& function) {
  return combinations(function, {0, Limits::denorm_min(), Limits::min(), 0.5F, 1, 1.5F, 2, 3, 0x1p23F + 1,
                                 0x1p24F, Limits::max(), Limits::infinity(), Limits::quiet_NaN(),
                                 from_bits(0x7FC000FF), from_bits(0x7FFFFFFF)});
}

std::uint64_t scramble(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

}  // namespace bridle::maths
