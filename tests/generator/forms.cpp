#include "generator/forms.hpp"

#include <stdexcept>
#include <utility>

namespace bridle::test {
namespace {

constexpr std::pair<char, DataType> letters[] = {
    {'b', DataType::boolean}, {'i', DataType::i32}, {'u', DataType::u32}, {'f', DataType::f32}};

constexpr int maths = 12;

// Where a function has a narrow domain, a second row keeps its argument inside, or NaN would drown the rest.
// clang-format off
constexpr Form expressions[] = {
    {"iuf", 30, "($T + ?T)"},           {"iuf", 8, "(?T + $T)"},
    {"iuf", 16, "($T - ?T)"},           {"iuf", 12, "(?T - $T)"},
    {"iuf", 24, "($T * ?T)"},           {"iuf", 8, "(?T * $T)"},
    {"iuf", 12, "($T / ?T)"},           {"iuf", 5, "(?T / $T)"},
    {"iu", 10, "($T % ?T)"},            {"iu", 3, "(?T % $T)"},
    {"f", 4, "($f % ?f)", maths},       {"if", 8, "(-$T)"},
    {"f", 8, "($f * $f + ?f)"},         {"f", 4, "($f * $i)"},
    {"f", 3, "($u + $f)"},              {"f", 2, "($i * 0.37)"},
    {"iu", 8, "($T & ?T)"},             {"iu", 8, "($T | ?T)"},
    {"iu", 12, "($T ^ ?T)"},            {"iu", 5, "(~$T)"},
    {"iu", 6, "($T << $I)"},            {"iu", 4, "($T >> $I)"},
    {"iu", 4, "($T >> ($I & 3))"},      {"iu", 2, "($T << 5)"},

    {"b", 14, "($N < ?N)"},             {"b", 10, "(?N <= $N)"},
    {"b", 14, "($N > ?N)"},             {"b", 10, "($N >= ?N)"},
    {"b", 4, "($N == ?N)"},             {"b", 4, "($N != ?N)"},
    {"b", 10, "(($I & 1) == 0)"},       {"b", 6, "($I % 3 != 1)"},
    {"b", 12, "($b && $b)"},            {"b", 12, "($b || $b)"},
    {"b", 6, "(!$b)"},                  {"b", 3, "($b == $b)"},
    {"b", 3, "($b != $b)"},             {"b", 2, "($b & $b)"},
    {"b", 2, "($b | $b)"},              {"b", 2, "($b ^ $b)"},
    {"b", 3, "is_nan($f)"},             {"b", 3, "is_finite($f)"},

    {"i", 8, "i32($N)"},                {"i", 6, "int($f * 16.0)"},       {"i", 3, "i32($b)"},
    {"u", 8, "u32($N)"},                {"u", 4, "u32(abs($f) * 99.0)"},  {"u", 3, "u32($b)"},
    {"f", 8, "f32($N)"},                {"f", 4, "float($I)"},            {"f", 2, "f32($b)"},
    {"u", 12, "to_bits($f)"},           {"f", 2, "from_bits($u)"},
    {"f", 2, "from_bits(to_bits($f) ^ ($u & 0x807FFFFF))"},

    {"biuf", 10, "select($b, $T, ?T)"},
    {"iuf", 6, "min($T, ?T)"},          {"iuf", 6, "max(?T, $T)"},        {"iuf", 5, "clamp($T, ?T, ?T)"},
    {"iuf", 5, "abs($T)"},              {"if", 3, "sign($T)"},
    {"iu", 6, "mod($T, ?T)"},           {"f", 3, "mod($f, ?f)", maths},
    {"iu", 3, "popcount($T)"},          {"iu", 3, "leading_zeros($T)"},   {"iu", 3, "trailing_zeros($T)"},
    {"iu", 3, "rotl($T, $I)"},          {"iu", 3, "rotr($T, $I)"},        {"iu", 2, "mul_hi($T, ?T)"},
    {"iu", 3, "mul_hi($T * 0x3779B1, $T * 0x1EBCA77)"},

    {"f", 3, "floor($f)"},              {"f", 3, "ceil($f)"},             {"f", 3, "trunc($f)"},
    {"f", 3, "round($f)"},              {"f", 3, "fract($f)"},            {"f", 4, "copysign(?f, $f)"},
    {"f", 2, "sqrt($f)"},               {"f", 5, "sqrt(abs($f))"},        {"f", 10, "fma($f, ?f, ?f)"},
    {"f", 4, "mix(?f, $f, ?f)"},        {"f", 2, "step(?f, $f)"},         {"f", 3, "smoothstep(?f, ?f, $f)"},

    {"f", 2, "sin($f)", maths},         {"f", 2, "cos($f)", maths},       {"f", 1, "tan($f)", maths},
    {"f", 1, "asin($f)", maths},        {"f", 1, "asin(fract($f))", maths},
    {"f", 1, "acos($f * 0.1)", maths},  {"f", 1, "atan($f)", maths},      {"f", 2, "atan2($f, ?f)", maths},
    {"f", 1, "sinh($f)", maths},        {"f", 1, "cosh($f)", maths},      {"f", 1, "tanh($f)", maths},
    {"f", 1, "asinh($f)", maths},       {"f", 1, "acosh(abs($f) + 0.9)", maths},
    {"f", 1, "atanh($f * 0.1)", maths}, {"f", 2, "exp($f)", maths},       {"f", 1, "exp2($f)", maths},
    {"f", 1, "expm1($f)", maths},       {"f", 1, "log($f)", maths},       {"f", 1, "log(abs($f))", maths},
    {"f", 1, "log2(abs($f))", maths},   {"f", 1, "log10(abs($f))", maths},
    {"f", 1, "log1p(abs($f) - 0.5)", maths},
    {"f", 1, "pow($f, ?f)", maths},     {"f", 1, "pow(abs($f), ?f)", maths},
    {"f", 1, "cbrt($f)", maths},        {"f", 1, "hypot($f, ?f)", maths}, {"f", 1, "erf($f)", maths},
};

constexpr Form assignments[] = {
    {"biuf", 12, "= ?T"}, {"iuf", 12, "+= ?T"}, {"iuf", 5, "-= ?T"},  {"iuf", 3, "*= ?T"},
    {"iuf", 1, "/= ?T"},  {"iu", 1, "%= ?T"},   {"iu", 1, "&= ?T"},   {"iu", 1, "|= ?T"},
    {"iu", 4, "^= ?T"},   {"iu", 1, "<<= $I"},  {"iu", 1, ">>= $I"},  {"f", 1, "= $I"},
};
// clang-format on

}  // namespace

std::span<const Form> expression_forms() { return expressions; }
std::span<const Form> assignment_forms() { return assignments; }

char letter_of(DataType type) {
  for (const auto& row : letters) {
    if (row.second == type) return row.first;
  }
  throw std::logic_error("a type has no letter");
}

DataType type_of_letter(char letter) {
  for (const auto& row : letters) {
    if (row.first == letter) return row.second;
  }
  throw std::logic_error("a form names no type");
}

}  // namespace bridle::test
