// f64 arithmetic that loses nothing, for a device that has no fused multiply-add.
#pragma once

#include "ir/formula.hpp"

namespace bridle::passes {

/// The true value is the sum of the two.
struct Exact {
  ir::Term rounded;
  ir::Term lost;
};

Exact exact_sum(ir::Term a, ir::Term b);

/// The neighbour whose last bit is set, unless nothing was lost. Rounding that again, to at least two bits
/// fewer, is the same as rounding once.
ir::Term rounded_to_odd(Exact sum);

/// Correctly rounded for all operands.
ir::Term wide_fma(ir::Term a, ir::Term b, ir::Term c);

}  // namespace bridle::passes
