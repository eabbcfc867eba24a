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
using std::uint64_t;
using Table = std::vector<Operation>;
using Whole = __int128_t;  // Holds any integer.

template <class F>
constexpr F not_a_number = std::numeric_limits<F>::quiet_NaN();

/// A value as a kernel sees it: with no f32 subnormals, and one NaN.
template <class T>
T settled(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return not_a_number<T>;
    if (sizeof(T) == 4 && std::fpclassify(value) == FP_SUBNORMAL) return std::copysign(T{0}, value);
  }
  return value;
}

class Number {
 public:
  Number(double value, int precision) {
    mpfr_init2(value_, precision);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Number(const Number&) = delete;
  Number& operator=(const Number&) = delete;
  ~Number() { mpfr_clear(value_); }

  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

// An f32 is rounded to 24 bits with an exponent of any size, and then flushed. An f64 is rounded from so many
// bits that only a quotient or a root is not exact in them, and those cannot come so near to a tie.
template <class F, class Function, class... Floats>
F by_mpfr(Function function, Floats... operands) {
  Number result(0, sizeof(F) == 4 ? 24 : 4400);
  function(result.get(), Number(operands, 53).get()..., MPFR_RNDN);
  const double wide = mpfr_get_d(result.get(), MPFR_RNDN);
  return static_cast<F>(sizeof(F) == 4 && std::abs(wide) < 0x1p-126 ? std::copysign(0.0, wide) : wide);
}

/// The number rules for one type of float.
template <class F>
struct Rules {
  static F plus(F a, F b) { return by_mpfr<F>(mpfr_add, a, b); }
  static F minus(F a, F b) { return by_mpfr<F>(mpfr_sub, a, b); }
  static F times(F a, F b) { return by_mpfr<F>(mpfr_mul, a, b); }
  static F over(F a, F b) { return by_mpfr<F>(mpfr_div, a, b); }
  static F leftover(F a, F b) { return by_mpfr<F>(mpfr_fmod, a, b); }
  static F fused(F a, F b, F c) { return by_mpfr<F>(mpfr_fma, a, b, c); }

  static F smaller(F a, F b) {
    if (std::isnan(a) || std::isnan(b)) return not_a_number<F>;
    return a == b ? (std::signbit(a) ? a : b) : std::min(a, b);
  }

  static F larger(F a, F b) {
    if (std::isnan(a) || std::isnan(b)) return not_a_number<F>;
    return a == b ? (std::signbit(a) ? b : a) : std::max(a, b);
  }
};

template <class T, class F>
T saturated(F value) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value)) return 0;
  const auto whole = static_cast<Whole>(std::clamp<F>(value, -0x1p100, 0x1p100));
  return static_cast<T>(std::clamp<Whole>(whole, Limits::min(), Limits::max()));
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
  add(table, "i64({0})", [](T a) { return static_cast<int64_t>(a); });
  add(table, "u64({0})", [](T a) { return static_cast<uint64_t>(a); });
  add(table, "f64({0})", [](T a) { return static_cast<double>(a); });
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
  using U = std::make_unsigned_t<T>;
  constexpr int mask = 8 * sizeof(T) - 1;
  add(table, "{0} << {1}", [](T a, Count n) { return T(U(a) << (n & mask)); });
  add(table, "{0} >> {1}", [](T a, Count n) { return T(a >> (n & mask)); });
  add(table, "rotl({0}, {1})", [](T a, Count n) { return T(std::rotl(U(a), int(n & mask))); });
  add(table, "rotr({0}, {1})", [](T a, Count n) { return T(std::rotr(U(a), int(n & mask))); });
}

// Computed in 128 bits, where nothing overflows, and then wrapped.
template <class T>
void add_integers(Table& table) {
  using U = std::make_unsigned_t<T>;
  using F = std::conditional_t<sizeof(T) == 4, float, double>;
  add_choices<T>(table);
  add_orderings<T>(table);
  add_casts_of_whole<T>(table);
  add_shifts<T, int32_t>(table);
  add_shifts<T, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(table);
  add(table, "{0} + {1}", [](T a, T b) { return T(Whole{a} + b); });
  add(table, "{0} - {1}", [](T a, T b) { return T(Whole{a} - b); });
  add(table, "{0} * {1}", [](T a, T b) { return T(U(a) * U(b)); });
  add(table, "{0} / {1}", [](T a, T b) { return T(b == 0 ? 0 : Whole{a} / b); });
  add(table, "{0} % {1}", [](T a, T b) { return T(b == 0 ? a : Whole{a} % b); });
  add(table, "mod({0}, {1})", [](T a, T b) { return T(b == 0 ? a : (Whole{a} % b + b) % b); });
  add(table, "mul_hi({0}, {1})",
      [](T a, T b) { return T(__uint128_t(a) * __uint128_t(b) >> 8 * sizeof(T)); });
  add(table, "{0} & {1}", [](T a, T b) { return T(a & b); });
  add(table, "{0} | {1}", [](T a, T b) { return T(a | b); });
  add(table, "{0} ^ {1}", [](T a, T b) { return T(a ^ b); });
  add(table, "min({0}, {1})", [](T a, T b) { return std::min(a, b); });
  add(table, "max({0}, {1})", [](T a, T b) { return std::max(a, b); });
  add(table, "clamp({0}, {1}, {2})", [](T x, T low, T high) { return std::min(std::max(x, low), high); });
  add(table, "-{0}", [](T a) { return T(-Whole{a}); });
  add(table, "~{0}", [](T a) { return T(~a); });
  add(table, "abs({0})", [](T a) { return T(std::max(Whole{a}, -Whole{a})); });
  add(table, "sign({0})", [](T a) { return T(std::clamp<Whole>(a, -1, 1)); });
  add(table, "popcount({0})", [](T a) { return T(std::popcount(U(a))); });
  add(table, "leading_zeros({0})", [](T a) { return T(std::countl_zero(U(a))); });
  add(table, "trailing_zeros({0})", [](T a) { return T(std::countr_zero(U(a))); });
  add(table, "{0} * 0.1", [](T a) { return Rules<F>::times(static_cast<F>(a), F(0.1)); });
}

