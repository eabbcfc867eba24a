#include "lang/builtins.hpp"

#include "base/failure.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

namespace bridle::lang {
namespace {

using ir::Op;
using ir::Takes;

constexpr Implementation by(Op op) { return {op, {}, info(op).price}; }
constexpr Implementation by(std::string_view function, unsigned price) {
  return {std::nullopt, function, price};
}

constexpr Builtin primitive(std::string_view name, Op op, Signature signature = Signature::same) {
  return {name, static_cast<unsigned>(info(op).operands), signature, info(op).takes, by(op), by(op)};
}

constexpr Builtin comparison(std::string_view name, Op op, bool swaps_operands = false) {
  Builtin row = primitive(name, op, Signature::predicate);
  row.swaps_operands = swaps_operands;
  return row;
}

constexpr Builtin cast(std::string_view name, ir::Type type) {
  Builtin row = primitive(name, Op::convert, Signature::cast);
  row.result = type;
  return row;
}

constexpr Builtin on_floats(std::string_view name, unsigned arity, unsigned price,
                            Signature signature = Signature::same) {
  return {name, arity, signature, Takes::real, {}, by(name, price)};
}

constexpr Builtin random(std::string_view name, std::string_view function, ir::Type result, unsigned price) {
  return {.name = name,
          .arity = 3,
          .signature = Signature::random,
          .takes = Takes::integer,
          .on_integers = by(function, price),
          .on_floats = by(function, price),
          .result = result,
          .optional_operands = 1};
}

constexpr Builtin constructor(std::string_view name, unsigned values) {
  return {.name = name, .arity = values, .signature = Signature::construct, .optional_operands = values - 1};
}

constexpr Builtin geometric(std::string_view name, unsigned arity, Geometry geometry) {
  return {.name = name, .arity = arity, .signature = Signature::geometry, .geometry = geometry};
}

constexpr Builtin intrinsic(std::string_view name, Signature signature, Takes takes) {
  return {name, 1, signature, takes, by(Op::bitcast), by(Op::bitcast), false, true};
}

constexpr Builtin table[] = {
    primitive("+", Op::add),
    primitive("-", Op::sub),
    primitive("*", Op::mul),
    primitive("/", Op::div),
    {"%", 2, Signature::same, Takes::number, by(Op::rem), by("fmod", 64)},
    primitive("&", Op::bit_and),
    primitive("|", Op::bit_or),
    primitive("^", Op::bit_xor),
    primitive("<<", Op::shl, Signature::shift),
    primitive(">>", Op::shr, Signature::shift),
    comparison("==", Op::eq),
    comparison("!=", Op::ne),
    comparison("<", Op::lt),
    comparison("<=", Op::le),
    comparison(">", Op::lt, true),
    comparison(">=", Op::le, true),
    primitive("-", Op::neg),
    primitive("!", Op::bit_not, Signature::logical),
    {"~", 1, Signature::same, Takes::integer, by(Op::bit_not), {}},

    cast("i32", ir::Type::i32),
    cast("u32", ir::Type::u32),
    cast("i64", ir::Type::i64),
    cast("u64", ir::Type::u64),
    cast("f32", ir::Type::f32),
    cast("f64", ir::Type::f64),
    cast("int", ir::Type::i32),
    cast("float", ir::Type::f32),
    primitive("to_bits", Op::to_bits, Signature::to_bits),
    primitive("from_bits", Op::from_bits, Signature::from_bits),
    primitive("select", Op::select, Signature::select),
    {"len", 1, Signature::size, Takes::any},
    {"dim", 2, Signature::size, Takes::any},
    {"extent", 1, Signature::size, Takes::any},

    primitive("abs", Op::abs),
    primitive("min", Op::min),
    primitive("max", Op::max),
    primitive("floor", Op::floor),
    primitive("ceil", Op::ceil),
    primitive("trunc", Op::trunc),
    primitive("round", Op::round),
    primitive("sqrt", Op::sqrt),
    primitive("fma", Op::fma),
    primitive("popcount", Op::popcount),
    primitive("leading_zeros", Op::leading_zeros),
    primitive("trailing_zeros", Op::trailing_zeros),
    primitive("mul_hi", Op::mul_hi),
    {"rotl", 2, Signature::shift, Takes::integer, by("rotl_integer", 2), {}},
    {"rotr", 2, Signature::shift, Takes::integer, by("rotr_integer", 2), {}},
    {"sign", 1, Signature::same, Takes::number, by("sign_integer", 2), by("sign", 2)},
    {"clamp", 3, Signature::same, Takes::number, by("clamp_number", 2), by("clamp_number", 2)},
    {"mod", 2, Signature::same, Takes::number, by("mod_integer", 8), by("mod", 64)},
    on_floats("copysign", 2, 2),
    on_floats("fract", 1, 2),
    on_floats("mix", 3, 2),
    on_floats("step", 2, 2),
    on_floats("smoothstep", 3, 8),
    on_floats("is_nan", 1, 1, Signature::predicate),
    on_floats("is_finite", 1, 1, Signature::predicate),

    on_floats("sin", 1, 16),
    on_floats("cos", 1, 16),
    on_floats("exp", 1, 16),
    on_floats("exp2", 1, 16),
    on_floats("log", 1, 16),
    on_floats("log2", 1, 16),
    on_floats("log10", 1, 16),
    on_floats("hypot", 2, 16),
    on_floats("tan", 1, 32),
    on_floats("asin", 1, 32),
    on_floats("acos", 1, 32),
    on_floats("atan", 1, 32),
    on_floats("atan2", 2, 32),
    on_floats("sinh", 1, 32),
    on_floats("cosh", 1, 32),
    on_floats("tanh", 1, 32),
    on_floats("asinh", 1, 32),
    on_floats("acosh", 1, 32),
    on_floats("atanh", 1, 32),
    on_floats("expm1", 1, 32),
    on_floats("log1p", 1, 32),
    on_floats("cbrt", 1, 32),
    on_floats("erf", 1, 32),
    on_floats("pow", 2, 64),

    random("random", "random_uniform", ir::Type::f32, 64),
    random("random_bits", "random_word", ir::Type::u32, 64),
    random("random_normal", "random_gaussian", ir::Type::f32, 128),

    constructor("vec2", 2),
    constructor("vec3", 3),
    constructor("vec4", 4),
    constructor("mat3", 9),
    constructor("mat4", 16),
    geometric("dot", 2, Geometry::dot),
    geometric("cross", 2, Geometry::cross),
    geometric("length", 1, Geometry::length),
    geometric("distance", 2, Geometry::distance),
    geometric("normalize", 1, Geometry::normalize),
    geometric("transpose", 1, Geometry::transpose),

    intrinsic("raw_bits", Signature::to_bits, Takes::real),
    intrinsic("raw_float", Signature::from_bits, Takes::integer),
    intrinsic("rarely", Signature::rarely, Takes::bits),
};

constexpr BuiltinConstant constants[] = {
    {"PI", std::numbers::pi},
    {"TAU", 2 * std::numbers::pi},
    {"E", std::numbers::e},
    {"INF", std::numeric_limits<double>::infinity()},
    {"NAN", std::numeric_limits<double>::quiet_NaN()},
};

// The first bytes settle most comparisons, without a call.
bool is_named(const Builtin& row, std::string_view name) {
  return name.starts_with(row.name[0]) && name == row.name;
}

}  // namespace

// What is more than a few instructions needs twice the vectors, and longer polynomials, in 64 bits.
unsigned Builtin::price(ir::Type operand) const {
  const unsigned narrow = on(operand).price;
  return narrow >= 4 && width(operand) == 64 && signature != Signature::random ? 4 * narrow : narrow;
}

std::string Builtin::function(ir::Type operand) const {
  const bool serves_all = !is_float(operand) || on_floats.function == on_integers.function;
  return serves_all ? std::string(on_integers.function)
                    : fmt::format("{}_{}", on_floats.function, ir::name(operand));
}

ir::Type Builtin::handed_as(std::size_t k, ir::Type first, ir::Type given) const {
  if (signature == Signature::random) return ir::Type::u64;
  return signature == Signature::shift && k > 0 ? first : given;
}

std::span<const Builtin> builtins() { return table; }
std::span<const BuiltinConstant> builtin_constants() { return constants; }

const Builtin* find_function(std::string_view name) {
  const Builtin* found = std::ranges::find_if(table, [&](const Builtin& row) { return is_named(row, name); });
  return found == std::end(table) ? nullptr : found;
}

const Builtin& find_operator(std::string_view symbol, unsigned arity) {
  const Builtin* found = std::ranges::find_if(
      table, [&](const Builtin& row) { return row.arity == arity && is_named(row, symbol); });
  ensure(found != std::end(table), "the parser knows an operator that the table does not");
  return *found;
}

const Builtin& cast_to(ir::Type type) { return find_operator(name(type), 1); }

const Builtin& matrix_product() {
  static constexpr Builtin product = geometric("*", 2, Geometry::product);
  return product;
}

}  // namespace bridle::lang
