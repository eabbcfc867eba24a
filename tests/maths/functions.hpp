// The maths functions under test, and what is promised of each.
#pragma once

#include <mpfr.h>

#include <cstdint>
#include <ostream>
#include <span>
#include <string_view>
#include <vector>

namespace bridle::maths {

/// Where a function's arguments interact most, so where half of its samples go.
enum class Pairing : std::uint8_t { unary, similar_sizes, finite_power };

/// Magnitudes at which the algorithm changes course or the result is hardest to get right.
struct Landmarks {
  std::vector<double> f32;
  std::vector<double> f64;
};

/// The references of a function of one argument ignore the second.
struct Function {
  std::string_view name;
  std::string_view expression;  ///< In Bridle, of `x` and `y`.
  double bound;                 ///< In ULP.
  int (*exact)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
  double (*libm)(double x, double y);
  long double (*long_libm)(long double x, long double y);
  Landmarks landmarks;
  Pairing pairing = Pairing::unary;
};

std::span<const Function> functions();

/// Throws std::invalid_argument if there is none.
const Function& function_named(std::string_view name);

inline std::ostream& operator<<(std::ostream& out, const Function& function) { return out << function.name; }

}  // namespace bridle::maths
