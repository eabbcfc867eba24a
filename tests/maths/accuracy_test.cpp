// Every function against MPFR, on the interpreter, and every other device against the interpreter.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "evaluator.hpp"
#include "oracle.hpp"

namespace bridle::maths {
namespace {

constexpr std::uint64_t stride = 200'003;

template <class Real>
std::string describe_case(const Function& function, const Samples<Real>& samples, std::size_t i,
                          Real result) {
  return fmt::format("{} is {} for the {}s x = {}, y = {}", function.expression, result, type_name<Real>,
                     samples.x[i], samples.y[i]);
}

template <class Real>
void expect_within_bound(const Function& function, const Samples<Real>& samples) {
  const std::vector<Real> results = Evaluator<Real>(function.expression).run(samples);
  ASSERT_FALSE(results.empty());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Precise<Real> truth = true_value(function, samples.x[i], samples.y[i]);
    ASSERT_LE(ulp_error(results[i], truth), function.bound)
        << describe_case(function, samples, i, results[i]) << ", not " << fmt::format("{}", truth);
  }
}

class Maths : public testing::TestWithParam<Function> {};

TEST_P(Maths, KeepsItsBoundOverTheWholeRange) {
  expect_within_bound(GetParam(), strided_samples<float>(GetParam(), 0, sample_count, stride));
  expect_within_bound(GetParam(), strided_samples<double>(GetParam(), 0, sample_count, stride));
}

TEST_P(Maths, KeepsItsBoundInEveryBinade) {
  expect_within_bound(GetParam(), binade_samples<float>());
  expect_within_bound(GetParam(), binade_samples<double>());
}

/// Most bit patterns are tiny or huge, and the polynomials' errors show in between.
template <class Real>
Samples<Real> everyday_samples() {
  Samples<Real> samples;
  const Bits<Real> first = bits_of<Real>(0x1p-5);
  for (std::uint64_t number = 0; number < 20'000; ++number) {
    const std::uint64_t random = scramble(number);
    const Real magnitude = from_bits<Real>(first + scramble(random) % (bits_of<Real>(128) - first));
    samples.add(random % 2 == 0 ? magnitude : -magnitude, static_cast<Real>(random >> 40) * 0x1p-20F - 8);
  }
  return samples;
}

TEST_P(Maths, KeepsItsBoundOnEverydayArguments) {
  expect_within_bound(GetParam(), everyday_samples<float>());
  expect_within_bound(GetParam(), everyday_samples<double>());
}

TEST_P(Maths, KeepsItsBoundAroundItsLandmarks) {
  expect_within_bound(GetParam(), landmark_samples<float>(GetParam()));
  expect_within_bound(GetParam(), landmark_samples<double>(GetParam()));
}

/// With a zero, an infinity or a NaN going in or coming out, no error is allowed at all.
template <class Real>
void expect_special_values(const Function& function) {
  const auto is_ordinary = [](auto value) { return std::isfinite(value) && value != 0; };
  const Samples<Real> samples = special_samples<Real>(function);
  expect_within_bound(function, samples);
  const std::vector<Real> results = Evaluator<Real>(function.expression).run(samples);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Precise<Real> truth = true_value(function, samples.x[i], samples.y[i]);
    if (is_ordinary(flushed(samples.x[i])) && is_ordinary(truth) &&
        (function.pairing == Pairing::unary || is_ordinary(flushed(samples.y[i])))) {
      continue;
    }
    const Real wanted = std::isnan(truth) ? std::numeric_limits<Real>::quiet_NaN() : static_cast<Real>(truth);
    EXPECT_EQ(bits_of(results[i]), bits_of(flushed(wanted)))
        << describe_case(function, samples, i, results[i]);
  }
}

TEST_P(Maths, FollowsCForSpecialValues) {
  expect_special_values<float>(GetParam());
  expect_special_values<double>(GetParam());
}

template <class Real>
void expect_same_bits(const Function& function) {
  const Evaluator<Real> evaluator(function.expression);
  for (const Samples<Real>& samples :
       {strided_samples<Real>(function, 0, sample_count, stride), binade_samples<Real>(),
        landmark_samples<Real>(function), special_samples<Real>(function)}) {
    const std::vector<Real> wanted = evaluator.run(samples);
    for (const std::string& device : test::devices_under_test()) {
      if (device == "interp") continue;
      const std::vector<Real> results = evaluator.run(samples, {.device = device});
      for (std::size_t i = 0; i < results.size(); ++i) {
        ASSERT_EQ(bits_of(results[i]), bits_of(wanted[i]))
            << describe_case(function, samples, i, results[i]) << " on " << device;
      }
    }
  }
}

TEST_P(Maths, HasTheSameBitsOnEveryDevice) {
  expect_same_bits<float>(GetParam());
  expect_same_bits<double>(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Each, Maths, testing::ValuesIn(functions().begin(), functions().end()),
                         testing::PrintToStringParamName());

template <class Real>
class Accuracy : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Accuracy, Reals);

// Here the reduction cancels the most bits.
TYPED_TEST(Accuracy, HoldsAtMultiplesOfHalfPi) {
  Samples<TypeParam> samples;
  const auto add = [&](std::uint64_t n) {
    samples.add(static_cast<TypeParam>(n * std::numbers::pi_v<long double> / 2));
  };
  for (std::uint64_t n = 1; n < (is_f32<TypeParam> ? 100'000 : 10'000); ++n) add(n);
  for (std::uint64_t n = 0; n < 20'000; ++n) add(scramble(n) >> (14 + n % 36));
  for (const char* name : {"sin", "cos", "tan"}) expect_within_bound(function_named(name), samples);
}

/// Tries every value in the range, or 100,000 of them.
template <class Real>
void expect_at_most_one(std::string_view name, Real from, Real to) {
  const Bits<Real> step = is_f32<Real> ? 1 : (bits_of(to) - bits_of(from)) / 100'000 + 1;
  Samples<Real> samples;
  for (auto bits = bits_of(from); bits <= bits_of(to); bits += step) samples.add(from_bits<Real>(bits));
  EXPECT_EQ(std::ranges::max(Evaluator<Real>(function_named(name).expression).run(samples)), 1) << name;
}

// Just below 2^17, the reduced angle of sin and cos goes furthest past pi / 2.
TEST(Magnitude, NeverPassesOneInF32) {
  expect_at_most_one<float>("sin", 1.56F, 1.58F);
  expect_at_most_one<float>("sin", 125'000, 135'000);
  expect_at_most_one<float>("cos", 0x1p-12F, 0x1.2p-12F);
  expect_at_most_one<float>("cos", 125'000, 135'000);
  expect_at_most_one<float>("tanh", 8, 10.5F);
  expect_at_most_one<float>("erf", 3.5F, 4.5F);
}

TEST(Magnitude, NeverPassesOneInF64) {
  expect_at_most_one<double>("sin", 1.5707963, 1.57079635);
  expect_at_most_one<double>("cos", 0x1p-40, 0x1p-24);
  expect_at_most_one<double>("tanh", 17, 21);
  expect_at_most_one<double>("erf", 5.5, 6.5);
}

}  // namespace
}  // namespace bridle::maths
