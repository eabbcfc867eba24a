// The least and the greatest number that a value may be: a coarser and cheaper form of Numbers.
#pragma once

#include "analysis/reach_numbers.hpp"

#include <array>
#include <optional>

namespace bridle::analysis {

/// As it starts, it holds nothing.
struct Hull {
  Piece numbers{1, 0};  ///< Never a NaN.
  bool may_be_nan = false;

  static Hull of_type(ir::Type type);
  static Hull of_bits(ir::Type type, ir::Bits bits);

  bool is_empty() const { return numbers.is_empty() && !may_be_nan; }
  /// Whether it holds numbers, and only ones of the piece.
  bool is_inside(Piece piece) const {
    return !may_be_nan && !numbers.is_empty() && piece.low <= numbers.low && numbers.high <= piece.high;
  }
  bool holds(Whole number) const { return numbers.low <= number && number <= numbers.high; }
  bool is_never_negative() const { return is_inside({0, numbers.high}); }
  std::optional<Whole> only_number() const {
    return is_inside({numbers.low, numbers.low}) ? std::optional(numbers.low) : std::nullopt;
  }

  Hull operator|(const Hull& other) const;
};

/// The places of a float's two zeros among its numbers.
inline constexpr Whole minus_zero = -1;
inline constexpr Whole plus_zero = 0;

/// Where `value` stands among the numbers of a float type.
Whole rank_of(ir::Type type, double value);

/// What ir::compute may give, for any op but `select`. The thread must be in a default FloatMode.
Hull possible_results(ir::Op op, ir::Type operand, ir::Type result, const std::array<Hull, 3>& given);

}  // namespace bridle::analysis