template <class F>
void add_floats(Table& table) {
  using R = Rules<F>;
  using U = std::conditional_t<sizeof(F) == 4, uint32_t, uint64_t>;
  add_choices<F>(table);
  add_orderings<F>(table);
  add(table, "{0} + {1}", R::plus);
  add(table, "{0} - {1}", R::minus);
  add(table, "{0} * {1}", R::times);
  add(table, "{0} / {1}", R::over);
  add(table, "{0} % {1}", R::leftover).has_loop = true;
  add(table, "fma({0}, {1}, {2})", R::fused);
  add(table, "{0} * {1} + {2}", [](F a, F b, F c) { return R::plus(R::times(a, b), c); });
  add(table, "{0} + {1} + {2}", [](F a, F b, F c) { return R::plus(R::plus(a, b), c); });
  add(table, "{0} * {1} * {2}", [](F a, F b, F c) { return R::times(R::times(a, b), c); });
  add(table, "min({0}, {1})", R::smaller);
  add(table, "max({0}, {1})", R::larger);
  add(table, "copysign({0}, {1})", [](F a, F b) { return std::copysign(a, b); });
  add(table, "-{0}", [](F a) { return -a; });
  add(table, "abs({0})", [](F a) { return std::abs(a); });
  add(table, "sqrt({0})", [](F a) { return by_mpfr<F>(mpfr_sqrt, a); });
  add(table, "floor({0})", [](F a) { return std::floor(a); });
  add(table, "ceil({0})", [](F a) { return std::ceil(a); });
  add(table, "trunc({0})", [](F a) { return std::trunc(a); });
  add(table, "round({0})", [](F a) { return by_mpfr<F>(mpfr_rint, a); });
  add(table, "is_nan({0})", [](F a) { return std::isnan(a); });
  add(table, "is_finite({0})", [](F a) { return std::isfinite(a); });
  add(table, "i32({0})", saturated<int32_t, F>);
  add(table, "int({0})", saturated<int32_t, F>);
  add(table, "u32({0})", saturated<uint32_t, F>);
  add(table, "i64({0})", saturated<int64_t, F>);
  add(table, "u64({0})", saturated<uint64_t, F>);
  add(table, "f32({0})", [](F a) { return by_mpfr<float>(mpfr_set, a); });
  add(table, "f64({0})", [](F a) { return double{a}; });
  add(table, "to_bits({0})", [](F a) { return std::bit_cast<U>(a); });
  add(table, "from_bits({0})", [](U a) { return std::bit_cast<F>(a); });
}

// Each follows the one formula that the manual gives it.
template <class F>
void add_formulas(Table& table) {
  using R = Rules<F>;
  add(table, "sign({0})", [](F a) { return a > 0 ? F{1} : a < 0 ? F{-1} : a; });
  add(table, "fract({0})",
      [](F a) { return R::smaller(R::minus(a, std::floor(a)), std::nextafter(F{1}, F{0})); });
  add(table, "step({0}, {1})", [](F edge, F x) { return x < edge ? F{0} : F{1}; });
  add(table, "clamp({0}, {1}, {2})", [](F x, F low, F high) { return R::smaller(R::larger(x, low), high); });
  add(table, "mix({0}, {1}, {2})", [](F a, F b, F t) { return R::fused(t, b, R::fused(-t, a, a)); });
  add(table, "smoothstep({0}, {1}, {2})", [](F low, F high, F x) {
    const F t = R::smaller(R::larger(R::over(R::minus(x, low), R::minus(high, low)), 0), 1);
    return R::times(R::times(t, t), R::fused(-2, t, 3));
  });
  add(table, "mod({0}, {1})", [](F a, F b) {
    const F rest = R::leftover(a, b);
    if (rest == 0) return std::copysign(F{0}, b);
    return (rest < 0) == (b < 0) ? rest : R::plus(rest, b);
  }).has_loop = true;
}

}  // namespace

const std::vector<Operation>& all_operations() {
  static const Table all = [] {
    Table table;
    add_bools(table);
    add_integers<int32_t>(table);
    add_integers<uint32_t>(table);
    add_integers<int64_t>(table);
    add_integers<uint64_t>(table);
    add_floats<float>(table);
    add_floats<double>(table);
    add_formulas<float>(table);
    add_formulas<double>(table);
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
