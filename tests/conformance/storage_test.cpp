// The types that exist only in memory, on every value that they can hold.
#include "conformance/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bridle::test {
namespace {

using Storage = Conformance;
BRIDLE_ON_EACH_DEVICE(Storage);

constexpr Bits half_infinity = 0x7C00;
constexpr Bits half_sign = 0x8000;

// For the bits of an f16 that has no sign. Infinity's give 2^16, where rounding would put the next value.
float half_value(Bits bits) {
  const int exponent = static_cast<int>(bits >> 10);
  return std::ldexp(static_cast<float>(bits % 1024 + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
}

Values every_value(DataType type) {
  std::vector<Bits> bits(std::size_t{1} << 8 * size_of(type));
  std::iota(bits.begin(), bits.end(), 0);
  return array_of(type, std::move(bits));
}

std::string copying(std::string_view from, std::string_view to) {
  return fmt::format("let a = input({})\nlet o = output({})\nfn element(i) {{ o[i] = a[i] }}", from, to);
}

TEST_P(Storage, EveryHalfReadsExactly) {
  const Values expected = tabulate(1 << 16, [](int bits) {
    const Bits size = bits % half_sign;
    if (size > half_infinity) return not_a_number;
    return std::copysign(size == half_infinity ? infinity : half_value(size),
                         size == Bits(bits) ? 1.0F : -1.0F);
  });
  EXPECT_EQ(result(copying("f16", "f32"), {.inputs = {{"a", every_value(DataType::f16)}}}), expected);
}

TEST_P(Storage, HalvesRoundToEvenAtEveryTie) {
  std::vector<float> values{not_a_number, -not_a_number};
  std::vector<Bits> expected{0x7E00, 0x7E00};
  const auto expect = [&](float value, Bits half) {
    values.insert(values.end(), {value, -value});
    expected.insert(expected.end(), {half, half | half_sign});
  };
  for (Bits half = 0; half < half_infinity; ++half) {
    const float tie = (half_value(half) + half_value(half + 1)) / 2;
    expect(half_value(half), half);
    expect(std::nextafter(tie, 0.0F), half);
    expect(tie, half + half % 2);
    expect(std::nextafter(tie, infinity), half + 1);
  }
  for (const float huge : {0x1p16F, 0x1p17F, 3e38F, infinity}) expect(huge, half_infinity);
  expect(0x1p-126F, 0);
  EXPECT_EQ(result(copying("f32", "f16"), {.inputs = {{"a", f32s(values)}}}),
            array_of(DataType::f16, expected));
}

TEST_P(Storage, NarrowIntegersExtendAndSaturate) {
  for (const DataType type : {DataType::i8, DataType::u8, DataType::i16, DataType::u16}) {
    const int count = 1 << 8 * size_of(type);
    const int least = name(type).starts_with('i') ? -count / 2 : 0;
    EXPECT_EQ(result(copying(name(type), "i32"), {.inputs = {{"a", every_value(type)}}}),
              tabulate(count, [&](int bits) { return bits < count + least ? bits : bits - count; }));

    const std::vector<int> wide{lowest, least - 1,         least,         -1,     0,
                                1,      least + count - 1, least + count, highest};
    std::vector<Bits> narrow(wide.size());
    std::ranges::transform(wide, narrow.begin(), [&](int value) {
      return std::clamp(value, least, least + count - 1) & (count - 1);
    });
    EXPECT_EQ(result(copying("i32", name(type)), {.inputs = {{"a", i32s(wide)}}}), array_of(type, narrow));
  }
}

}  // namespace
}  // namespace bridle::test
