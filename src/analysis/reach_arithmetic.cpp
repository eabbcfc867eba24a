// The number rules, for sets of numbers.
#include "analysis/reach_numbers.hpp"
#include "ir/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

namespace bridle::analysis {
namespace {

using ir::Bits;
using ir::Op;
using ir::Type;

// Past every type's range.
constexpr Whole far = Whole{1} << 65;
constexpr Piece negative{-far, -1};
constexpr Piece not_negative{0, far};
constexpr Piece positive{1, far};

Piece negated(Piece piece) { return {-piece.high, -piece.low}; }

// For a function that only rises or only falls with each operand, while the other stands still.
template <class Function>
Piece between_corners(Piece a, Piece b, const Function& function) {
  const auto [low, high] = std::minmax<Whole>(
      {function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

// Absent if a Whole may not hold it.
std::optional<Piece> product(Piece a, Piece b) {
  const auto bits = [](Piece piece) {
    return std::bit_width(static_cast<Bits>(std::max(-piece.low, piece.high)));
  };
  if (bits(a) + bits(b) > 125) return std::nullopt;
  return between_corners(a, b, [](Whole x, Whole y) { return x * y; });
}

// The highest bit that is set, and all those below it.
Bits smeared(Bits bits) { return bits == 0 ? 0 : ~Bits{0} >> std::countl_zero(bits); }
Bits varying_bits(Piece piece) { return smeared(static_cast<Bits>(piece.low ^ piece.high)); }

// Gathers the results for pairs of pieces. An empty piece adds nothing.
class Results {
 public:
  Results(Op op, Type operand, Type result) : op_(op), operand_(operand), result_(result) {}

  Numbers take() { return Numbers(std::move(pieces_)); }

  void of_integers(Piece a, Piece b) {
    const bool may_equal = !a.within(b).is_empty();
    const bool may_differ = a.count() > 1 || b.count() > 1 || !may_equal;
    switch (op_) {
      case Op::add: return add({a.low + b.low, a.high + b.high});
      case Op::sub: return add({a.low - b.high, a.high - b.low});
      case Op::mul: return multiply(a, b);
      case Op::div: return divide(a, b);
      case Op::rem: return take_remainder(a, b);
      case Op::neg: return add(negated(a));
      case Op::abs: add(negated(a.within(negative))); return add(a.within(not_negative));
      case Op::min: return add({std::min(a.low, b.low), std::min(a.high, b.high)});
      case Op::max: return add({std::max(a.low, b.low), std::max(a.high, b.high)});
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return combine_bits(a, b);
      case Op::bit_not: return add({~a.high, ~a.low});
      case Op::shl:
      case Op::shr: return shift(a, b);
      case Op::mul_hi: return take_high_half(a, b);
      case Op::popcount:
      case Op::leading_zeros:
      case Op::trailing_zeros: return add({0, width(operand_)});
      case Op::eq: return add_truth(may_differ, may_equal);
      case Op::ne: return add_truth(may_equal, may_differ);
      case Op::lt: return add_truth(a.high >= b.low, a.low < b.high);
      case Op::le: return add_truth(a.high > b.low, a.low <= b.high);
      case Op::convert:
        if (is_float(result_)) return compute_corners(a, a);
        return result_ == Type::boolean ? add_truth(a.low <= 0 && a.high >= 0, a.low != 0 || a.high != 0)
                                        : add(a);
      case Op::bitcast: return is_float(result_) ? add_anything() : add(a);
      default: return add_anything();
    }
  }

  // Between two floats of one sign, each of these ops only rises or only falls, and makes a NaN only at an
  // end.
  void of_floats(Piece a, Piece b) {
    constexpr std::array monotone{Op::add,   Op::sub, Op::mul,  Op::div,    Op::neg,  Op::abs,
                                  Op::min,   Op::max, Op::sqrt, Op::floor,  Op::ceil, Op::trunc,
                                  Op::round, Op::lt,  Op::le,   Op::convert};
    if (std::ranges::find(monotone, op_) == monotone.end()) return add_anything();
    const Whole nan = range_of(operand_).high;
    const std::array kinds{negative, Piece{0, nan - 1}, Piece{nan, nan}};
    for (const Piece kind : kinds) {
      for (const Piece other_kind : kinds) compute_corners(a.within(kind), b.within(other_kind));
    }
  }

 private:
  void add(Piece piece) { add_wrapped(pieces_, piece, range_of(result_)); }
  void add_anything() { add(range_of(result_)); }
  void add_truth(bool may_fail, bool may_hold) { add({may_fail ? 0 : 1, may_hold ? 1 : 0}); }

  void compute_corners(Piece a, Piece b) {
    if (a.is_empty() || b.is_empty()) return;
    const Piece found = between_corners(a, b, [&](Whole x, Whole y) {
      return number_of(result_, compute(op_, operand_, result_, bits_of(operand_, x), bits_of(operand_, y)));
    });
    const Whole nan = range_of(operand_).high;
    const bool makes_nan =
        is_float(result_) && found.high == range_of(result_).high && a.low != nan && b.low != nan;
    makes_nan ? add_anything() : add(found);
  }

  // A few multiples of a stride stay apart, as the planes of `a[plane * n + i]` do.
  void multiply(Piece a, Piece b) {
    const std::optional<Piece> whole = product(a, b);
    if (!whole) return add_anything();
    if (a.count() == 1) std::swap(a, b);
    if (b.count() > 1 || a.count() > Whole{Numbers::most_pieces}) return add(*whole);
    for (Whole factor = a.low; factor <= a.high; ++factor) add({factor * b.low, factor * b.low});
  }

  void take_high_half(Piece a, Piece b) {
    const std::optional<Piece> whole = product(a, b);
    whole ? add({whole->low >> width(operand_), whole->high >> width(operand_)}) : add_anything();
  }

  void divide(Piece a, Piece b) {
    if (b.low <= 0 && b.high >= 0) add({0, 0});
    for (const Piece divisor : {b.within(negative), b.within(positive)}) {
      if (!divisor.is_empty()) add(between_corners(a, divisor, [](Whole x, Whole y) { return x / y; }));
    }
  }

  // Of numbers that are not negative, by positive ones.
  static Pieces remainders(Piece a, Piece b) {
    if (a.is_empty() || b.is_empty()) return {};
    if (a.high < b.low) return {a};
    if (b.count() > 1) return {{0, std::min(a.high, b.high - 1)}};
    Pieces found;
    add_wrapped(found, a, {0, b.low - 1});
    return found;
  }

  void take_remainder(Piece a, Piece b) {
    if (b.low <= 0 && b.high >= 0) add(a);
    for (const Piece divisor : {negated(b.within(negative)), b.within(positive)}) {
      for (const Piece rest : remainders(a.within(not_negative), divisor)) add(rest);
      for (const Piece rest : remainders(negated(a.within(negative)), divisor)) add(negated(rest));
    }
  }

  void shift(Piece a, Piece b) {
    Pieces counts;
    add_wrapped(counts, b, {0, width(operand_) - 1});
    for (const Piece count : counts) {
      if (op_ == Op::shl) {
        multiply(a, {Whole{1} << count.low, Whole{1} << count.high});
      } else {
        add(between_corners(a, count, [](Whole x, Whole y) { return x >> y; }));
      }
    }
  }

  Pieces as_unsigned(Piece piece) const {
    Pieces patterns;
    add_wrapped(patterns, piece, {0, all_ones(operand_)});
    return patterns;
  }

  // The wider piece is cut where its highest bit changes, since a mask may send the halves far apart.
  void combine_bits(Piece a, Piece b) {
    for (const Piece left : as_unsigned(a)) {
      for (const Piece right : as_unsigned(b)) {
        const auto [narrow, wide] =
            left.count() < right.count() ? std::pair(left, right) : std::pair(right, left);
        const Whole middle = wide.high & ~Whole{varying_bits(wide) >> 1};
        combine_patterns({wide.low, middle - 1}, narrow);
        combine_patterns({middle, wide.high}, narrow);
      }
    }
  }

  // Above the `unknown` bits, the mask is fixed, and is all ones or all zeros where `a` varies. So there the
  // result follows `a`, mirrors it, or stands still.
  void combine_patterns(Piece a, Piece mask) {
    if (a.is_empty()) return;
    const Bits varying = varying_bits(a);
    const auto some = static_cast<Bits>(mask.low);
    const bool starts_with_one = (some & varying) > varying >> 1;
    const Whole unknown = varying_bits(mask) | smeared((starts_with_one ? ~some : some) & varying);
    const Piece ends = between_corners(a, {mask.low, mask.low}, [&](Whole x, Whole y) {
      return op_ == Op::bit_and ? x & y : op_ == Op::bit_or ? x | y : x ^ y;
    });
    const Whole most = op_ == Op::bit_and ? std::min(a.high, mask.high) : far;
    add(Piece{ends.low & ~unknown, ends.high | unknown}.within({0, most}));
  }

  Op op_;
  Type operand_;
  Type result_;
  Pieces pieces_;
};

}  // namespace

Numbers possible_results(Op op, Type operand, Type result, const Numbers& a, const Numbers& b) {
  Results results(op, operand, result);
  const auto pair = [&](Piece x, Piece y) {
    is_float(operand) ? results.of_floats(x, y) : results.of_integers(x, y);
  };
  for (const Piece x : a.pieces()) {
    if (info(op).operands == 1) {
      pair(x, x);
    } else {
      for (const Piece y : b.pieces()) pair(x, y);
    }
  }
  return results.take();
}

}  // namespace bridle::analysis
