#include "analysis/hull.hpp"

#include "ir/arithmetic.hpp"

#include <algorithm>

namespace bridle::analysis {
namespace {

using ir::Op;
using ir::Type;

Whole nan_of(Type type) { return range_of(type).high; }

Numbers as_numbers(Type type, const Hull& interval) {
  Pieces pieces{interval.numbers};
  if (interval.may_be_nan) pieces.push_back({nan_of(type), nan_of(type)});
  return Numbers(std::move(pieces));
}

Hull hull_of(Type type, const Numbers& numbers) {
  const Piece ordered = Hull::of_type(type).numbers;
  Hull hull{.may_be_nan = is_float(type) && numbers.holds(nan_of(type))};
  for (const Piece piece : numbers.pieces()) hull = hull | Hull{piece.within(ordered)};
  return hull;
}

bool has_infinity(Type type, const Hull& interval) {
  const Piece all = Hull::of_type(type).numbers;
  return interval.holds(all.low) || interval.holds(all.high);
}

// Before it is rounded, the result is linear in each operand. That says nothing of the sign of a zero.
Hull fused_results(Type type, const std::array<Hull, 3>& given) {
  const auto is_unbounded = [&](const Hull& each) {
    return each.numbers.is_empty() || has_infinity(type, each);
  };
  if (std::ranges::any_of(given, is_unbounded)) return Hull::of_type(type);
  Hull results{.may_be_nan = std::ranges::any_of(given, &Hull::may_be_nan)};
  for (unsigned corner = 0; corner < 8; ++corner) {
    const auto end = [&](unsigned k) {
      return bits_of(type, (corner >> k & 1) != 0 ? given[k].numbers.high : given[k].numbers.low);
    };
    results = results | Hull::of_bits(type, compute(Op::fma, type, type, end(0), end(1), end(2)));
  }
  const bool has_zero = results.holds(minus_zero) || results.holds(plus_zero);
  return has_zero ? results | Hull{{minus_zero, plus_zero}} : results;
}

Hull equalities(Op op, const Hull& a, const Hull& b) {
  const Piece shared = Piece{a.numbers.low - 1, a.numbers.high + 1}.within(b.numbers);
  if (!shared.is_empty()) return Hull::of_type(Type::boolean);
  return Hull::of_bits(Type::boolean, op == Op::ne ? 1 : 0);
}

}  // namespace

Hull Hull::of_type(Type type) {
  const Piece all = range_of(type);
  return is_float(type) ? Hull{{all.low, all.high - 1}, true} : Hull{all};
}

Hull Hull::of_bits(Type type, ir::Bits bits) {
  const Whole number = number_of(type, bits);
  return is_float(type) && number == nan_of(type) ? Hull{.may_be_nan = true} : Hull{{number, number}};
}

Hull Hull::operator|(const Hull& other) const {
  const Piece hull{std::min(numbers.low, other.numbers.low), std::max(numbers.high, other.numbers.high)};
  return {numbers.is_empty()         ? other.numbers
          : other.numbers.is_empty() ? numbers
                                     : hull,
          may_be_nan || other.may_be_nan};
}

Whole rank_of(Type type, double value) {
  return number_of(type, compute(Op::convert, Type::f64, type, ir::pack(value)));
}

Hull possible_results(Op op, Type operand, Type result, const std::array<Hull, 3>& given) {
  if (op == Op::fma) return fused_results(operand, given);
  if (is_float(operand) && (op == Op::eq || op == Op::ne)) return equalities(op, given[0], given[1]);
  return hull_of(result, possible_results(op, operand, result, as_numbers(operand, given[0]),
                                          as_numbers(operand, given[1])));
}

}  // namespace bridle::analysis
