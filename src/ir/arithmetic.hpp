// The number rules, in software: what the interpreter, the prologue and constant folding all compute with.
// The thread must be in a FloatMode that keeps subnormals.
#pragma once

#include "ir/op.hpp"
#include "ir/type.hpp"

#include <cstddef>

namespace bridle::ir {

/// Computes `lanes` results. All three operand arrays must be readable, whatever the op takes.
using LaneLoop = void (*)(Bits* result, const Bits* a, const Bits* b, const Bits* c, std::size_t lanes);

/// For an op that `is_computed`, whose first operand has the type `operand`.
LaneLoop lane_loop(Op op, Type operand, Type result);

inline Bits compute(Op op, Type operand, Type result, Bits a, Bits b = 0, Bits c = 0) {
  Bits computed = 0;
  lane_loop(op, operand, result)(&computed, &a, &b, &c, 1);
  return computed;
}

/// A result computed in f64 is an f32 zero below this: rounded to 24 bits, it would be below 2^-126.
inline constexpr double f32_flush_threshold = 0x1p-126 * (1 - 0x1p-25);

}  // namespace bridle::ir
