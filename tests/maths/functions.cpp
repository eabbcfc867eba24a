#include "functions.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace bridle::maths {
namespace {

template <int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), double (*libm)(double)>
Function unary(std::string_view expression, double bound, std::vector<float> landmarks) {
  return {expression.substr(0, expression.find('(')),
          expression,
          bound,
          [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t mode) { return exact(result, x, mode); },
          [](double x, double) { return libm(x); },
          std::move(landmarks)};
}

std::vector<Function> make_functions() {
  // Quadrant edges, the start of the large-argument path, where that path moves to the next word of its
  // table, and the f32 that is nearest to a multiple of pi / 2.
  const std::vector<float> angles = {0.5235988F, 0.7853982F, 1.5707964F, 3.1415927F, 4.712389F,
                                     0x1p17F,    0x1p49F,    0x1p81F,    0x1p113F,   16367173 * 0x1p72F};
  // Where n first changes, the clamps and cold branches, underflow and overflow.
  const std::vector<float> exponents = {0.3465736F, 1.0397208F, 17.32868F,  86,         87.33655F,
                                        87.68312F,  88,         88.376264F, 88.722839F, 89.415986F};
  // Where the exponent is split off.
  const std::vector<float> splits = {0.70710678F, 1.4142135F, 2, 0x1.6a09e6p126F, 0x1.6a09e6p127F};
  return {
      unary<mpfr_sin, std::sin>("sin(x)", 2, angles),
      unary<mpfr_cos, std::cos>("cos(x)", 2, angles),
      unary<mpfr_tan, std::tan>("tan(x)", 4, angles),
      unary<mpfr_asin, std::asin>("asin(x)", 4, {0.5F, 0.8414710F}),
      unary<mpfr_acos, std::acos>("acos(x)", 4, {0.5403023F, 0.4161468F}),
      unary<mpfr_atan, std::atan>("atan(x)", 4, {1.5574077F, 0x1p126F}),
      unary<mpfr_sinh, std::sinh>("sinh(x)", 4, exponents),
      unary<mpfr_cosh, std::cosh>("cosh(x)", 4, exponents),
      unary<mpfr_tanh, std::tanh>("tanh(x)", 4, {0.1732868F, 8.66434F, 9.010913F, 10}),
      unary<mpfr_asinh, std::asinh>("asinh(x)", 4, {0.35355338F, 0x1p12F, 0x1p64F}),
      unary<mpfr_acosh, std::acosh>("acosh(x)", 4, {1.0606601F, 0x1p12F, 0x1p64F}),
      unary<mpfr_atanh, std::atanh>("atanh(x)", 4, {0.17157288F, 0.5F}),
      unary<mpfr_exp, std::exp>("exp(x)", 2, exponents),
      unary<mpfr_exp2, std::exp2>("exp2(x)", 2, {0.5F, 126, 126.5F, 127, 127.5F, 128, 130.5F}),
      unary<mpfr_expm1, std::expm1>("expm1(x)", 4, exponents),
      unary<mpfr_log, std::log>("log(x)", 2, splits),
      unary<mpfr_log2, std::log2>("log2(x)", 2, splits),
      unary<mpfr_log10, std::log10>("log10(x)", 4, splits),
      unary<mpfr_log1p, std::log1p>("log1p(x)", 4, {0x1p-24F, 0.29289323F, 0.41421357F, 0x1p24F, 0x1p127F}),
      unary<mpfr_erf, std::erf>("erf(x)", 4, {0.26646F, 3.8325069F, 3.9192059F, 4}),
      unary<mpfr_cbrt, std::cbrt>("cbrt(x)", 4, {2, 4, 8, 0x1p-100F}),
      {"atan2", "atan2(x, y)", 4, mpfr_atan2, std::atan2, {0x1p-63F, 0x1p63F}, Pairing::similar_sizes},
      {"hypot",
       "hypot(x, y)",
       4,
       mpfr_hypot,
       std::hypot,
       {0x1p-63F, 0x1p-50F, 0x1p64F},
       Pairing::similar_sizes},
      {"fmod", "x % y", 0, mpfr_fmod, std::fmod, {0x1p-100F, 0x1p-76F, 0x1p24F}, Pairing::similar_sizes},
      {"pow", "pow(x, y)", 4, mpfr_pow, std::pow, {2, 126, 128, 0x1p23F, 0x1p24F}, Pairing::finite_power},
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
