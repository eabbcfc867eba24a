#include "oracle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bridle::maths {

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }

double true_value(const Function& function, float x, float y) {
  MPFR_DECL_INIT(first, 24);
  MPFR_DECL_INIT(second, 24);
  MPFR_DECL_INIT(result, 53);
  mpfr_set_flt(first, flushed(x), MPFR_RNDN);
  mpfr_set_flt(second, flushed(y), MPFR_RNDN);
  function.exact(result, first, second, MPFR_RNDN);
  return mpfr_get_d(result, MPFR_RNDN);
}

double ulp_error(float result, double truth) {
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(result) || std::isnan(truth)) return std::isnan(result) && std::isnan(truth) ? 0 : wrong;
  if (std::signbit(result) != std::signbit(truth) || std::fpclassify(result) == FP_SUBNORMAL) return wrong;

  const double wanted = std::abs(truth);
  if (std::isinf(result) && wanted >= 0x1p128) return 0;
  double got = std::abs(result);
  if (result == 0) got = std::min(wanted, 0x1p-126);
  if (std::isinf(result)) got = 0x1p128;
  const int exponent = std::ilogb(std::clamp(wanted, 0x1p-126, 0x1p127));
  return std::ldexp(std::abs(got - wanted), 23 - exponent);
}

}  // namespace bridle::maths
