// A small set of intervals, which holds every number that a value may be, and perhaps others.
#pragma once

#include "ir/op.hpp"
#include "ir/type.hpp"

#include <cstddef>
#include <vector>

namespace bridle::analysis {

/// An integer's true value, 0 or 1 for a bool, or a float's rank: +0 has 0, -0 has -1, and NaN follows +inf.
using ir::Whole;

/// Both ends are in it. It is empty if they are out of order.
struct Piece {
  Whole low = 0;
  Whole high = 0;

  Whole count() const { return high - low + 1; }
  bool is_empty() const { return low > high; }
  Piece within(Piece other) const {
    return {low > other.low ? low : other.low, high < other.high ? high : other.high};
  }
};
using Pieces = std::vector<Piece>;

Piece range_of(ir::Type type);
Whole number_of(ir::Type type, ir::Bits bits);
ir::Bits bits_of(ir::Type type, Whole number);

/// Drops the empty ones, sorts, and joins those that touch.
void tidy(Pieces& pieces);

/// Adds what the piece's numbers are modulo `range.count()`, as numbers of the range.
void add_wrapped(Pieces& to, Piece piece, Piece range);

/// An empty set belongs to a value that no element computes.
class Numbers {
 public:
  static constexpr std::size_t most_pieces = 8;

  Numbers() = default;
  /// Past `most_pieces`, the narrowest gaps are filled.
  explicit Numbers(Pieces pieces);
  explicit Numbers(Piece piece) : Numbers(Pieces{piece}) {}

  const Pieces& pieces() const { return pieces_; }
  bool is_empty() const { return pieces_.empty(); }
  bool holds(Whole number) const;
  /// Of a set that is not empty.
  Piece hull() const { return {pieces_.front().low, pieces_.back().high}; }

  Numbers operator|(const Numbers& other) const;
  Numbers operator&(const Numbers& other) const;

 private:
  Pieces pieces_;
};

/// What ir::compute may give, for any op but `select`. One with a single operand is given it twice, and `fma`
/// its first two. The thread must be in a default FloatMode.
Numbers possible_results(ir::Op op, ir::Type operand, ir::Type result, const Numbers& a, const Numbers& b);

}  // namespace bridle::analysis
