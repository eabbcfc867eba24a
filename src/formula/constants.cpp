#include "formula/constants.hpp"

#include <algorithm>
#include <cmath>

namespace bridle::formula {
namespace {

using enum Operator;

template <class T>
std::optional<Constant> compare(Operator op, T a, T b) {
  if (op == equal || op == not_equal) return (a == b) == (op == equal);
  return op == less ? a < b : op == less_equal ? a <= b : op == greater ? a > b : a >= b;
}

class IntegerFolder {
 public:
  explicit IntegerFolder(Span span) : span_(span) {}

  Integer apply(Operator op, Integer a, Integer b) const {
    if ((op == shift_left || op == shift_right) && b < 0)
      throw Mistake{span_, "this shift count is negative"};
    Integer result = 0;
    switch (op) {
      case negate: return product(a, -1);
      case invert: return ~a;
      case add: require_fit(__builtin_add_overflow(a, b, &result)); return result;
      case subtract: require_fit(__builtin_sub_overflow(a, b, &result)); return result;
      case multiply: return product(a, b);
      case floor_divide: return b == -1 ? product(a, -1) : a / b - (remainder(a, b) != a % b ? 1 : 0);
      case modulo: return remainder(a, b);
      case power: return raised(a, b);
      case shift_left: return a == 0 ? 0 : product(a, raised(2, b));
      case shift_right: return a >> std::min<Integer>(b, 127);
      case bit_and: return a & b;
      case bit_or: return a | b;
      default: return a ^ b;
    }
  }

 private:
  void require_fit(bool overflowed) const {
    if (overflowed)
      throw Mistake{span_, "this integer is past 128 bits", "make one operand a float, as in `10.0 ** 100`"};
  }

  Integer product(Integer a, Integer b) const {
    Integer result = 0;
    require_fit(__builtin_mul_overflow(a, b, &result));
    return result;
  }

  static Integer remainder(Integer a, Integer b) {
    const Integer rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }

  Integer raised(Integer base, Integer exponent) const {
    Integer result = 1;
    for (; exponent > 0; exponent >>= 1) {
      if ((exponent & 1) != 0) result = product(result, base);
      if (exponent > 1) base = product(base, base);
    }
    return result;
  }

  Span span_;
};

// Those that one rounding gives, so that `10 ** -5` is `1e-5`. The rest are left to the kernel's `pow`.
std::optional<Constant> simple_power(double base, double exponent) {
  constexpr double most_factors = 64;
  if (exponent == 0.5 && base > 0) return std::sqrt(base);
  if (exponent != std::floor(exponent) || std::abs(exponent) > most_factors) return std::nullopt;
  double product = 1;
  for (auto factors = static_cast<int>(std::abs(exponent)); factors > 0; --factors) {
    const double next = product * base;
    if (!std::isnormal(next) || std::fma(product, base, -next) != 0) return std::nullopt;
    product = next;
  }
  return exponent < 0 ? 1 / product : product;
}

// Only exact and correctly rounded operations, so that the platform's maths library cannot show.
std::optional<Constant> fold_reals(Operator op, double a, double b) {
  if (op == floor_divide || op == modulo) {
    const double rest = std::fmod(a, b);
    const bool borrows = rest != 0 && (rest < 0) != (b < 0);
    if (op == modulo) return borrows ? rest + b : std::copysign(rest, b);
    const double quotient = std::round((a - rest) / b) - (borrows ? 1 : 0);
    return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
  }
  switch (op) {
    case negate: return -a;
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case power: return simple_power(a, b);
    default: return std::nullopt;
  }
}

}  // namespace

double real_of(const Constant& constant) {
  return std::visit([](auto value) { return static_cast<double>(value); }, constant);
}

std::optional<Integer> integer_of(const Constant& constant) {
  if (std::holds_alternative<double>(constant)) return std::nullopt;
  return std::holds_alternative<bool>(constant) ? std::get<bool>(constant) : std::get<Integer>(constant);
}

std::optional<Constant> fold(Operator op, const Constant& a, const Constant& b, Span span) {
  const std::optional<Integer> x = integer_of(a);
  const std::optional<Integer> y = integer_of(b);
  if (is_comparison(op)) return x && y ? compare(op, *x, *y) : compare(op, real_of(a), real_of(b));
  if ((op == divide || op == floor_divide || op == modulo) && real_of(b) == 0)
    throw Mistake{span, "this divides a constant by zero"};
  if (!x || !y || op == divide || (op == power && *y < 0)) return fold_reals(op, real_of(a), real_of(b));

  const Integer result = IntegerFolder(span).apply(op, *x, *y);
  const bool is_logic = op == invert || op == bit_and || op == bit_or || op == bit_xor;
  if (is_logic && std::holds_alternative<bool>(a) && std::holds_alternative<bool>(b))
    return (result & 1) != 0;
  return result;
}

}  // namespace bridle::formula
