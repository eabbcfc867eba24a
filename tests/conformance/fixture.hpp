// The conformance suite runs on every device under test. Its expected values never come from Bridle: they are
// worked out from the manual, or computed by plain C++ and MPFR.
#pragma once

#include "support/devices.hpp"
#include "support/job.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace bridle::test {

inline constexpr std::int32_t lowest = std::numeric_limits<std::int32_t>::min();
inline constexpr std::int32_t highest = std::numeric_limits<std::int32_t>::max();
inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = value_of<float>(0x7FC00000);

Values i32s(const std::vector<std::int32_t>& values);
Values u32s(const std::vector<std::uint32_t>& values);
Values f32s(const std::vector<float>& values);
Values f32_bits(std::vector<Bits> bits);
Values bools(std::vector<Bits> bytes);

/// The array of `value(0)` to `value(count - 1)`.
template <class Function>
Values tabulate(int count, Function value) {
  Values values =
      array_of(data_type_of<decltype(value(0))>(), std::vector<Bits>(static_cast<std::size_t>(count)));
  for (int k = 0; k < count; ++k) values.bits[static_cast<std::size_t>(k)] = bits_of(value(k));
  return values;
}

/// An expression, and its value in each element.
struct Row {
  std::string expression;
  Values expected;
};

class Conformance : public testing::TestWithParam<std::string> {
 protected:
  static const std::string& device() { return GetParam(); }

  /// A mistake in the source fails the test.
  static Kernel compile(const std::string& source);

  static Outcome run(const Kernel& kernel, const Job& job) { return run_job(kernel, job, device()); }
  static Outcome run(const std::string& source, const Job& job) { return run(compile(source), job); }

  /// The output `o` of a run that must succeed.
  static Values result(const Kernel& kernel, const Job& job);
  static Values result(const std::string& source, const Job& job) { return result(compile(source), job); }

  /// Checks all rows with one kernel, since native compiles are what takes time. The kernel's index is `i`,
  /// and it declares the job's inputs; `top_level` is whatever else it needs.
  static void expect_rows(const std::vector<Row>& rows, Job job = {}, const std::string& top_level = "");
};

/// Whether the run failed so, with at least these facts.
testing::AssertionResult failed_with(const Outcome& outcome, Status status, const Error::Facts& facts = {});

testing::AssertionResult succeeded(const Outcome& outcome);

std::string test_name_of(const testing::TestParamInfo<std::string>& device);

}  // namespace bridle::test

/// Runs the TEST_Ps of a Conformance fixture on each device under test.
#define BRIDLE_ON_EACH_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(ways_under_test()), test_name_of)
