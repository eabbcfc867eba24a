#include "conformance/operations.hpp"

#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

namespace bridle::test {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using Table = std::vector<Operation>;

constexpr float not_a_number = value_of<float>(0x7FC00000);

/// An f32 as a kernel sees it: with no subnormals, and one NaN.
float settled(float value) {
  if (std::isnan(value)) return not_a_number;
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

template <class T>
T settled(T value) {
  return value;
}

/// 24 bits with an exponent of any size, so that rounding comes before flushing.
class Rounded {
 public:
  explicit Rounded(float value = 0) {
    mpfr_init2(value_, 24);
    mpfr_set_flt(value_, value, MPFR_RNDN);
  }
  Rounded(const Rounded&) = delete;
  Rounded& operator=(const Rounded&) = delete;
  ~Rounded() { mpfr_clear(value_); }

  mpfr_ptr get() { return value_; }

  float flushed() const {
    const double wide = mpfr_get_d(value_, MPFR_RNDN);
    if (std::abs(wide) < 0x1p-126) return std::signbit(wide) ? -0.0F : 0.0F;
    return mpfr_get_flt(value_, MPFR_RNDN);
  }

 private:
  mpfr_t value_;
};

template <class Function, class... Floats>
float by_mpfr(Function function, Floats... operands) {
  Rounded result;
  function(result.get(), Rounded(operands).get()..., MPFR_RNDN);
  return result.flushed();
}

float plus(float a, float b) { return by_mpfr(mpfr_add, a, b); }
float minus(float a, float b) { return by_mpfr(mpfr_sub, a, b); }
float times(float a, float b) { return by_mpfr(mpfr_mul, a, b); }
float over(float a, float b) { return by_mpfr(mpfr_div, a, b); }
float leftover(float a, float b) { return by_mpfr(mpfr_fmod, a, b); }
float fused(float a, float b, float c) { return by_mpfr(mpfr_fma, a, b, c); }

float smaller(float a, float b) {
  if (std::isnan(a) || std::isnan(b)) return not_a_number;
  return a == b ? (std::signbit(a) ? a : b) : std::min(a, b);
}

float larger(float a, float b) {
  if (std::isnan(a) || std::isnan(b)) return not_a_number;
  return a == b ? (std::signbit(a) ? b : a) : std::max(a, b);
}

template <class T>
T saturated(float value) {
  using Limits = std::numeric_limits<T>;
  return std::isnan(value) ? 0 : static_cast<T>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

template <class Result, class... Takes>
Operation operation_of(std::string pattern, Result (*function)(Takes...)) {
  const auto apply = [function]<std::size_t... k>(const Operands& operands, std::index_sequence<k...>) {
    return bits_of(settled(function(settled(value_of<Takes>(operands[k]))...)));
  };
  return {std::move(pattern),
          {data_type_of<Takes>()...},
          data_type_of<Result>(),
          [apply](const Operands& operands) { return apply(operands, std::index_sequence_for<Takes...>()); }};
}

/// The types are those of `function`.
template <class Function>
Operation& add(Table& table, std::string pattern, Function function) {
  return table.emplace_back(operation_of(std::move(pattern), +function));
}

template <class T>
void add_choices(Table& table) {
  add(table, "{0} == {1}", [](T a, T b) { return a == b; });
  add(table, "{0} != {1}", [](T a, T b) { return a != b; });
  add(table, "select({0}, {1}, {2})", [](bool c, T a, T b) { return c ? a : b; });
  add(table, "if {0} {{ {1} }} else {{ {2} }}", [](bool c, T a, T b) { return c ? a : b; });
  add(table, "{0}", [](T a) { return a; });
}

template <class T>
void add_orderings(Table& table) {
  add(table, "{0} < {1}", [](T a, T b) { return a < b; });
  add(table, "{0} <= {1}", [](T a, T b) { return a <= b; });
  add(table, "{0} > {1}", [](T a, T b) { return a > b; });
  add(table, "{0} >= {1}", [](T a, T b) { return a >= b; });
  add(table, "!({0} < {1})", [](T a, T b) { return !(a < b); });
}

template <class T>
void add_casts_of_whole(Table& table) {
  add(table, "i32({0})", [](T a) { return static_cast<int32_t>(a); });
  add(table, "int({0})", [](T a) { return static_cast<int32_t>(a); });
  add(table, "u32({0})", [](T a) { return static_cast<uint32_t>(a); });
  add(table, "f32({0})", [](T a) { return static_cast<float>(a); });
  add(table, "float({0})", [](T a) { return static_cast<float>(a); });
}

void add_bools(Table& table) {
  add_choices<bool>(table);
  add_casts_of_whole<bool>(table);
  add(table, "!{0}", [](bool a) { return !a; });
  add(table, "{0} && {1}", [](bool a, bool b) { return a && b; });
  add(table, "{0} || {1}", [](bool a, bool b) { return a || b; });
  add(table, "{0} & {1}", [](bool a, bool b) { return a && b; });
  add(table, "{0} | {1}", [](bool a, bool b) { return a || b; });
  add(table, "{0} ^ {1}", [](bool a, bool b) { return a != b; });
}

template <class T, class Count>
void add_shifts(Table& table) {
  add(table, "{0} << {1}", [](T a, Count n) { return T(uint32_t(a) << (n & 31)); });
  add(table, "{0} >> {1}", [](T a, Count n) { return T(a >> (n & 31)); });
  add(table, "rotl({0}, {1})", [](T a, Count n) { return T(std::rotl(uint32_t(a), int(n & 31))); });
  add(table, "rotr({0}, {1})", [](T a, Count n) { return T(std::rotr(uint32_t(a), int(n & 31))); });
}

// Computed in 64 bits, where nothing overflows, and then wrapped.
template <class T>
void add_integers(Table& table) {
  add_choices<T>(table);
  add_orderings<T>(table);
  add_casts_of_whole<T>(table);
  add_shifts<T, int32_t>(table);
  add_shifts<T, uint32_t>(table);
  add(table, "{0} + {1}", [](T a, T b) { return T(int64_t{a} + b); });
  add(table, "{0} - {1}", [](T a, T b) { return T(int64_t{a} - b); });
  add(table, "{0} * {1}", [](T a, T b) { return T(uint32_t(a) * uint32_t(b)); });
  add(table, "{0} / {1}", [](T a, T b) { return T(b == 0 ? 0 : int64_t{a} / b); });
  add(table, "{0} % {1}", [](T a, T b) { return T(b == 0 ? a : int64_t{a} % b); });
  add(table, "mod({0}, {1})", [](T a, T b) { return T(b == 0 ? a : (int64_t{a} % b + b) % b); });
  add(table, "mul_hi({0}, {1})",
      [](T a, T b) { return T(std::uint64_t(int64_t{a}) * std::uint64_t(int64_t{b}) >> 32); });
  add(table, "{0} & {1}", [](T a, T b) { return T(a & b); });
  add(table, "{0} | {1}", [](T a, T b) { return T(a | b); });
  add(table, "{0} ^ {1}", [](T a, T b) { return T(a ^ b); });
  add(table, "min({0}, {1})", [](T a, T b) { return std::min(a, b); });
  add(table, "max({0}, {1})", [](T a, T b) { return std::max(a, b); });
  add(table, "clamp({0}, {1}, {2})", [](T x, T low, T high) { return std::min(std::max(x, low), high); });
  add(table, "-{0}", [](T a) { return T(-int64_t{a}); });
  add(table, "~{0}", [](T a) { return T(~a); });
  add(table, "abs({0})", [](T a) { return T(std::abs(int64_t{a})); });
  add(table, "sign({0})", [](T a) { return T(std::clamp<int64_t>(a, -1, 1)); });
  add(table, "popcount({0})", [](T a) { return T(std::popcount(uint32_t(a))); });
  add(table, "leading_zeros({0})", [](T a) { return T(std::countl_zero(uint32_t(a))); });
  add(table, "trailing_zeros({0})", [](T a) { return T(std::countr_zero(uint32_t(a))); });
  add(table, "{0} * 0.1", [](T a) { return times(static_cast<float>(a), 0.1F); });
}

void add_floats(Table& table) {
  add_choices<float>(table);
  add_orderings<float>(table);
  add(table, "{0} + {1}", plus);
  add(table, "{0} - {1}", minus);
  add(table, "{0} * {1}", times);
  add(table, "{0} / {1}", over);
  add(table, "{0} % {1}", leftover).has_loop = true;
  add(table, "fma({0}, {1}, {2})", fused);
  add(table, "{0} * {1} + {2}", [](float a, float b, float c) { return plus(times(a, b), c); });
  add(table, "{0} + {1} + {2}", [](float a, float b, float c) { return plus(plus(a, b), c); });
  add(table, "{0} * {1} * {2}", [](float a, float b, float c) { return times(times(a, b), c); });
  add(table, "min({0}, {1})", smaller);
  add(table, "max({0}, {1})", larger);
  add(table, "copysign({0}, {1})", [](float a, float b) { return std::copysign(a, b); });
  add(table, "-{0}", [](float a) { return -a; });
  add(table, "abs({0})", [](float a) { return std::abs(a); });
  add(table, "sqrt({0})", [](float a) { return by_mpfr(mpfr_sqrt, a); });
  add(table, "floor({0})", [](float a) { return std::floor(a); });
  add(table, "ceil({0})", [](float a) { return std::ceil(a); });
  add(table, "trunc({0})", [](float a) { return std::trunc(a); });
  add(table, "round({0})", [](float a) { return by_mpfr(mpfr_rint, a); });
  add(table, "is_nan({0})", [](float a) { return std::isnan(a); });
  add(table, "is_finite({0})", [](float a) { return std::isfinite(a); });
  add(table, "i32({0})", saturated<int32_t>);
  add(table, "int({0})", saturated<int32_t>);
  add(table, "u32({0})", saturated<uint32_t>);
  add(table, "f32({0})", [](float a) { return a; });
  add(table, "to_bits({0})", [](float a) { return std::bit_cast<uint32_t>(a); });
  add(table, "from_bits({0})", [](uint32_t a) { return std::bit_cast<float>(a); });
}

// Each follows the one formula that the manual gives it.
void add_formulas(Table& table) {
  add(table, "sign({0})", [](float a) { return a > 0 ? 1.0F : a < 0 ? -1.0F : a; });
  add(table, "fract({0})", [](float a) { return smaller(minus(a, std::floor(a)), 0x1.fffffep-1F); });
  add(table, "step({0}, {1})", [](float edge, float x) { return x < edge ? 0.0F : 1.0F; });
  add(table, "clamp({0}, {1}, {2})",
      [](float x, float low, float high) { return smaller(larger(x, low), high); });
  add(table, "mix({0}, {1}, {2})", [](float a, float b, float t) { return fused(t, b, fused(-t, a, a)); });
  add(table, "smoothstep({0}, {1}, {2})", [](float low, float high, float x) {
    const float t = smaller(larger(over(minus(x, low), minus(high, low)), 0), 1);
    return times(times(t, t), fused(-2, t, 3));
  });
  add(table, "mod({0}, {1})", [](float a, float b) {
    const float rest = leftover(a, b);
    if (rest == 0) return std::copysign(0.0F, b);
    return (rest < 0) == (b < 0) ? rest : plus(rest, b);
  }).has_loop = true;
}

}  // namespace

const std::vector<Operation>& all_operations() {
  static const Table all = [] {
    Table table;
    add_bools(table);
    add_integers<int32_t>(table);
    add_integers<uint32_t>(table);
    add_floats(table);
    add_formulas(table);
    return table;
  }();
  return all;
}

const Operation& float_operation(std::string_view pattern) {
  for (const Operation& operation : all_operations()) {
    if (operation.pattern == pattern && operation.takes[0] == DataType::f32) return operation;
  }
  throw std::logic_error("there is no operation " + std::string(pattern));
}

}  // namespace bridle::test
