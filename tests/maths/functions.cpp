#include "functions.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace bridle::maths {
namespace {

template <int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), double (*libm)(double),
          long double (*long_libm)(long double)>
Function unary(std::string_view expression, double bound, Landmarks landmarks) {
  return {expression.substr(0, expression.find('(')),
          expression,
          bound,
          [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t mode) { return exact(result, x, mode); },
          [](double x, double) { return libm(x); },
          [](long double x, long double) { return long_libm(x); },
          std::move(landmarks)};
}

std::vector<Function> make_functions() {
  // Quadrant edges, the start of the large-argument path, where that path moves on in its table, and the
  // float that is nearest to a multiple of pi / 2.
  const Landmarks angles = {
      {0.5235988, 0.7853982, 1.5707964, 3.1415927, 4.712389, 0x1p17, 0x1p49, 0x1p81, 0x1p113,
       16367173 * 0x1p72},
      {0.5235987755982989, 0.7853981633974483, 1.5707963267948966, 3.141592653589793, 4.71238898038469,
       0x1p40, 0x1p104, 0x1p296, 0x1p552, 0x1p808, 6381956970095103 * 0x1p797}};
  // Where n first changes, the clamps and cold branches, underflow and overflow.
  const Landmarks exponents = {
      {0.3465736, 1.0397208, 17.32868, 86, 87.33655, 87.68312, 88, 88.376264, 88.722839, 89.415986},
      {0.34657359027997264, 1.0397207708399179, 37.42994775023705, 40, 707, 708, 708.3964185322641,
       709.436139303104, 709.782712893384, 710.4758600739439, 745.1332191019411, 762.8084722062198}};
  const Landmarks binary_exponents = {{0.5, 126, 126.5, 127, 127.5, 128, 130.5},
                                      {0.5, 1022, 1022.5, 1023.5, 1024, 1074, 1075, 1100.5}};
  // Where the exponent is split off.
  const Landmarks splits = {
      {0.70710678, 1.4142135, 2, 0x1.6a09e6p126, 0x1.6a09e6p127},
      {0.7071067811865476, 1.4142135623730951, 2, 0x1.6a09e667f3bcdp1022, 0x1.6a09e667f3bcdp1023}};
  const Landmarks splits_less_one = {{0x1p-24, 0.29289323, 0.41421357, 0x1p24, 0x1p127},
                                     {0x1p-53, 0.2928932188134525, 0.41421356237309503, 0x1p53, 0x1p1023}};
  const Landmarks halves = {{0.5, 0.8414710, 0.5403023, 0.4161468},
                            {0.5, 0.8414709848078965, 0.5403023058681398}};
  // Where a square underflows, rounds 1 away or overflows.
  const Landmarks squares = {{0.35355338, 1.0606601, 0x1p12, 0x1p64},
                             {0.3535533905932738, 1.0606601717798212, 0x1p-537, 0x1p26, 0x1p512}};
  const Landmarks saturations = {{0.1732868, 8.66434, 9.010913, 10},
                                 {0.17328679513998632, 18.714973875118524, 20}};
  const Landmarks lengths = {{0x1p-63, 0x1p-50, 0x1p64}, {0x1p-537, 0x1p-511, 0x1p-480, 0x1p512}};
  const Landmarks quotients = {{0x1p-100, 0x1p-76, 0x1p24}, {0x1p-970, 3, 0x1p53, 0x1p971}};
  const Landmarks slopes = {{0x1p-63, 0x1p63}, {0x1p-511, 0x1p511}};
  const Landmarks powers = {{2, 126, 128, 0x1p23, 0x1p24}, {2, 1022, 1024, 1075, 0x1p52, 0x1p53}};
  return {
      unary<mpfr_sin, std::sin, std::sin>("sin(x)", 2, angles),
      unary<mpfr_cos, std::cos, std::cos>("cos(x)", 2, angles),
      unary<mpfr_tan, std::tan, std::tan>("tan(x)", 4, angles),
      unary<mpfr_asin, std::asin, std::asin>("asin(x)", 4, halves),
      unary<mpfr_acos, std::acos, std::acos>("acos(x)", 4, halves),
      unary<mpfr_atan, std::atan, std::atan>("atan(x)", 4,
                                             {{1.5574077, 0x1p126}, {1.5574077246549023, 0x1p1022}}),
      unary<mpfr_sinh, std::sinh, std::sinh>("sinh(x)", 4, exponents),
      unary<mpfr_cosh, std::cosh, std::cosh>("cosh(x)", 4, exponents),
      unary<mpfr_tanh, std::tanh, std::tanh>("tanh(x)", 4, saturations),
      unary<mpfr_asinh, std::asinh, std::asinh>("asinh(x)", 4, squares),
      unary<mpfr_acosh, std::acosh, std::acosh>("acosh(x)", 4, squares),
      unary<mpfr_atanh, std::atanh, std::atanh>("atanh(x)", 4,
                                                {{0.17157288, 0.5}, {0.1715728752538099, 0.5}}),
      unary<mpfr_exp, std::exp, std::exp>("exp(x)", 2, exponents),
      unary<mpfr_exp2, std::exp2, std::exp2>("exp2(x)", 2, binary_exponents),
      unary<mpfr_expm1, std::expm1, std::expm1>("expm1(x)", 4, exponents),
      unary<mpfr_log, std::log, std::log>("log(x)", 2, splits),
      unary<mpfr_log2, std::log2, std::log2>("log2(x)", 2, splits),
      unary<mpfr_log10, std::log10, std::log10>("log10(x)", 4, splits),
      unary<mpfr_log1p, std::log1p, std::log1p>("log1p(x)", 4, splits_less_one),
      unary<mpfr_erf, std::erf, std::erf>(
          "erf(x)", 4, {{0.26646, 3.8325069, 3.9192059, 4}, {0.26646, 5.921587195794507, 6}}),
      unary<mpfr_cbrt, std::cbrt, std::cbrt>("cbrt(x)", 4, {{2, 4, 8, 0x1p-100}, {2, 4, 8, 0x1p-970}}),
      {"atan2", "atan2(x, y)", 4, mpfr_atan2, std::atan2, std::atan2, slopes, Pairing::similar_sizes},
      {"hypot", "hypot(x, y)", 4, mpfr_hypot, std::hypot, std::hypot, lengths, Pairing::similar_sizes},
      {"fmod", "x % y", 0, mpfr_fmod, std::fmod, std::fmod, quotients, Pairing::similar_sizes},
      {"pow", "pow(x, y)", 4, mpfr_pow, std::pow, std::pow, powers, Pairing::finite_power},
  };
}

}  // namespace

std::span<const Function> functions() {
  static const std::vector<Function> table = make_functions();
  return table;
}

const Function& function_named(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  if (found == functions().end()) throw std::invalid_argument("no function is named " + std::string(name));
  return *found;
}

}  // namespace bridle::maths
