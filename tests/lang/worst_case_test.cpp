#include "analysis/worst_case.hpp"
#include "base/saturating.hpp"
#include "lang/helpers.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace bridle::test {
namespace {

// The element and its output.
constexpr std::uint64_t base = 2;

// Every argument, which here is the param `n`, has this value.
analysis::WorstCase bound(const std::string& body, std::optional<std::int32_t> n = 10) {
  const FloatMode mode;
  const ir::Kernel kernel = lang::compile(Source("k", kernel_with(body)));
  const std::vector arguments(kernel.arguments.size(), n ? std::optional(ir::pack(*n)) : std::nullopt);
  return analysis::element_worst_case(kernel, arguments);
}

TEST(WorstCase, TakesTheDearerArm) {
  EXPECT_EQ(bound("if i > 0 { o[i] = i / n } else { o[i] = 1 }").ops, base + 2 + 5);
}

TEST(WorstCase, TakesEachLoopToItsLimit) {
  EXPECT_EQ(bound("for k in 2..n { o[i] += 1 }").ops, base + 1 + 8UL * 2);
  EXPECT_EQ(bound("for k in n..2 { o[i] += 1 }").ops, base + 1);
  EXPECT_EQ(bound("for k in 0..n limit 3 { o[i] += 1 }").ops, base + 1 + 3UL * 2);
  EXPECT_EQ(bound("for k in i - n..i + n + 1 { o[i] += 1 }").ops, base + 3 + 1 + 21UL * 2);
  EXPECT_EQ(bound("for k in 0..i { o[i] += 1 }").ops, base + 1 + 1024UL * 2);
  EXPECT_EQ(bound("while o[i] < i limit n { o[i] += 1 }").ops, base + 1 + 11 + 10UL * 2);
}

TEST(WorstCase, SeesStaticValuesThroughLetsHelpersAndChoices) {
  EXPECT_EQ(bound("let m = if n > 5 { max(n, 20) } else { 0 }\nloop limit m {}").ops, base + 3 + 1 + 20);
  EXPECT_EQ(bound("loop limit int(exp2(n)) {}").ops, base + 18 + 1 + 1024);
}

TEST(WorstCase, NeverWraps) {
  EXPECT_EQ(bound("for k in -n..n {}", INT32_MAX).ops, base + 2 + 2UL * INT32_MAX);
  EXPECT_EQ(bound(repeated("for k in 0..65536 { ", 4) + repeated("}", 4)).ops, saturated);
}

TEST(WorstCase, IsUnknownOnlyIfALimitIs) {
  EXPECT_EQ(bound("for k in 0..n {}", std::nullopt).ops, std::nullopt);
  EXPECT_EQ(bound("o[i] = n", std::nullopt).ops, base + 1);
}

TEST(WorstCase, ReportsANegativeLimit) {
  const auto negative = bound("loop limit n {}", -4).negative_limit;
  ASSERT_TRUE(negative);
  EXPECT_EQ(negative->limit, -4);
}

}  // namespace
}  // namespace bridle::test
