#include "formula/functions.hpp"

#include <algorithm>

namespace bridle::formula {
namespace {

using enum Function::Typing;

constexpr Function table[] = {
    {"where", 3, same, "select({0}, {1}, {2})"},
    {"copy", 1, same, "{0}"},
    {"ones_like", 1, same, ""},
    {"sqrt", 1, floating, "sqrt({0})"},
    {"sin", 1, floating, "sin({0})"},
    {"cos", 1, floating, "cos({0})"},
    {"tan", 1, floating, "tan({0})"},
    {"arcsin", 1, floating, "asin({0})"},
    {"arccos", 1, floating, "acos({0})"},
    {"arctan", 1, floating, "atan({0})"},
    {"arctan2", 2, floating, "atan2({0}, {1})"},
    {"sinh", 1, floating, "sinh({0})"},
    {"cosh", 1, floating, "cosh({0})"},
    {"tanh", 1, floating, "tanh({0})"},
    {"arcsinh", 1, floating, "asinh({0})"},
    {"arccosh", 1, floating, "acosh({0})"},
    {"arctanh", 1, floating, "atanh({0})"},
    {"log", 1, floating, "log({0})"},
    {"log1p", 1, floating, "log1p({0})"},
    {"log2", 1, floating, "log2({0})"},
    {"log10", 1, floating, "log10({0})"},
    {"exp", 1, floating, "exp({0})"},
    {"expm1", 1, floating, "expm1({0})"},
    {"abs", 1, floating, "abs({0})"},
    {"ceil", 1, floating, "ceil({0})"},
    {"floor", 1, floating, "floor({0})"},
    {"fmod", 2, floating, "{0} % {1}"},
    {"trunc", 1, wide, "trunc({0})"},
    {"round", 1, integer_or_wide, "round({0})", false, "{0}"},
    {"sign", 1, integer_or_wide, "sign({0}) + 0.0", false, "sign({0})"},  // That of -0 is +0.
    {"hypot", 2, wide, "hypot({0}, {1})"},
    {"copysign", 2, wide, "copysign({0}, {1})"},
    {"maximum", 2, wide, "max({0}, {1})"},
    {"minimum", 2, wide, "min({0}, {1})"},
    {"nextafter", 2, wide,
     "select({0} == {1}, {1}, select({0} < {1} || {0} > {1}, select({0} == 0.0, copysign(5e-324, {1}), "
     "from_bits(select(({0} < {1}) == ({0} > 0.0), to_bits({0}) + 1, to_bits({0}) - 1))), NAN))"},
    {"real", 1, wide, "{0}"},
    {"imag", 1, wide, "0.0"},
    {"conj", 1, wide, "{0}"},
    {"isnan", 1, floating, "is_nan({0})", true},
    {"isfinite", 1, floating, "is_finite({0})", true},
    {"isinf", 1, floating, "abs({0}) == INF", true},
    {"signbit", 1, floating, "copysign(1.0, {0}) < 0.0", true},
};

}  // namespace

std::span<const Function> functions() { return table; }

const Function* find_function(std::string_view name) {
  const Function* found = std::ranges::find(table, name, &Function::name);
  return found == std::end(table) ? nullptr : found;
}

}  // namespace bridle::formula
