#include "ir/arithmetic.hpp"

#include "base/failure.hpp"

#include <array>
#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

namespace bridle::ir {
namespace {

// Rounding twice is harmless for + - * / and sqrt, since 53 bits are more than twice 24 and two.
float narrow(double wide) {
  return static_cast<float>(std::abs(wide) < f32_flush_threshold ? std::copysign(0.0, wide) : wide);
}

template <std::floating_point T>
T rounded(double wide) {
  if constexpr (std::same_as<T, float>) {
    return narrow(wide);
  } else {
    return wide;
  }
}

// The product is exact in f64. The sum is rounded to odd, which makes the second rounding harmless.
float fused(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double c_in_sum = sum - product;
  const double lost = (product - (sum - c_in_sum)) + (c - c_in_sum);
  Bits bits = pack(sum);
  if (std::abs(lost) > 0) bits = (bits - (std::signbit(lost) == std::signbit(sum) ? 0 : 1)) | 1;
  return narrow(unpack<double>(bits));
}

double fused(double a, double b, double c) { return std::fma(a, b, c); }

template <std::floating_point T>
T minimum(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::numeric_limits<T>::quiet_NaN();
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

template <Op op, std::floating_point T>
T arithmetic(T a, T b, T c) {
  const double wide = a;
  if constexpr (op == Op::add) return rounded<T>(wide + b);
  if constexpr (op == Op::sub) return rounded<T>(wide - b);
  if constexpr (op == Op::mul) return rounded<T>(wide * b);
  if constexpr (op == Op::div) return rounded<T>(wide / b);
  if constexpr (op == Op::neg) return -a;
  if constexpr (op == Op::abs) return std::abs(a);
  if constexpr (op == Op::min) return minimum(a, b);
  if constexpr (op == Op::max) return -minimum(-a, -b);
  if constexpr (op == Op::sqrt) return std::sqrt(a);
  if constexpr (op == Op::fma) return fused(a, b, c);
  if constexpr (op == Op::floor) return std::floor(a);
  if constexpr (op == Op::ceil) return std::ceil(a);
  if constexpr (op == Op::trunc) return std::trunc(a);
  if constexpr (op == Op::round) return std::rint(a);
}

template <Op op, std::integral T>
T arithmetic(T a, T b, T /*c*/) {
  using Unsigned = std::make_unsigned_t<T>;
  using Double = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  constexpr unsigned bits = sizeof(T) * 8;
  const auto x = static_cast<Unsigned>(a);
  const auto y = static_cast<Unsigned>(b);
  [[maybe_unused]] const bool by_minus_one = std::cmp_equal(b, -1);
  if constexpr (op == Op::add) return static_cast<T>(x + y);
  if constexpr (op == Op::sub) return static_cast<T>(x - y);
  if constexpr (op == Op::mul) return static_cast<T>(x * y);
  if constexpr (op == Op::div) return b == 0 ? 0 : by_minus_one ? static_cast<T>(-x) : a / b;
  if constexpr (op == Op::rem) return b == 0 ? a : by_minus_one ? 0 : a % b;
  if constexpr (op == Op::neg) return static_cast<T>(-x);
  if constexpr (op == Op::abs) return static_cast<T>(std::cmp_less(a, 0) ? -x : x);
  if constexpr (op == Op::min) return a < b ? a : b;
  if constexpr (op == Op::max) return a < b ? b : a;
  if constexpr (op == Op::bit_and) return a & b;
  if constexpr (op == Op::bit_or) return a | b;
  if constexpr (op == Op::bit_xor) return a ^ b;
  if constexpr (op == Op::bit_not) return ~a;
  if constexpr (op == Op::shl) return static_cast<T>(x << (y % bits));
  if constexpr (op == Op::shr) return a >> (y % bits);
  if constexpr (op == Op::mul_hi) return static_cast<T>((static_cast<Double>(a) * b) >> bits);
  if constexpr (op == Op::popcount) return std::popcount(x);
  if constexpr (op == Op::leading_zeros) return std::countl_zero(x);
  if constexpr (op == Op::trailing_zeros) return std::countr_zero(x);
}

template <Op op>
bool logic(bool a, bool b) {
  if constexpr (op == Op::bit_and) return a && b;
  if constexpr (op == Op::bit_or) return a || b;
  if constexpr (op == Op::bit_xor) return a != b;
  if constexpr (op == Op::bit_not) return !a;
}

template <class To, class From>
To converted(From value) {
  if constexpr (std::same_as<To, bool>) {
    return value != From{};
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
  } else if constexpr (std::floating_point<To> && std::floating_point<From>) {
    return rounded<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <Op op, class T>
Bits one_lane(Bits a, Bits b, Bits c) {
  [[maybe_unused]] const T x = unpack<T>(a);
  [[maybe_unused]] const T y = unpack<T>(b);
  if constexpr (info(op).kind == Kind::arithmetic && std::same_as<T, bool>) return pack(logic<op>(x, y));
  if constexpr (info(op).kind == Kind::arithmetic && !std::same_as<T, bool>) {
    return pack(arithmetic<op>(x, y, unpack<T>(c)));
  }
  if constexpr (op == Op::eq) return pack(x == y);
  if constexpr (op == Op::ne) return pack(x != y);
  if constexpr (op == Op::lt) return pack(x < y);
  if constexpr (op == Op::le) return pack(x <= y);
  if constexpr (op == Op::select) return a != 0 ? b : c;
  if constexpr (op == Op::bitcast) return a;
  if constexpr (op == Op::to_bits)
    return std::isnan(x) ? canonical_nan(sizeof(T) == 4 ? Type::f32 : Type::f64) : a;
  if constexpr (op == Op::to_half)
    return std::isnan(x) ? 0x7E00 : std::bit_cast<std::uint16_t>(static_cast<_Float16>(x));
  if constexpr (op == Op::from_half)
    return pack(static_cast<float>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(a))));
  if constexpr (op == Op::from_bits) return sizeof(T) == 4 && (a & 0x7F800000) == 0 ? a & 0x80000000 : a;
}

template <auto lane>
void all_lanes(Bits* result, const Bits* a, const Bits* b, const Bits* c, std::size_t lanes) {
  for (std::size_t k = 0; k < lanes; ++k) result[k] = lane(a[k], b[k], c[k]);
}

template <class Visit>
LaneLoop with_type(Type type, Visit visit) {
  switch (type) {
    case Type::boolean: return visit(bool{});
    case Type::i32: return visit(std::int32_t{});
    case Type::u32: return visit(std::uint32_t{});
    case Type::i64: return visit(std::int64_t{});
    case Type::u64: return visit(std::uint64_t{});
    case Type::f32: return visit(float{});
    case Type::f64: return visit(double{});
  }
  return nullptr;
}

template <class T>
constexpr Type type_of() {
  if (std::same_as<T, bool>) return Type::boolean;
  if (std::floating_point<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  if (std::is_signed_v<T>) return sizeof(T) == 4 ? Type::i32 : Type::i64;
  return sizeof(T) == 4 ? Type::u32 : Type::u64;
}

template <class To, class From>
Bits convert_lane(Bits a, Bits /*b*/, Bits /*c*/) {
  return pack(converted<To>(unpack<From>(a)));
}

template <Op op>
LaneLoop lane_loop_of(Type operand, Type result) {
  return with_type(operand, [&]<class T>(T) -> LaneLoop {
    if constexpr (op == Op::convert) {
      return with_type(result, []<class To>(To) -> LaneLoop { return all_lanes<convert_lane<To, T>>; });
    } else if constexpr (is_computed(op) && is_taken(info(op).takes, type_of<T>())) {
      return all_lanes<one_lane<op, T>>;
    } else {
      return nullptr;
    }
  });
}

template <std::size_t... ops>
constexpr auto choosers(std::index_sequence<ops...> /*all*/) {
  return std::array{lane_loop_of<static_cast<Op>(ops)>...};
}

}  // namespace

LaneLoop lane_loop(Op op, Type operand, Type result) {
  static constexpr auto by_op = choosers(std::make_index_sequence<std::size(op_table)>());
  const LaneLoop loop = by_op[static_cast<std::size_t>(op)](operand, result);
  ensure(loop != nullptr, "an op was given a type that it does not take");
  return loop;
}

}  // namespace bridle::ir
