#include "oracle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bridle::maths {

template <class Real>
Real flushed(Real x) {
  return is_f32<Real> && std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(Real{0}, x) : x;
}

template <class Real>
Precise<Real> true_value(const Function& function, Real x, Real y) {
  MPFR_DECL_INIT(first, std::numeric_limits<Real>::digits);
  MPFR_DECL_INIT(second, std::numeric_limits<Real>::digits);
  MPFR_DECL_INIT(result, std::numeric_limits<Precise<Real>>::digits);
  mpfr_set_d(first, flushed(x), MPFR_RNDN);
  mpfr_set_d(second, flushed(y), MPFR_RNDN);
  function.exact(result, first, second, MPFR_RNDN);
  return static_cast<Precise<Real>>(mpfr_get_ld(result, MPFR_RNDN));
}

template <class Real>
double ulp_error(Real result, Precise<Real> truth) {
  using Limits = std::numeric_limits<Real>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(result) || std::isnan(truth)) return std::isnan(result) && std::isnan(truth) ? 0 : wrong;
  if (std::signbit(result) != std::signbit(truth) || flushed(result) != result) return wrong;

  constexpr Precise<Real> smallest = Limits::min();
  constexpr Precise<Real> overflow = 4 / smallest;
  const Precise<Real> wanted = std::abs(truth);
  if (std::isinf(result) && wanted >= overflow) return 0;
  Precise<Real> got = std::isinf(result) ? overflow : std::abs(result);
  if (is_f32<Real> && result == 0) got = std::min(wanted, smallest);
  const int exponent = std::ilogb(std::clamp(wanted, smallest, overflow / 2));
  return static_cast<double>(std::ldexp(std::abs(got - wanted), Limits::digits - 1 - exponent));
}

template float flushed(float);
template double flushed(double);
template double true_value(const Function&, float, float);
template long double true_value(const Function&, double, double);
template double ulp_error(float, double);
template double ulp_error(double, long double);

}  // namespace bridle::maths
