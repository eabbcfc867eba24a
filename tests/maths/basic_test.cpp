// The built-ins of lib/basic.bridle in every width, against the manual's formulas in C++.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "evaluator.hpp"

namespace bridle::maths {
namespace {

/// `reference` gives the wanted result for each pair of the values.
template <class T, class Reference>
void expect_on_all_pairs(const std::vector<T>& values, std::string_view expression, Reference reference) {
  Samples<T> samples;
  for (const T x : values) {
    for (const T y : values) samples.add(x, y);
  }
  const std::vector<T> results = Evaluator<T>(expression).run(samples);
  for (std::size_t i = 0; i < results.size(); ++i) {
    auto wanted = static_cast<T>(reference(samples.x[i], samples.y[i]));
    if (std::isnan(wanted)) wanted = std::numeric_limits<T>::quiet_NaN();
    ASSERT_EQ(bits_of(results[i]), bits_of(wanted)) << fmt::format(
        "{} is {}, not {}, for x = {}, y = {}", expression, results[i], wanted, samples.x[i], samples.y[i]);
  }
}

template <class T>
class BasicIntegers : public testing::Test {
 protected:
  void expect(std::string_view expression, auto reference) {
    std::vector<T> values = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
    for (const std::int64_t magnitude :
         {0LL, 1LL, 7LL, 31LL, 32LL, 33LL, 63LL, 64LL, 1LL << 31, 1LL << 32, 0x123456789ABCDEF1LL}) {
      values.insert(values.end(), {static_cast<T>(magnitude), static_cast<T>(-magnitude)});
    }
    expect_on_all_pairs(values, expression, reference);
  }
};
using Integers = testing::Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(BasicIntegers, Integers);

TYPED_TEST(BasicIntegers, Sign) {
  this->expect("sign(x)", [](auto x, auto) { return std::cmp_less(x, 0) ? -1 : int{x != 0}; });
}

TYPED_TEST(BasicIntegers, ModTakesTheSignOfTheDivisor) {
  this->expect("mod(x, y)", [](auto x, auto y) {
    // A long double holds each of these exactly.
    const long double divisor = y;
    if (y == 0) return x;
    const long double rest = std::fmod(static_cast<long double>(x), divisor);
    return static_cast<decltype(x)>(rest * divisor < 0 ? rest + divisor : rest);
  });
}

TYPED_TEST(BasicIntegers, Rotations) {
  this->expect("rotl(x, y)", [](auto x, auto y) { return std::rotl(bits_of(x), static_cast<int>(y & 63)); });
  this->expect("rotr(x, y)", [](auto x, auto y) { return std::rotr(bits_of(x), static_cast<int>(y & 63)); });
  this->expect("rotl(x, int(y))",
               [](auto x, auto y) { return std::rotl(bits_of(x), static_cast<int>(y & 63)); });
  this->expect("rotr(x, u64(y))",
               [](auto x, auto y) { return std::rotr(bits_of(x), static_cast<int>(y & 63)); });
  this->expect("rotl(x, 45)", [](auto x, auto) { return std::rotl(bits_of(x), 45); });
}

template <class Real>
class BasicFloats : public testing::Test {
 protected:
  void expect(std::string_view expression, auto reference) {
    using Limits = std::numeric_limits<Real>;
    std::vector<Real> values = {Limits::quiet_NaN()};
    for (const double magnitude : {0.0, 1e-18, 0.1, 0.7, 1.0, 2.5, 1e9 + 0.3, HUGE_VAL}) {
      values.insert(values.end(), {static_cast<Real>(magnitude), static_cast<Real>(-magnitude)});
    }
    values.push_back(Limits::max() / 4);
    expect_on_all_pairs(values, expression, reference);
  }
};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(BasicFloats, Reals);

TYPED_TEST(BasicFloats, SignsAndClasses) {
  this->expect("sign(x)", [](auto x, auto) { return x > 0 ? 1 : x < 0 ? -1 : x; });
  this->expect("copysign(x, y)", [](auto x, auto y) { return std::copysign(x, y); });
  this->expect("copysign(x, -y)", [](auto x, auto y) { return std::copysign(x, std::isnan(y) ? 1 : -y); });
  this->expect("step(x, y)", [](auto x, auto y) { return y < x ? 0 : 1; });
  this->expect("f32(is_nan(x))", [](auto x, auto) { return std::isnan(x); });
  this->expect("f32(is_finite(x))", [](auto x, auto) { return std::isfinite(x); });
}

TYPED_TEST(BasicFloats, Remainders) {
  this->expect("fract(x)",
               [](auto x, auto) { return std::min(x - std::floor(x), steps_from<decltype(x)>(1, -1)); });
  this->expect("mod(x, y)", [](auto x, auto y) {
    const auto rest = std::fmod(x, y);
    if (rest == 0) return std::copysign(rest, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
  });
}

TYPED_TEST(BasicFloats, Interpolation) {
  using Real = TypeParam;
  this->expect("mix(x, y, 0.3)", [](Real x, Real y) {
    const auto t = static_cast<Real>(0.3);
    return std::fma(t, y, std::fma(-t, x, x));
  });
  this->expect("smoothstep(-0.3, 2.0, x)", [](Real x, Real) {
    const auto low = static_cast<Real>(-0.3);
    const Real t = std::clamp<Real>((x - low) / (2 - low), 0, 1);
    return t * t * std::fma(Real{-2}, t, Real{3});
  });
}

}  // namespace
}  // namespace bridle::maths
