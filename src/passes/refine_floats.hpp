// Correctly rounded f32 quotients and roots from a device's own, which must be within 8 ULP for operands from
// 2^-126 to 2^126. Its fma must be fused.
#pragma once

#include "ir/formula.hpp"

namespace bridle::passes {

/// The value is right if `is_sure`. That fails for about one ordinary operand in 10^5, and for those that are
/// infinite, NaN, very far from 1, or zero but for a dividend.
struct Refined {
  ir::Term value;
  ir::Term is_sure;
};

Refined refined_quotient(ir::Builder& builder, ir::Term dividend, ir::Term divisor);
Refined refined_root(ir::Builder& builder, ir::Term square);

}  // namespace bridle::passes
