// An estimate's residual is exact, or nearly, in an fma. That gives a correction with a small relative error.
// If the estimate rounds to the same float with a little more of it and a little less, so does the true
// value.
#include "passes/refine_floats.hpp"

namespace bridle::passes {
namespace {

using ir::Op;
using ir::Term;

// The correction's relative error is below this: 8 ULP of a division, 4 of a root's estimate, and a rounding.
constexpr double doubt = 0x1p-19;
// From here up, neither a residual nor a correction is flushed: each is zero, or 2^-48 of its source or more.
constexpr double least = 0x1p-76;
constexpr double largest_divisor = 0x1p126;

// An infinity or a NaN anywhere makes the two bounds differ, or their difference a NaN.
Refined corrected(Term estimate, Term step, double share) {
  const Term less = step.apply(Op::fma, step.number(share * (1 - doubt)), estimate);
  const Term more = step.apply(Op::fma, step.number(share * (1 + doubt)), estimate);
  return {less, (more - less).equals(less.number(0))};
}

}  // namespace

Refined refined_quotient(Term dividend, Term divisor) {
  const Term estimate = dividend / divisor;
  const Refined quotient = corrected(estimate, (-estimate).apply(Op::fma, divisor, dividend) / divisor, 1);
  const Term small = dividend.number(least);
  const Term is_in_range =
      (small < dividend.abs()) & (small < estimate.abs()) & (divisor.abs() < divisor.number(largest_divisor));
  return {quotient.value, quotient.is_sure & is_in_range};
}

Refined refined_root(Term square) {
  const Term estimate = square.apply(Op::sqrt);
  const Refined root = corrected(estimate, (-estimate).apply(Op::fma, estimate, square) / estimate, 0.5);
  return {root.value, root.is_sure & (square.number(least) < square)};
}

}  // namespace bridle::passes
