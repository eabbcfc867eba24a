// Every function against MPFR, on the interpreter, and every other device against the interpreter.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <string>

#include "evaluator.hpp"
#include "oracle.hpp"

namespace bridle::maths {
namespace {

Runtime& runtime() {
  static Runtime shared;
  return shared;
}

std::uint32_t bits_of(float x) { return std::bit_cast<std::uint32_t>(x); }

std::string describe_case(const Function& function, const Samples& samples, std::size_t i, float result) {
  return fmt::format("{} is {} for x = {}, y = {}", function.expression, result, samples.x[i], samples.y[i]);
}

void expect_within_bound(const Function& function, const Samples& samples) {
  const std::vector<float> results = Evaluator(runtime(), function).run(samples);
  ASSERT_FALSE(results.empty());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double truth = true_value(function, samples.x[i], samples.y[i]);
    ASSERT_LE(ulp_error(results[i], truth), function.bound)
        << describe_case(function, samples, i, results[i]) << ", not " << fmt::format("{}", truth);
  }
}

class Maths : public testing::TestWithParam<Function> {};

TEST_P(Maths, KeepsItsBoundOverTheWholeRange) {
  expect_within_bound(GetParam(), strided_samples(GetParam(), 0, sample_count, 100'003));
}

// Most bit patterns are tiny or huge, and the polynomials' errors show in between.
TEST_P(Maths, KeepsItsBoundOnEverydayArguments) {
  Samples samples;
  for (std::uint32_t bits = bits_of(0x1p-5F); bits < bits_of(128); bits += 2503) {
    const std::uint64_t random = scramble(bits);
    const auto magnitude = std::bit_cast<float>(bits);
    samples.add(random % 2 == 0 ? magnitude : -magnitude, static_cast<float>(random >> 40) * 0x1p-20F - 8);
  }
  expect_within_bound(GetParam(), samples);
}

TEST_P(Maths, KeepsItsBoundAroundItsLandmarks) {
  expect_within_bound(GetParam(), landmark_samples(GetParam()));
}

// With a zero, an infinity or a NaN going in or coming out, no error is allowed at all.
TEST_P(Maths, FollowsCForSpecialValues) {
  const Function& function = GetParam();
  const Samples samples = special_samples(function);
  expect_within_bound(function, samples);
  const std::vector<float> results = Evaluator(runtime(), function).run(samples);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double truth = true_value(function, samples.x[i], samples.y[i]);
    const bool ordinary = std::isnormal(samples.x[i]) && std::isnormal(truth) &&
                          (function.pairing == Pairing::unary || std::isnormal(samples.y[i]));
    if (ordinary) continue;
    const std::uint32_t wanted = std::isnan(truth) ? 0x7FC00000 : bits_of(flushed(static_cast<float>(truth)));
    EXPECT_EQ(bits_of(results[i]), wanted) << describe_case(function, samples, i, results[i]);
  }
}

TEST_P(Maths, HasTheSameBitsOnEveryDevice) {
  static const std::vector<DeviceInfo> devices = runtime().devices();
  const Function& function = GetParam();
  const Evaluator evaluator(runtime(), function);
  for (const Samples& samples : {strided_samples(function, 0, sample_count, 100'003),
                                 landmark_samples(function), special_samples(function)}) {
    const std::vector<float> wanted = evaluator.run(samples);
    for (const DeviceInfo& device : devices) {
      if (!device.problem.empty()) continue;
      const std::vector<float> results = evaluator.run(samples, {.device = device.device});
      for (std::size_t i = 0; i < results.size(); ++i) {
        ASSERT_EQ(bits_of(results[i]), bits_of(wanted[i]))
            << describe_case(function, samples, i, results[i]) << " on " << device.device;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Maths, testing::ValuesIn(functions().begin(), functions().end()),
                         testing::PrintToStringParamName());

// Here the reduction cancels the most bits.
TEST(Trigonometry, KeepsItsBoundsAtMultiplesOfHalfPi) {
  Samples samples;
  for (int n = 1; n < 100'000; ++n) samples.add(static_cast<float>(n * std::numbers::pi / 2));
  for (const char* name : {"sin", "cos", "tan"}) expect_within_bound(function_named(name), samples);
}

void expect_at_most_one(std::string_view name, float from, float to) {
  Samples samples;
  for (std::uint32_t bits = bits_of(from); bits <= bits_of(to); ++bits)
    samples.add(std::bit_cast<float>(bits));
  const std::vector<float> results = Evaluator(runtime(), function_named(name)).run(samples);
  EXPECT_EQ(std::ranges::max(results), 1) << name;
}

// Just below 2^17, the reduced angle of sin and cos goes furthest past pi / 2.
TEST(Magnitude, NeverPassesOne) {
  expect_at_most_one("sin", 1.56F, 1.58F);
  expect_at_most_one("sin", 125'000, 135'000);
  expect_at_most_one("cos", 0x1p-12F, 0x1.2p-12F);
  expect_at_most_one("cos", 125'000, 135'000);
  expect_at_most_one("tanh", 8, 10.5F);
  expect_at_most_one("erf", 3.5F, 4.5F);
}

}  // namespace
}  // namespace bridle::maths
