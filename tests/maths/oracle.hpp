// Judges a result against the true value.
#pragma once

#include "functions.hpp"

namespace bridle::maths {

/// A subnormal becomes a zero of its sign, as it does on the way into a kernel.
float flushed(float x);

/// The true value by MPFR, rounded to a double, which is 2^29 times finer than an f32.
double true_value(const Function& function, float x, float y);

/// The distance from `result` to `truth`, in units of the spacing of the f32s around `truth`.
///
/// A zero result stands for any magnitude up to 2^-126 and an infinite one for any from 2^128, so where the
/// truth is within the bound of either threshold, a result on either side passes. The error is infinite for
/// a wrong sign, even of zero, for a subnormal result, and for a NaN on one side only.
double ulp_error(float result, double truth);

}  // namespace bridle::maths
