#include "collect/keys.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

namespace bridle::collect {
namespace {

using ir::Bits;
using ir::Fold;
using ir::Type;

Bits key_of(Fold fold, Type type, Bits bits) {
  ir::Builder builder;
  const ir::Value key = to_key(builder, fold, builder.constant(type, bits));
  return builder.function().constant(key).value();
}

// `rising` runs from the type's least value to its largest.
template <class T>
void expect_order(Type type, const std::vector<T>& rising) {
  for (const Fold fold : {Fold::max, Fold::argmax, Fold::min, Fold::argmin}) {
    std::vector<Bits> values(rising.size());
    std::transform(rising.begin(), rising.end(), values.begin(), ir::pack<T>);
    if (fold == Fold::min || fold == Fold::argmin) std::ranges::reverse(values);
    if (is_float(type)) values.push_back(canonical_nan(type));

    EXPECT_EQ(key_of(fold, type, values[0]), 0) << name(type);
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Bits key = key_of(fold, type, values[k]);
      EXPECT_EQ(from_key(fold, type, key), values[k]) << name(type) << k;
      EXPECT_TRUE(k == 0 || key_of(fold, type, values[k - 1]) < key) << name(type) << k;
    }
  }
}

template <class T>
std::vector<T> floats() {
  using Limits = std::numeric_limits<T>;
  return {-Limits::infinity(), -Limits::max(), -1, -Limits::min(), -0.0, 0, Limits::min(), 1,
          Limits::infinity()};
}

TEST(Keys, RiseFromTheEmptyResultAndComeBack) {
  expect_order<bool>(Type::boolean, {false, true});
  expect_order<std::int32_t>(Type::i32, {INT32_MIN, -1, 0, 1, INT32_MAX});
  expect_order<std::int64_t>(Type::i64, {INT64_MIN, INT32_MIN, -1, 0, UINT32_MAX, INT64_MAX});
  expect_order<std::uint32_t>(Type::u32, {0, 1, INT32_MAX, 1U << 31, UINT32_MAX});
  expect_order<std::uint64_t>(Type::u64, {0, UINT32_MAX, INT64_MAX, 1ULL << 63, UINT64_MAX});
  expect_order(Type::f32, floats<float>());
  expect_order(Type::f64, floats<double>());
}

TEST(Keys, AreTheSameForEveryNan) {
  for (const Fold fold : {Fold::min, Fold::max})
    EXPECT_EQ(from_key(fold, Type::f32, key_of(fold, Type::f32, 0xFFA12345)), 0x7FC00000);
}

}  // namespace
}  // namespace bridle::collect
