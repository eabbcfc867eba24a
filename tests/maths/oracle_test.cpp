// The judge itself must not be lenient.
#include "oracle.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace bridle::maths {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

TEST(UlpError, UsesTheSpacingAroundTheTruth) {
  EXPECT_EQ(ulp_error(1 + 0x1p-22F, 1), 2);
  EXPECT_EQ(ulp_error(1.0F, 1 - 0x1p-23), 2);
  EXPECT_EQ(ulp_error(-3.0F, -3 - 0x1p-23), 0.5);
}

TEST(UlpError, AllowsZeroOnlyNearTheFlushThreshold) {
  EXPECT_EQ(ulp_error(0.0F, 0x1p-130), 0);
  EXPECT_EQ(ulp_error(0.0F, 0x1p-126 + 0x3p-149), 3);
  EXPECT_EQ(ulp_error(0x1p-126F, 0x1p-126 - 0x3p-149), 3);
  EXPECT_EQ(ulp_error(0x1p-130F, 0x1p-130), infinity);
}

TEST(UlpError, AllowsInfinityOnlyNearOverflow) {
  EXPECT_EQ(ulp_error(infinity, 0x1p130), 0);
  EXPECT_EQ(ulp_error(infinity, 0x1p128 - 0x3p104), 3);
  EXPECT_EQ(ulp_error(std::numeric_limits<float>::max(), 0x1p128 + 0x2p104), 3);
  EXPECT_EQ(ulp_error(std::numeric_limits<float>::max(), infinity), infinity);
}

TEST(UlpError, RejectsWrongSignsAndNans) {
  EXPECT_EQ(ulp_error(0.0F, -0.0), infinity);
  EXPECT_EQ(ulp_error(NAN, 1), infinity);
  EXPECT_EQ(ulp_error(1.0F, NAN), infinity);
  EXPECT_EQ(ulp_error(NAN, NAN), 0);
}

TEST(UlpError, KeepsSubnormalsInF64) {
  EXPECT_EQ(ulp_error(1.0, 1 + 0x1p-54L), 0.25);
  EXPECT_EQ(ulp_error(0.0, 0x3p-1074L), 3);
  EXPECT_EQ(ulp_error(0x1p-1074, 0x3p-1075L), 0.5);
  EXPECT_EQ(ulp_error(double{infinity}, 0x1p1024L - 0x3p971L), 3);
}

}  // namespace
}  // namespace bridle::maths
