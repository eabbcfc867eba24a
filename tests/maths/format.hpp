// What the tests need to know of f32 and f64, so that each is written once for both.
#pragma once

#include <bridle/bridle.hpp>

#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

namespace bridle::maths {

template <class Real>
inline constexpr bool is_f32 = std::is_same_v<Real, float>;

template <class T>
inline constexpr std::string_view type_name = name(data_type_of<T>());

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// Holds a true value, to a small part of one ULP.
template <class Real>
using Precise = std::conditional_t<is_f32<Real>, double, long double>;
static_assert(std::numeric_limits<long double>::digits >= 64, "judging an f64 needs a wider type");

template <class T>
Bits<T> bits_of(T value) {
  return std::bit_cast<Bits<T>>(value);
}

/// From the low bits.
template <class Real>
Real from_bits(std::uint64_t bits) {
  return std::bit_cast<Real>(static_cast<Bits<Real>>(bits));
}

/// The float so many places further from zero.
template <class Real>
Real steps_from(Real x, std::int64_t steps) {
  return from_bits<Real>(bits_of(x) + steps);
}

}  // namespace bridle::maths
