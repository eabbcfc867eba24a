// The bits of every built-in are part of rules version 1, so none may move unnoticed.
#include "fingerprint.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "samples.hpp"
#include "support/devices.hpp"

namespace bridle::maths {
namespace {

constexpr std::uint32_t pinned_stride = 200'003;

TEST(Fingerprint, IsTheSumThatItSaysOnEveryDevice) {
  std::uint64_t wanted = 0;
  for (std::uint64_t number = 0; number < sample_count; number += pinned_stride) {
    const float x = from_bits<float>(number);
    wanted += scramble(scramble(number) ^ bits_of(std::isnan(x) ? NAN : std::trunc(x / 3)));
  }
  const Subject subject = {"trunc", DataType::f32, "trunc(x / 3.0)", true};
  for (const std::string& device : test::devices_under_test()) {
    EXPECT_EQ(fingerprint(test::shared_runtime(), subject, pinned_stride, device), wanted) << device;
  }
}

std::uint64_t sum_of_fingerprints(DataType type) {
  std::uint64_t sum = 0;
  for (const Subject& subject : maths_subjects()) {
    if (subject.type == type) sum += fingerprint(test::shared_runtime(), subject, pinned_stride, "interp");
  }
  return sum;
}

// These record the bits; the other tests judge them. `maths_sweep hash`, run before and after a change, shows
// which function moved.
TEST(Fingerprint, OfTheMathsFunctionsHasNotMoved) {
  EXPECT_EQ(sum_of_fingerprints(DataType::f32), 0x2c426fceecbf24f7);
  EXPECT_EQ(sum_of_fingerprints(DataType::f64), 0x7eea5676aa07ea2b);
}

}  // namespace
}  // namespace bridle::maths
