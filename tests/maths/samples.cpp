#include "samples.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace bridle::maths {
namespace {

/// Random bits for a whole float, which leave the high half of `random` free for other choices.
template <class Real>
std::make_signed_t<Bits<Real>> word_from(std::uint64_t random) {
  return static_cast<std::make_signed_t<Bits<Real>>>(is_f32<Real> ? random : scramble(~random));
}

/// Within 0.1%. The platform's log2 could differ between machines, and the samples with it.
double rough_log2(double x) {
  int exponent = 0;
  const double m = std::frexp(x * std::numbers::sqrt2 / 2, &exponent) * std::numbers::sqrt2;
  const double z = (m - 1) / (m + 1);
  return exponent + 2 * std::numbers::log2e * z * (1 + z * z / 3);
}

/// A power from just below the range to just above it. Half have a base near 1, where an error in its
/// logarithm counts most, and a quarter a negative base with a whole exponent.
template <class Real>
void add_finite_power(Samples<Real>& samples, std::uint64_t random) {
  const bool near_one = (random >> 32 & 1) != 0;
  const std::uint64_t closeness = is_f32<Real> ? 8 + (random >> 40 & 3) * (random >> 42 & 3)
                                               : 11 + (random >> 40 & 7) * (random >> 43 & 7);
  const Real base = steps_from<Real>(1, word_from<Real>(random) >> (near_one ? closeness : 1));
  const double reach = is_f32<Real> ? 130 : 1080;
  const double wanted = static_cast<double>(scramble(random) >> 32) * 0x1p-31 * reach - reach;
  const auto exponent = static_cast<Real>(base == 1 ? wanted : wanted / rough_log2(base));
  if ((random >> 33 & 3) == 0) return samples.add(-base, std::trunc(exponent));
  samples.add(base, exponent);
}

/// Two values of either sign, from a few ULP to a factor of 2^32 (for f64, 2^64) apart.
template <class Real>
void add_similar_sizes(Samples<Real>& samples, std::uint64_t random) {
  const Real x = from_bits<Real>(word_from<Real>(random));
  const std::uint64_t more = scramble(random);
  const std::uint64_t closeness =
      is_f32<Real> ? 3 + (more >> 40 & 7) * (more >> 43 & 3) : 5 + (more >> 40 & 7) * (more >> 43 & 7);
  const Real y = steps_from(x, word_from<Real>(more) >> closeness);
  samples.add(x, (more >> 32 & 1) != 0 ? -y : y);
}

/// Nearly all bit patterns are tiny or huge. So a quarter each are: any bits; from 2^-64 to 2^64; from 2^-6
/// to 2^10, where the polynomials' errors show; and at any distance from 1 or from a landmark.
double random_f64(const Function& function, std::uint64_t random) {
  const std::int64_t word = word_from<double>(random);
  const double sign = (random & 4) != 0 ? -1 : 1;
  if ((random & 3) == 0) return from_bits<double>(word);
  if ((random & 3) == 1) return sign * steps_from(1.0, word >> 5);
  if ((random & 3) == 2) return sign * steps_from(4.0, word >> 8);
  const std::vector<double>& landmarks = function.landmarks.f64;
  const double centre = (random & 8) != 0 ? 1 : landmarks[(random >> 32) % landmarks.size()];
  return sign * steps_from(centre, word >> (11 + (random >> 4 & 7) * (random >> 7 & 7)));
}

template <class Real>
void add_numbered(Samples<Real>& samples, const Function& function, std::uint64_t number) {
  const std::uint64_t random = scramble(number);
  if (function.pairing == Pairing::unary) {
    return samples.add(is_f32<Real> ? from_bits<Real>(number)
                                    : static_cast<Real>(random_f64(function, random)));
  }
  if (random >> 63 != 0) {
    return samples.add(from_bits<Real>(word_from<Real>(random)), from_bits<Real>(scramble(random)));
  }
  if (function.pairing == Pairing::finite_power) return add_finite_power(samples, random);
  add_similar_sizes(samples, random);
}

/// Each value in both signs; for two arguments, every pair of those.
template <class Real>
Samples<Real> combinations(const Function& function, const std::vector<Real>& magnitudes) {
  std::vector<Real> values = magnitudes;
  for (const Real magnitude : magnitudes) values.push_back(-magnitude);
  Samples<Real> samples;
  for (const Real x : values) {
    if (function.pairing == Pairing::unary) {
      samples.add(x);
    } else {
      for (const Real y : values) samples.add(x, y);
    }
  }
  return samples;
}

}  // namespace

template <class Real>
Samples<Real> strided_samples(const Function& function, std::uint64_t first, std::uint64_t end,
                              std::uint64_t stride) {
  Samples<Real> samples;
  for (auto number = first; number < end; number += stride) add_numbered(samples, function, number);
  return samples;
}

template <class Real>
Samples<Real> binade_samples() {
  using Limits = std::numeric_limits<Real>;
  Samples<Real> samples;
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent; ++exponent) {
    const Real first = std::ldexp(Real{1}, exponent);
    const Bits<Real> count = bits_of(2 * first) - bits_of(first);
    for (const std::uint64_t steps :
         {std::uint64_t{0}, scramble(exponent) % count, count - std::uint64_t{1}}) {
      const std::uint64_t random = scramble(bits_of(first) + steps);
      const Real x = from_bits<Real>(bits_of(first) + steps);
      // Half of the partners are shifted down, towards the subnormals.
      samples.add(x, from_bits<Real>(random));
      samples.add(-x, from_bits<Real>(static_cast<Bits<Real>>(random) >> random % Limits::digits));
    }
  }
  return samples;
}

template <class Real>
Samples<Real> landmark_samples(const Function& function) {
  using Limits = std::numeric_limits<Real>;
  std::vector<double> landmarks = is_f32<Real> ? function.landmarks.f32 : function.landmarks.f64;
  landmarks.insert(landmarks.end(), {Limits::min(), 2 * Limits::min(), 1, Limits::max()});
  const int reach = function.pairing == Pairing::unary ? 300 : 4;
  std::vector<Real> magnitudes;
  for (const double landmark : landmarks) {
    for (int steps = -reach; steps <= reach; ++steps) {
      magnitudes.push_back(steps_from(static_cast<Real>(landmark), steps));
    }
  }
  return combinations(function, magnitudes);
}

template <class Real>
Samples<Real> special_samples(const Function& function) {
  using Limits = std::numeric_limits<Real>;
  const Real first_without_halves = 1 / Limits::epsilon();
  return combinations<Real>(
      function, {0, Limits::denorm_min(), Limits::min(), 0.5, 1, 1.5, 2, 3, first_without_halves + 1,
                 2 * first_without_halves, Limits::max(), Limits::infinity(), Limits::quiet_NaN(),
                 steps_from(Limits::quiet_NaN(), 0xFF), from_bits<Real>(~Bits<Real>{0} >> 1)});
}

std::uint64_t scramble(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

template Samples<float> strided_samples(const Function&, std::uint64_t, std::uint64_t, std::uint64_t);
template Samples<double> strided_samples(const Function&, std::uint64_t, std::uint64_t, std::uint64_t);
template Samples<float> binade_samples();
template Samples<double> binade_samples();
template Samples<float> landmark_samples(const Function&);
template Samples<double> landmark_samples(const Function&);
template Samples<float> special_samples(const Function&);
template Samples<double> special_samples(const Function&);

}  // namespace bridle::maths
