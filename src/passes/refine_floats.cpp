// An estimate's residual is exact, or nearly, in an fma. That gives a correction with a small relative error.
// If the estimate rounds to the same float with a little more of it and a little less, so does the true
// value.
#include "passes/refine_floats.hpp"

namespace bridle::passes {
namespace {

using ir::Op;
using ir::Term;

// The correction's relative error is below this: 16 ULP of a root's reciprocal, half that again for the
// root's own estimate, and some roundings.
constexpr double doubt = 0x1p-18;
// From here up, neither a residual nor a correction is flushed: each is zero, or 2^-48 of its source or more.
constexpr double least = 0x1p-76;

// `excess` is the residual, negated. Each sum has the form that keeps the sign of an estimate that is zero.
// An infinity or a NaN among the operands makes the two bounds NaNs, which differ.
Refined corrected(ir::Builder& builder, Term estimate, Term excess, Term inverse, double share) {
  const Term step = excess.apply(Op::fma, inverse, excess.number(0));
  const Term less = step.apply(Op::fma, step.number(-share * (1 - doubt)), estimate);
  const Term more = step.apply(Op::fma, step.number(-share * (1 + doubt)), estimate);
  return {less,
          {builder, builder.emit(Op::eq, ir::Type::boolean, {less.value(), more.value()}, ir::estimated)}};
}

bool is_one(Term term) { return term.constant() == ir::pack(1.0F); }

}  // namespace

Refined refined_quotient(ir::Builder& builder, Term dividend, Term divisor) {
  const Term inverse = divisor.number(1).estimate(Op::div, divisor);
  const Term estimate = is_one(dividend) ? inverse : dividend * inverse;
  const Refined quotient =
      corrected(builder, estimate, estimate.apply(Op::fma, divisor, -dividend), inverse, 1);
  // This also fails where the reciprocal is flushed.
  const Term small = dividend.number(least);
  const Term is_in_range = (small < dividend.abs()) & (small < quotient.value.abs());
  return {quotient.value, quotient.is_sure & (is_in_range | (dividend.abs() < dividend.number(0x1p-126)))};
}

Refined refined_root(ir::Builder& builder, Term square) {
  const Term inverse = square.number(1).estimate(Op::div, square.estimate(Op::sqrt));
  const Term estimate = square * inverse;
  const Refined root = corrected(builder, estimate, estimate.apply(Op::fma, estimate, -square), inverse, 0.5);
  return {root.value, root.is_sure & (square.number(least) < square)};
}

}  // namespace bridle::passes
