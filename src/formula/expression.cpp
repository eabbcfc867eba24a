#include "formula/expression.hpp"

#include "base/failure.hpp"
#include "formula/constants.hpp"
#include "formula/functions.hpp"
#include "formula/types.hpp"

#include <algorithm>
#include <cmath>

namespace bridle::formula {
namespace {

using enum DataType;
using enum Operator;

// NumExpr multiplies out whole and half powers up to this, and they then keep the base's type.
constexpr double most_expanded_power = 50;

std::size_t bits_of(DataType type) { return 8 * size_of(type); }

DataType working_type(Function::Typing typing, DataType common) {
  switch (typing) {
    case Function::Typing::same: return common;
    case Function::Typing::floating: return is_integer(common) ? f64 : std::max(common, f32);
    case Function::Typing::wide: return f64;
    case Function::Typing::integer_or_wide: return is_integer(common) ? common : f64;
  }
  broken("a function has no typing");
}

// Each of these gives an operator's code, with `{0}` and `{1}` for its operands and `{2}` for their bits, or
// nothing if it does not take the type.
std::string_view comparison_code(Operator op) {
  constexpr std::string_view codes[] = {"{0} < {1}",  "{0} <= {1}", "{0} > {1}",
                                        "{0} >= {1}", "{0} == {1}", "{0} != {1}"};
  return codes[static_cast<int>(op) - static_cast<int>(less)];
}

std::string_view bool_code(Operator op) {
  if (op == add || op == bit_or) return "{0} | {1}";
  if (op == multiply || op == bit_and) return "{0} & {1}";
  return op == bit_xor ? "{0} ^ {1}" : op == invert ? "!{0}" : "";
}

std::string_view number_code(Operator op, bool is_integer) {
  const auto integer_only = [&](std::string_view code) { return is_integer ? code : ""; };
  switch (op) {
    case negate: return "-{0}";
    case add: return "{0} + {1}";
    case subtract: return "{0} - {1}";
    case multiply: return "{0} * {1}";
    case divide: return "{0} / {1}";
    case floor_divide: return is_integer ? "floor_quotient({0}, {1})" : "floor({0} / {1})";
    case modulo: return is_integer ? "floor_remainder({0}, {1})" : "{0} - floor({0} / {1}) * {1}";
    case power: return is_integer ? "integer_power({0}, {1})" : "pow({0}, {1})";
    case invert: return integer_only("~{0}");
    case shift_left: return integer_only("select(u{2}({1}) < {2}, {0} << {1}, 0)");
    case shift_right: return integer_only("{0} >> min(u{2}({1}), {2} - 1)");
    case bit_and: return integer_only("{0} & {1}");
    case bit_or: return integer_only("{0} | {1}");
    case bit_xor: return integer_only("{0} ^ {1}");
    default: broken("a comparison is written as arithmetic");
  }
}

Mistake wrong_type(Operator op, DataType type, Span span) {
  if (type == boolean) {
    return {
        span, "this operator does not take bools alone",
        op == negate ? "write `~` for not, or `-1 * a` for a number" : "make one a number, as in `1 * a`"};
  }
  return {span, fmt::format("this operator takes integers or bools, not an {}", name(type)),
          op == bit_xor                   ? "a power is `**`"
          : op == bit_and || op == bit_or ? "put brackets round each comparison, as in `(a > 0) & (b > 0)`"
                                          : ""};
}

class Writer {
 public:
  explicit Writer(Statements& code) : code_(code) {}

  /// A unary operator has its operand as both `a` and `b`.
  Value apply(Operator op, const Value& a, const Value& b, Span span) {
    DataType type = std::max(a.type, b.type);
    if (op == divide && !is_float(type)) type = f64;
    if (is_comparison(op)) type = std::max(type, i32);
    const std::string_view code = is_comparison(op) ? comparison_code(op)
                                  : type == boolean ? bool_code(op)
                                                    : number_code(op, is_integer(type));
    if (code.empty()) throw wrong_type(op, type, span);
    const std::string x = code_.as(a, type);
    const std::string y = code_.as(b, type);
    return code_.let(is_comparison(op) ? boolean : type, fmt::format(fmt::runtime(code), x, y, bits_of(type)),
                     Statements::Annotation::left_out);
  }

  Value raise(const Value& base, const Value& exponent, Span span) {
    if (!exponent.constant) return apply(power, base, exponent, span);
    const double times = real_of(*exponent.constant);
    // The parser has folded those that are integers.
    if (base.constant) return apply(power, constant_value(real_of(*base.constant)), exponent, span);
    if (is_integer(base.type) && is_integer(exponent.type) && times < 0) {
      throw Mistake{span, "an integer cannot be raised to a negative integer power",
                    "write the exponent as a float, as in `-1.0`"};
    }
    const double halves = std::abs(2 * times);
    if (halves > 2 * most_expanded_power || halves != std::floor(halves))
      return apply(power, base, exponent, span);
    const Value raised = multiply_out(base, static_cast<unsigned>(halves), span);
    return times < 0 ? apply(divide, constant_value(Integer{1}), raised, span) : raised;
  }

