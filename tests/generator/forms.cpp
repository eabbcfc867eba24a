#include "generator/forms.hpp"

#include <algorithm>

namespace bridle::test {
namespace {

constexpr std::string_view letters = "biulqfd234mM";

constexpr std::string_view any = "biulqfd234mMa";
constexpr std::string_view arithmetic = "iulqfd234mM";
constexpr std::string_view lanewise = "iulqfd234";
constexpr std::string_view numbers = "iulqfd";
constexpr std::string_view integers = "iulq";
constexpr std::string_view reals = "fd234";
constexpr std::string_view floats = "fd";
constexpr std::string_view vectors = "234";
constexpr std::string_view shaped = "234mM";

constexpr int fused = 2;
constexpr int maths = 12;
constexpr int library = 60;

// Where a function has a narrow domain, a second row keeps its argument inside, or NaN would drown the rest.
// clang-format off
constexpr Form expressions[] = {
    {arithmetic, 30, "($T + ?T)"},          {numbers, 8, "(?T + $T)"},
    {arithmetic, 16, "($T - ?T)"},          {numbers, 12, "(?T - $T)"},
    {lanewise, 24, "($T * ?T)"},            {numbers, 8, "(?T * $T)"},
    {arithmetic, 12, "($T / ?T)"},          {numbers, 5, "(?T / $T)"},
    {integers, 10, "($T % ?T)"},            {integers, 3, "(?T % $T)"},
    {"fd2", 4, "($T % ?T)", maths},         {"ilfd234mM", 8, "(-$T)"},
    {floats, 8, "($T * $T + ?T)"},
    {integers, 8, "($T & ?T)"},             {integers, 8, "($T | ?T)"},
    {integers, 12, "($T ^ ?T)"},            {integers, 5, "(~$T)"},
    {integers, 6, "($T << $I)"},            {integers, 4, "($T >> $I)"},
    {integers, 4, "($T >> ($I & 3))"},      {integers, 2, "($T << 5)"},
    {"lq", 3, "($T >> 37)"},                {"lq", 8, "(($T << 32) + $u)"},

    // Implicit conversions.
    {"lfd", 4, "($T * $i)"},                {"lqfd", 3, "($u + $T)"},
    {"f", 2, "($i * 0.37)"},                {"d", 3, "($l * 0.37)"},        {"d", 6, "($N - $d)"},

    {"b", 14, "($N < ?N)"},                 {"b", 10, "(?N <= $N)"},
    {"b", 14, "($N > ?N)"},                 {"b", 10, "($N >= ?N)"},
    {"b", 4, "($N == ?N)"},                 {"b", 4, "($N != ?N)"},
    {"b", 10, "(($I & 1) == 0)"},           {"b", 6, "($I % 3 != 1)"},
    {"b", 12, "($b && $b)"},                {"b", 12, "($b || $b)"},
    {"b", 6, "(!$b)"},                      {"b", 3, "($b == $b)"},
    {"b", 3, "($b != $b)"},                 {"b", 2, "($b & $b)"},
    {"b", 2, "($b | $b)"},                  {"b", 2, "($b ^ $b)"},
    {"b", 3, "is_nan($F)"},                 {"b", 3, "is_finite($F)"},
    {"b", 4, "($V == $V)"},                 {"b", 4, "($V != $V)"},         {"b", 2, "($m == $m)"},

    {numbers, 3, "#T($i)"},                 {numbers, 3, "#T($u)"},         {numbers, 3, "#T($f)"},
    {numbers, 5, "#T($l)"},                 {numbers, 5, "#T($q)"},         {numbers, 5, "#T($d)"},
    {numbers, 3, "#T($b)"},                 {"i", 6, "int($F * 16.0)"},     {"f", 4, "float($I)"},
    {"uq", 4, "#T(abs($F) * 99.0)"},        {"lq", 3, "#T($F * 1e15)"},
    {"u", 12, "to_bits($f)"},               {"f", 2, "from_bits($u)"},
    {"q", 12, "to_bits($d)"},               {"d", 2, "from_bits($q)"},
    {"f", 2, "from_bits(to_bits($f) ^ ($u & 0x807FFFFF))"},
    {"d", 2, "from_bits(to_bits($d) ^ ($q & 0x800FFFFFFFFFFFFF))"},

    {any, 10, "select($b, $T, ?T)"},
    {lanewise, 6, "min($T, ?T)"},           {lanewise, 6, "max(?T, $T)"},   {lanewise, 5, "clamp($T, ?T, ?T)"},
    {arithmetic, 5, "abs($T)"},             {"ilfd3", 3, "sign($T)"},
    {integers, 6, "mod($T, ?T)"},           {"fd2", 3, "mod($T, ?T)", maths},
    {integers, 3, "popcount($T)"},          {integers, 3, "leading_zeros($T)"},
    {integers, 3, "trailing_zeros($T)"},    {integers, 3, "rotl($T, $I)"},  {integers, 3, "rotr($T, $I)"},
    {integers, 2, "mul_hi($T, ?T)"},        {"iu", 3, "mul_hi($T * 0x3779B1, $T * 0x1EBCA77)"},
    {"lq", 3, "mul_hi($T * 0x3779B185EBCA87, $T * 0x1EBCA77C2B2AE3D)"},

    {reals, 3, "floor($T)"},                {reals, 3, "ceil($T)"},         {reals, 3, "trunc($T)"},
    {reals, 3, "round($T)"},                {reals, 3, "fract($T)"},        {reals, 4, "copysign(?T, $T)"},
    {reals, 2, "sqrt($T)"},                 {reals, 5, "sqrt(abs($T))"},    {"d", 1, "sqrt(abs($l))"},
    {reals, 10, "fma($T, ?T, ?T)", fused},  {reals, 4, "mix(?T, $T, ?T)", 2 * fused},
    {reals, 2, "step(?T, $T)"},             {reals, 3, "smoothstep(?T, ?T, $T)", 2 * fused},

    {"fd2", 2, "sin($T)", maths},           {"fd", 2, "cos($T)", maths},    {"fd", 1, "tan($T)", maths},
    {"f", 1, "asin($T)", maths},            {"fd", 1, "asin(fract($T))", maths},
    {"fd", 1, "acos($T * 0.1)", maths},     {"fd", 1, "atan($T)", maths},   {"fd", 2, "atan2($T, ?T)", maths},
    {"fd", 1, "sinh($T)", maths},           {"fd", 1, "cosh($T)", maths},   {"fd", 1, "tanh($T)", maths},
    {"fd", 1, "asinh($T)", maths},          {"fd", 1, "acosh(abs($T) + 0.9)", maths},
    {"fd", 1, "atanh($T * 0.1)", maths},    {"fd3", 2, "exp($T)", maths},   {"fd", 1, "exp2($T)", maths},
    {"fd", 1, "expm1($T)", maths},          {"f", 1, "log($T)", maths},     {"fd", 1, "log(abs($T))", maths},
    {"fd", 1, "log2(abs($T))", maths},      {"fd", 1, "log10(abs($T))", maths},
    {"fd", 1, "log1p(abs($T) - 0.5)", maths},
    {"f", 1, "pow($T, ?T)", maths},         {"fd2", 1, "pow(abs($T), ?T)", maths},
    {"fd", 1, "cbrt($T)", maths},           {"fd", 1, "hypot($T, ?T)", maths}, {"fd", 1, "erf($T)", maths},

    {"f", 2, "random($I, $l)", 2 * maths},  {"f", 2, "random(7, $I, $u)", 2 * maths},
    {"u", 3, "random_bits($I, $i)", 2 * maths},  {"u", 1, "random_bits($q, $q, $l)", 2 * maths},
    {"f", 1, "random_normal($I, $I)", 4 * maths},

    {shaped, 14, "($T * ?f)"},              {shaped, 6, "(?f - $T)"},       {shaped, 5, "($T / ?f)"},
    {vectors, 3, "($T + $i)"},              {vectors, 3, "clamp($T, ?f, ?f)"},
    {vectors, 2, "max(?f, $T)"},            {vectors, 3, "mix($T, $T, ?f)", 2 * fused},
    {"f", 14, "dot($V, $V)", 3 * fused},    {"f", 8, "length($V)", 3 * fused},
    {"f", 5, "distance($V, $V)", 4 * fused},
    {vectors, 8, "normalize($T)", 2 * fused},    {"3", 12, "cross($3, $3)", fused},
    {"3", 30, "($m * $3)", 2 * fused},      {"3", 12, "($3 * $m)", 2 * fused},
    {"4", 30, "($M * $4)", 3 * fused},      {"4", 12, "($4 * $M)", 3 * fused},
    {"m", 12, "($m * $m)", 2 * fused},      {"M", 12, "($M * $M)", 3 * fused},
    {"mM", 16, "transpose($T)"},            {shaped, 6, "#T(?f)"},
    {"3", 6, "vec3($2, ?f)"},               {"3", 3, "vec3(?f, $2)"},       {"3", 4, "vec3($4)"},
    {"4", 6, "vec4($3, ?f)"},               {"4", 4, "vec4($2, $2)"},       {"4", 2, "vec4($i, $2, ?f)"},
    {"2", 3, "vec2($3)"},                   {"m", 6, "mat3($M)"},           {"M", 6, "mat4($m)"},
    {vectors, 3, "#T(int($T))"},            {"3", 3, "vec3([$N, $N, $N])"},
    {"m", 2, "mat3($f, 0.0, ?f, 1.0, $f, 2.0, ?f, 0.5, $f)"},

    {"f", 1, "noise.value($2)", library},   {"f", 1, "noise.gradient($2, $i)", library},
    {"f", 1, "noise.simplex($3)", library}, {"f", 1, "noise.worley($2)", library},
    {"f", 1, "noise.fbm($2, count)", library},
    {"3", 1, "quat.rotate($4, $3)", library},    {"4", 1, "quat.slerp($4, $4, $f)", library},
    {"4", 1, "quat.from_mat3($m)", library},     {"M", 1, "quat.inverse($M)", library},
    {"f2", 1, "curve.catmull_rom($T, $T, $T, $T, $f)", library},
    {"f", 1, "curve.ease_out_bounce($f)", library},
};

constexpr Form assignments[] = {
    {any, 12, "= ?T"},          {arithmetic, 12, "+= ?T"},  {arithmetic, 5, "-= ?T"},   {lanewise, 3, "*= ?T"},
    {lanewise, 1, "/= ?T"},     {integers, 1, "%= ?T"},     {integers, 1, "&= ?T"},     {integers, 1, "|= ?T"},
    {"biulq", 4, "^= ?T"},      {integers, 1, "<<= $I"},    {integers, 1, ">>= $I"},    {shaped, 4, "*= ?f"},
    {"lfd", 1, "= $i"},         {"lqfd", 1, "= $u"},        {"d", 1, "= $N"},
};
// clang-format on

const std::vector<Type>& lettered_types() {
  using enum DataType;
  static const std::vector<Type> types = {boolean,
                                          i32,
                                          u32,
                                          i64,
                                          u64,
                                          f32,
                                          f64,
                                          Type::vector(2),
                                          Type::vector(3),
                                          Type::vector(4),
                                          Type::matrix(3),
                                          Type::matrix(4)};
  return types;
}

}  // namespace

int Form::cost(const Type& result) const {
  // A driver with no true f64 `fma` gets one made of integers.
  const int mend = result == DataType::f64 && size > 1 ? 12 : 1;
  return size * mend * std::min(result.values(), most_in_registers);
}

std::string Form::needs() const {
  std::string needed;
  for (std::size_t at = 1; at < pattern.size(); ++at) {
    if (pattern[at - 1] != '$' && pattern[at - 1] != '?') continue;
    if (letters.find(pattern[at]) != std::string_view::npos) needed += pattern[at];
    if (pattern[at] == 'V') needed += vectors;
  }
  return needed;
}

std::span<const Form> expression_forms() { return expressions; }
std::span<const Form> assignment_forms() { return assignments; }

const std::vector<TypedForm>& typed_forms() {
  static const std::vector<TypedForm> all = [] {
    std::vector<TypedForm> typed;
    for (const Form& form : expressions) {
      for (const char letter : form.results) {
        if (letter != 'a') typed.push_back({&form, type_of_letter(letter)});
      }
    }
    return typed;
  }();
  return all;
}

char letter_of(const Type& type) {
  const auto found = std::ranges::find(lettered_types(), type.value_type());
  return found == lettered_types().end() ? 'a' : letters[found - lettered_types().begin()];
}

Type type_of_letter(char letter) { return lettered_types().at(letters.find(letter)); }

}  // namespace bridle::test
