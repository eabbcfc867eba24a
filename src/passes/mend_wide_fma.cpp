// An f64 fma from f64 sums and products, by Boldo and Melquiond's method: the exact product and the addend
// are three floats, whose smaller two are summed to odd so that the last rounding is the only one that
// counts. The operands are first scaled to where none of that overflows or underflows.
#include "passes/mend_wide_fma.hpp"

#include <limits>

namespace bridle::passes {
namespace {

using ir::Term;
using ir::Type;

constexpr double infinity = std::numeric_limits<double>::infinity();

// Each factor is scaled by one of these. The first lifts even the least product clear of zero.
constexpr double lift = 0x1p550;
constexpr double drop = 0x1p-32;
// Half of the step between subnormals, lifted twice.
constexpr double lifted_half_step = 0x1p25;

// Dekker's product. Only the smaller factor is rounded to its upper half, which would overflow the largest.
Exact exact_product(Term larger, Term smaller) {
  const Term larger_high = (larger.bits() & larger.bits().pattern(~ir::Bits{0} << 27)).as(Type::f64);
  const Term larger_low = larger - larger_high;
  const Term spread = smaller * smaller.number(0x1p27 + 1);
  const Term smaller_high = spread - (spread - smaller);
  const Term smaller_low = smaller - smaller_high;
  const Term rounded = larger * smaller;
  return {rounded, larger_high * smaller_high - rounded + larger_low * smaller_high +
                       larger_high * smaller_low + larger_low * smaller_low};
}

// Scaling back to a subnormal rounds again. That goes wrong only at a tie, which what was lost then breaks.
Term scaled_back(Exact sum, Term scale) {
  const Term inverse = (scale.bits().pattern(2 * ir::pack(1.0)) - scale.bits()).as(Type::f64);
  const Term excess = sum.rounded - sum.rounded * inverse * inverse * scale * scale;
  const Term is_past_tie =
      excess.abs().equals(scale.number(lifted_half_step)) & (scale.number(0) < excess * sum.lost);
  return is_past_tie.pick(sum.rounded + excess, sum.rounded) * inverse * inverse;
}

}  // namespace

Exact exact_sum(Term a, Term b) {
  const Term sum = a + b;
  const Term b_in_sum = sum - a;
  return {sum, (a - (sum - b_in_sum)) + (b - b_in_sum)};
}

Term rounded_to_odd(Exact sum) {
  const Term bits = sum.rounded.bits();
  const Term overshot = (bits ^ sum.lost.bits()) >> bits.number(63);
  return (sum.lost.number(0) < sum.lost.abs()).pick((bits - overshot) | bits.number(1), bits).as(Type::f64);
}

Term wide_fma(Term a, Term b, Term c) {
  const Term plain_product = a * b;
  const Term is_huge = a.number(0x1p900) < plain_product.abs();
  const Term has_tiny_addend = c.abs() < c.number(0x1p-800);
  const Term is_tiny = (plain_product.abs() < a.number(0x1p-900)) & has_tiny_addend;
  const Term scale = is_tiny.pick(a.number(lift), is_huge.pick(a.number(drop), a.number(1)));
  // Beside a huge product, all that matters of a tiny addend is its sign, which scaling could lose.
  const Term addend = (is_huge & has_tiny_addend).pick(c, c * scale * scale);

  const Term a_is_smaller = a.abs() < b.abs();
  const Exact product = exact_product(a_is_smaller.pick(b, a) * scale, a_is_smaller.pick(a, b) * scale);
  const Exact head = exact_sum(product.rounded, addend);
  const Term tail = rounded_to_odd(exact_sum(head.lost, product.lost));
  const Term sum = head.rounded + tail;

  // Where the sum is zero, infinite or NaN, nothing needs fusing. But no finite product cancels an infinity.
  const Term endless = a.number(infinity);
  const Term is_addend = c.abs().equals(endless) & (a.abs() < endless) & (b.abs() < endless);
  const Term is_ordinary = (a.number(0) < sum.abs()) & (sum.abs() < endless);
  return is_ordinary.pick(scaled_back({sum, tail - (sum - head.rounded)}, scale),
                          is_addend.pick(c, plain_product + c));
}

}  // namespace bridle::passes