  Value call(const Function& function, std::vector<Value> arguments) {
    std::string names[3];
    const std::size_t first = function.name == "where" ? 1 : 0;
    if (first == 1) names[0] = truth_of(arguments[0]);
    DataType common = boolean;
    for (const Value& each : std::span(arguments).subspan(first)) common = std::max(common, each.type);
    const DataType type = working_type(function.typing, common);
    for (std::size_t k = first; k < arguments.size(); ++k) names[k] = code_.as(arguments[k], type);

    if (function.name == "ones_like") return one(type);
    const bool differs = is_integer(type) && !function.integer_code.empty();
    return code_.let(function.gives_bool ? boolean : type,
                     fmt::format(fmt::runtime(differs ? function.integer_code : function.code), names[0],
                                 names[1], names[2]));
  }

 private:
  Value one(DataType type) { return {type, code_.as(constant_value(true), type)}; }

  std::string truth_of(const Value& value) {
    if (value.type == boolean || value.constant) return code_.as(value, boolean);
    return code_.let(boolean, "{} != 0", value.name).name;
  }

  // In NumExpr's order, so that the roundings are the same.
  Value multiply_out(const Value& base, unsigned halves, Span span) {
    std::optional<Value> product;
    const auto take = [&](const Value& factor) {
      product = product ? apply(multiply, *product, factor, span) : factor;
    };
    Value square = base;
    for (unsigned rest = halves / 2; rest != 0; rest /= 2) {
      if (rest % 2 == 1) take(square);
      if (rest > 1) square = apply(multiply, square, square, span);
    }
    if (halves % 2 == 1) take(call(*find_function("sqrt"), {base}));
    return product ? *product : one(base.type);
  }

  Statements& code_;
};

}  // namespace

std::string_view expression_helpers() {
  return "fn floor_quotient(a, b) { let q = a / b; let r = a - q * b; "
         "select(b != 0 && r != 0 && (r ^ b) < 0, q - 1, q) }; "
         "fn floor_remainder(a, b) { select(b == 0, 0, mod(a, b)) }; "
         // A negative power truncates to 0, unless the base is 1 or -1.
         "fn integer_power(a, b) { let product = a - a + 1; let square = a; let rest = select(b < 0, b & 1, "
         "b); "
         "while rest > 0 limit 63 { product *= select(rest & 1 == 1, square, 1); square *= square; rest >>= "
         "1 }; "
         "select(b < 0 && a != 1 && a != -1, 0, product) }; "
         // Rounds to the odd neighbour, after which a second rounding gives what a single one would.
         "fn odd_f32(x: f64) -> f32 { let near = f32(x); let bits = to_bits(near); "
         "select(f64(near) == x, near, from_bits((bits - u32(abs(f64(near)) > abs(x))) | 1)) }; ";
}

Value write_expression(const Syntax& syntax, std::span<const Value> operands, Statements& code) {
  Writer writer(code);
  std::vector<Value> values;
  for (const Node& node : syntax.nodes) {
    std::vector<Value> arguments;
    arguments.reserve(node.operands.size());
    for (const std::size_t k : node.operands) arguments.push_back(values[k]);
    if (const auto* constant = std::get_if<Constant>(&node.what)) {
      values.push_back(constant_value(*constant, node.span));
    } else if (const auto* name = std::get_if<Name>(&node.what)) {
      values.push_back(operands[name->index]);
    } else if (const auto* op = std::get_if<Operator>(&node.what)) {
      values.push_back(*op == power ? writer.raise(arguments[0], arguments[1], node.span)
                                    : writer.apply(*op, arguments.front(), arguments.back(), node.span));
    } else {
      // NumPy computes a function of constants, and its integers have 64 bits.
      const Function& function = *std::get<const Function*>(node.what);
      if (std::ranges::all_of(arguments, [](const Value& each) { return each.constant.has_value(); }) &&
          function.name != "where") {
        for (Value& each : arguments) each.type = each.type == i32 ? i64 : each.type;
      }
      values.push_back(writer.call(function, std::move(arguments)));
    }
  }
  return values.back();
}

std::string write_cast(const Value& value, DataType stored, Statements& code) {
  if (stored == f16 && value.type == f64) return code.let(f32, "odd_f32({})", code.as(value, f64)).name;
  const bool is_narrow = stored != boolean && size_of(stored) < 4;
  const DataType type = is_narrow ? computed_type(stored) : stored;
  std::string name = code.as({value.type, code.as(value, value.type)}, type);
  if (stored != i8 && stored != i16) return name;
  // The language would saturate.
  return code.let(i32, "{0} << {1} >> {1}", name, 32 - bits_of(stored)).name;
}

}  // namespace bridle::formula
