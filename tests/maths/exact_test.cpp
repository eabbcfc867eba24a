// The results that are promised exactly, not just within a bound.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "evaluator.hpp"

namespace bridle::maths {
namespace {

std::vector<float> evaluate(std::string_view name, const Samples& samples) {
  static Runtime runtime;
  return Evaluator(runtime, function_named(name)).run(samples);
}

/// Arguments with the results wanted. Each number is rounded to an f32.
class Cases {
 public:
  Cases& add(double x, double result) { return add(x, 0, result); }

  Cases& add(double x, double y, double result) {
    samples_.add(static_cast<float>(x), static_cast<float>(y));
    wanted_.push_back(static_cast<float>(result));
    return *this;
  }

  void expect_from(std::string_view name) const {
    ASSERT_FALSE(wanted_.empty());
    const std::vector<float> results = evaluate(name, samples_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_EQ(results[i], wanted_[i]) << fmt::format("{} of {}, {}", name, samples_.x[i], samples_.y[i]);
    }
  }

 private:
  Samples samples_;
  std::vector<float> wanted_;
};

/// Finite values that are not zero, of both signs and every size.
std::vector<float> normal_values() {
  std::vector<float> values = strided_samples(function_named("sin"), 0, sample_count, 20'011).x;
  std::erase_if(values, [](float x) { return !std::isnormal(x); });
  return values;
}

TEST(Exact, RightAngles) {
  constexpr double pi = std::numbers::pi;
  Cases().add(pi / 2, 1).add(-pi / 2, -1).expect_from("sin");
  Cases().add(0, 1).add(pi, -1).add(2 * pi, 1).expect_from("cos");
  Cases().add(1, pi / 2).add(-1, -pi / 2).expect_from("asin");
  Cases().add(1, 0).add(0, pi / 2).add(-1, pi).expect_from("acos");
  Cases().add(1, pi / 4).expect_from("atan");
  Cases().add(5, 5, pi / 4).add(5, 0, pi / 2).add(5, -5, 3 * pi / 4).add(0, -5, pi).expect_from("atan2");
}

TEST(Exact, PowersOfTwo) {
  Cases exp2;
  Cases log2;
  Cases pow;
  for (int n = -126; n <= 127; ++n) {
    exp2.add(n, std::ldexp(1.0, n));
    log2.add(std::ldexp(1.0, n), n);
    pow.add(2, n, std::ldexp(1.0, n)).add(0.5, -n, std::ldexp(1.0, n));
  }
  exp2.expect_from("exp2");
  log2.expect_from("log2");
  pow.expect_from("pow");
}

TEST(Exact, LogarithmsOfPowersOfTen) {
  Cases cases;
  for (int n = -37; n <= 38; ++n) cases.add(std::pow(10.0, n), n);
  cases.expect_from("log10");
}

TEST(Exact, FirstAndZerothPowers) {
  Cases cases;
  for (const float x : normal_values()) cases.add(x, 1, x).add(x, 0, 1).add(1, x, 1);
  cases.expect_from("pow");
}

TEST(Exact, WholePowersThatAnF32Holds) {
  Cases cases;
  for (int base = -4096; base <= 4096; ++base) {
    if (std::abs(base) < 2) continue;
    double power = base;
    for (int n = 1; std::abs(power) < 0x1p127 && static_cast<float>(power) == power; ++n, power *= base) {
      cases.add(base, n, power);
    }
    cases.add(base * base, 0.5, std::abs(base));
  }
  cases.expect_from("pow");
}

TEST(Exact, RootsOfCubes) {
  Cases cases;
  for (int n = -256; n <= 256; ++n) {
    for (int scale = -42; scale <= 34; ++scale)
      cases.add(std::ldexp(n * n * n, 3 * scale), std::ldexp(n, scale));
  }
  cases.expect_from("cbrt");
}

TEST(Exact, PythagoreanTriples) {
  Cases cases;
  for (const double scale : {0x1p-126, 0x1p-60, 1.0, 0x1p60, 0x1p110}) {
    for (int m = 2; m <= 45; ++m) {
      for (int n = 1; n < m; ++n)
        cases.add((m * m - n * n) * scale, 2 * m * n * scale, (m * m + n * n) * scale);
    }
  }
  for (const float x : normal_values()) cases.add(x, 0, std::abs(x));
  cases.expect_from("hypot");
}

TEST(Symmetry, OddAndEvenFunctions) {
  Samples samples;
  for (const float x : normal_values()) {
    samples.add(x);
    samples.add(-x);
  }
  const auto expect_mirrored = [&](const char* name, float sign) {
    const std::vector<float> results = evaluate(name, samples);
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

TEST(Symmetry, HypotIgnoresTheOrderOfItsArguments) {
  Samples samples = strided_samples(function_named("hypot"), 0, sample_count, 100'003);
  const std::vector<float> forward = evaluate("hypot", samples);
  std::swap(samples.x, samples.y);
  const std::vector<float> backward = evaluate("hypot", samples);
  for (std::size_t i = 0; i < forward.size(); ++i) {
    if (std::isnan(forward[i]) && std::isnan(backward[i])) continue;
    ASSERT_EQ(forward[i], backward[i]) << fmt::format("{}, {}", samples.x[i], samples.y[i]);
  }
}

}  // namespace
}  // namespace bridle::maths
