// The results that are promised exactly, not just within a bound.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "evaluator.hpp"

namespace bridle::maths {
namespace {

template <class Real>
std::vector<Real> evaluate(std::string_view name, const Samples<Real>& samples) {
  return Evaluator<Real>(function_named(name).expression).run(samples);
}

/// Arguments with the results wanted. Each number is rounded to a `Real`.
template <class Real>
class Cases {
 public:
  Cases& add(long double x, long double result) { return add(x, 0, result); }

  Cases& add(long double x, long double y, long double result) {
    samples_.add(static_cast<Real>(x), static_cast<Real>(y));
    wanted_.push_back(static_cast<Real>(result));
    return *this;
  }

  void expect_from(std::string_view name) const {
    ASSERT_FALSE(wanted_.empty());
    const std::vector<Real> results = evaluate(name, samples_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_EQ(results[i], wanted_[i]) << fmt::format("{} of {}, {}", name, samples_.x[i], samples_.y[i]);
    }
  }

 private:
  Samples<Real> samples_;
  std::vector<Real> wanted_;
};

/// Finite values that are not zero, of both signs and every size.
template <class Real>
std::vector<Real> normal_values() {
  std::vector<Real> values = strided_samples<Real>(function_named("sin"), 0, sample_count, 100'003).x;
  std::erase_if(values, [](Real x) { return !std::isnormal(x); });
  return values;
}

/// The exponents of the smallest and the largest power of two that a kernel holds.
template <class Real>
constexpr int lowest = is_f32<Real> ? -126 : -1074;
template <class Real>
constexpr int highest = std::numeric_limits<Real>::max_exponent - 1;

template <class Real>
class Exact : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Exact, Reals);

TYPED_TEST(Exact, RightAngles) {
  using Cases = Cases<TypeParam>;
  constexpr long double pi = std::numbers::pi_v<long double>;
  Cases().add(pi / 2, 1).add(-pi / 2, -1).expect_from("sin");
  Cases().add(0, 1).add(pi, -1).add(2 * pi, 1).expect_from("cos");
  Cases().add(1, pi / 2).add(-1, -pi / 2).expect_from("asin");
  Cases().add(1, 0).add(0, pi / 2).add(-1, pi).expect_from("acos");
  Cases().add(1, pi / 4).expect_from("atan");
  Cases().add(5, 5, pi / 4).add(5, 0, pi / 2).add(5, -5, 3 * pi / 4).add(0, -5, pi).expect_from("atan2");
}

TYPED_TEST(Exact, PowersOfTwo) {
  Cases<TypeParam> exp2;
  Cases<TypeParam> log2;
  Cases<TypeParam> pow;
  for (int n = lowest<TypeParam>; n <= highest<TypeParam>; ++n) {
    exp2.add(n, std::ldexp(1.0, n));
    log2.add(std::ldexp(1.0, n), n);
    pow.add(2, n, std::ldexp(1.0, n)).add(0.5, -n, std::ldexp(1.0, n));
  }
  exp2.expect_from("exp2");
  log2.expect_from("log2");
  pow.expect_from("pow");
}

TYPED_TEST(Exact, LogarithmsOfPowersOfTen) {
  using Limits = std::numeric_limits<TypeParam>;
  Cases<TypeParam> cases;
  for (int n = Limits::min_exponent10; n <= Limits::max_exponent10; ++n) {
    cases.add(std::stod(fmt::format("1e{}", n)), n);
  }
  cases.expect_from("log10");
}

TYPED_TEST(Exact, FirstAndZerothPowers) {
  Cases<TypeParam> cases;
  for (const TypeParam x : normal_values<TypeParam>()) cases.add(x, 1, x).add(x, 0, 1).add(1, x, 1);
  cases.expect_from("pow");
}

TYPED_TEST(Exact, WholePowersThatTheTypeHolds) {
  Cases<TypeParam> cases;
  for (int whole = -4096; whole <= 4096; ++whole) {
    if (std::abs(whole) < 2) continue;
    const auto base = static_cast<TypeParam>(whole);
    TypeParam power = 1;
    for (int n = 1; std::fma(power, base, -(power * base)) == 0; ++n) {
      power *= base;
      cases.add(base, n, power);
    }
    cases.add(base * base, 0.5, std::abs(base));
  }
  cases.expect_from("pow");
}

TYPED_TEST(Exact, RootsOfCubes) {
  Cases<TypeParam> cases;
  for (int scale = lowest<TypeParam> / 3; scale <= (highest<TypeParam> - 24) / 3; ++scale) {
    for (int n = -256; n <= 256; ++n) cases.add(std::ldexp(n * n * n, 3 * scale), std::ldexp(n, scale));
  }
  if (!is_f32<TypeParam>) {
    for (std::int64_t n = 257; n < 208'000; n += 7) cases.add(n * n * n, n);
  }
  cases.expect_from("cbrt");
}

TYPED_TEST(Exact, PythagoreanTriples) {
  constexpr int low = lowest<TypeParam>;
  constexpr int high = highest<TypeParam>;
  Cases<TypeParam> cases;
  for (const int exponent : {low, low / 2, 0, high / 2 - 3, high - 17}) {
    const double scale = std::ldexp(1.0, exponent);
    for (int m = 2; m <= 45; ++m) {
      for (int n = 1; n < m; ++n)
        cases.add((m * m - n * n) * scale, 2 * m * n * scale, (m * m + n * n) * scale);
    }
  }
  for (const TypeParam x : normal_values<TypeParam>()) cases.add(x, 0, std::abs(x));
  cases.expect_from("hypot");
}

TYPED_TEST(Exact, SymmetryOfOddAndEvenFunctions) {
  Samples<TypeParam> samples;
  for (const TypeParam x : normal_values<TypeParam>()) {
    samples.add(x);
    samples.add(-x);
  }
  const auto expect_mirrored = [&](const char* name, TypeParam sign) {
    const std::vector<TypeParam> results = evaluate(name, samples);
    for (std::size_t i = 0; i < results.size(); i += 2) {
      if (std::isnan(results[i]) && std::isnan(results[i + 1])) continue;
      ASSERT_EQ(results[i], sign * results[i + 1]) << fmt::format("{} of {}", name, samples.x[i]);
    }
  };
  for (const char* name : {"sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh", "erf", "cbrt"}) {
    expect_mirrored(name, -1);
  }
  for (const char* name : {"cos", "cosh"}) expect_mirrored(name, 1);
}

TYPED_TEST(Exact, HypotIgnoresTheOrderOfItsArguments) {
  auto samples = strided_samples<TypeParam>(function_named("hypot"), 0, sample_count, 100'003);
  const std::vector<TypeParam> forward = evaluate("hypot", samples);
  std::swap(samples.x, samples.y);
  const std::vector<TypeParam> backward = evaluate("hypot", samples);
  for (std::size_t i = 0; i < forward.size(); ++i) {
    ASSERT_EQ(bits_of(forward[i]), bits_of(backward[i])) << fmt::format("{}, {}", samples.x[i], samples.y[i]);
  }
}

}  // namespace
}  // namespace bridle::maths
