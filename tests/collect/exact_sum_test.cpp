#include "collect/exact_sum.hpp"

#include <gtest/gtest.h>
#include <mpfr.h>

#include <cmath>
#include <limits>
#include <random>

namespace bridle::collect {
namespace {

using ir::Bits;
using ir::pack;

template <class T>
constexpr ir::Type type_of = sizeof(T) == 4 ? ir::Type::f32 : ir::Type::f64;

// The builder folds the digits of a constant. They are added as Combine::add_carrying says.
template <class T>
Bits sum_of(const std::vector<T>& values, int repeats = 1) {
  std::vector<std::uint64_t> words(exact_sum_words(type_of<T>));
  for (const T value : values) {
    ir::Builder builder;
    const Digits digits = to_digits(builder, builder.constant(type_of<T>, pack(value)));
    const auto folded = [&](ir::Value part) { return builder.function().constant(part).value(); };
    for (std::size_t k = 0; k < digits.amounts.size() * repeats; ++k) {
      const std::size_t part = k % digits.amounts.size();
      auto amount = static_cast<std::int64_t>(folded(digits.amounts[part]));
      for (std::size_t word = folded(digits.first_word) + part; amount != 0; word += 2) {
        const __int128_t sum = __int128_t{static_cast<std::int64_t>(words.at(word))} + amount;
        words[word] = static_cast<std::uint64_t>(sum);
        amount = sum > INT64_MAX ? 1 : sum < INT64_MIN ? -1 : 0;
      }
    }
  }
  return round_exact_sum(type_of<T>, words);
}

template <class T>
Bits by_mpfr(const std::vector<T>& values, int repeats = 1) {
  mpfr_t sum;
  mpfr_init2(sum, 2200);
  mpfr_set_zero(sum, 1);
  for (const T value : values) mpfr_add_d(sum, sum, value, MPFR_RNDN);
  mpfr_mul_si(sum, sum, repeats, MPFR_RNDN);
  const T rounded = sizeof(T) == 4 ? mpfr_get_flt(sum, MPFR_RNDN) : mpfr_get_d(sum, MPFR_RNDN);
  mpfr_clear(sum);
  return rounded == 0 || (sizeof(T) == 4 && std::fpclassify(rounded) == FP_SUBNORMAL) ? 0 : pack(rounded);
}

template <class T>
class ExactSum : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactSum, Floats);

TYPED_TEST(ExactSum, AgreesWithMpfrAtEverySize) {
  using Limits = std::numeric_limits<TypeParam>;
  std::mt19937_64 random(1);
  const int least = sizeof(TypeParam) == 4 ? Limits::min_exponent : Limits::min_exponent - Limits::digits;
  for (int exponent = least; exponent <= Limits::max_exponent; ++exponent) {
    std::vector<TypeParam> values(1 + random() % 6);
    for (TypeParam& value : values) {
      const int size = std::max(exponent - static_cast<int>(random() % (exponent % 2 == 0 ? 3 : 70)), least);
      value = std::ldexp(std::uniform_real_distribution<TypeParam>(0.5, 0.99)(random), size) *
              (random() % 2 == 0 ? 1 : -1);
    }
    ASSERT_EQ(sum_of(values), by_mpfr(values)) << exponent;
  }
}

TYPED_TEST(ExactSum, RoundsOnceWithTiesToEven) {
  using Limits = std::numeric_limits<TypeParam>;
  const TypeParam step = Limits::epsilon();
  const auto sum = [](const std::vector<TypeParam>& values) { return ir::unpack<TypeParam>(sum_of(values)); };
  EXPECT_EQ(sum({1, step / 2}), 1);
  EXPECT_EQ(sum({1, step / 2, Limits::min()}), 1 + step);
  EXPECT_EQ(sum({1 + step, step / 2}), 1 + 2 * step);
  EXPECT_EQ(sum({-1 - step, -step / 2, Limits::min()}), -1 - step);
  EXPECT_EQ(sum({2 - step, step / 2}), 2);
  EXPECT_EQ(sum({Limits::max(), Limits::max(), Limits::min(), -Limits::max(), -Limits::max()}),
            Limits::min());
  EXPECT_EQ(sum({-Limits::max(), -Limits::max()}), -Limits::infinity());
}

TYPED_TEST(ExactSum, CarriesBetweenWords) {
  using Limits = std::numeric_limits<TypeParam>;
  for (int exponent = 0; exponent < 32; ++exponent) {
    const TypeParam full = std::ldexp(2 - Limits::epsilon(), exponent);
    for (const std::vector<TypeParam>& values : {std::vector{full},
                                                 {-full, 1},
                                                 {Limits::max(), full, -Limits::max()},
                                                 {std::ldexp(full, Limits::max_exponent - 48)}}) {
      EXPECT_EQ(sum_of(values, 20'000), by_mpfr(values, 20'000)) << exponent;
    }
  }
}

TYPED_TEST(ExactSum, KnowsZerosInfinitiesAndNan) {
  using Limits = std::numeric_limits<TypeParam>;
  const TypeParam infinity = Limits::infinity();
  const Bits nan = canonical_nan(type_of<TypeParam>);
  EXPECT_EQ(sum_of<TypeParam>({}), 0);
  EXPECT_EQ(sum_of<TypeParam>({-0.0, -0.0}), 0);
  EXPECT_EQ(sum_of<TypeParam>({-3, 3}), 0);
  EXPECT_EQ(sum_of<TypeParam>({infinity, -Limits::max(), infinity}), pack(infinity));
  EXPECT_EQ(sum_of<TypeParam>({1, -infinity}), pack(-infinity));
  EXPECT_EQ(sum_of<TypeParam>({infinity, -infinity}), nan);
  EXPECT_EQ(sum_of<TypeParam>({infinity, -Limits::quiet_NaN()}), nan);
}

TEST(ExactSum, FlushesOnlyF32) {
  EXPECT_EQ(sum_of<float>({-0x1.8p-126F, 0x1p-126F}), 0);
  EXPECT_EQ(sum_of<double>({-0x1.8p-1022, 0x1p-1022}), pack(-0x1p-1023));
}

}  // namespace
}  // namespace bridle::collect
