// Judges a result against the true value.
#pragma once

#include "format.hpp"
#include "functions.hpp"

namespace bridle::maths {

/// An f32 subnormal becomes a zero of its sign, as it does on the way into a kernel.
template <class Real>
Real flushed(Real x);

/// The true value by MPFR.
template <class Real>
Precise<Real> true_value(const Function& function, Real x, Real y);

/// The distance from `result` to `truth`, in units of the spacing of the floats around `truth`.
///
/// An infinite result stands for any magnitude past the largest binade, and an f32 zero for any up to 2^-126,
/// so where the truth is within the bound of either threshold, a result on either side passes. The error is
/// infinite for a wrong sign, even of zero, for an f32 subnormal, and for a NaN on one side only.
template <class Real>
double ulp_error(Real result, Precise<Real> truth);

}  // namespace bridle::maths
