#include "formula/statements.hpp"

#include "formula/constants.hpp"
#include "formula/types.hpp"

#include <cmath>

namespace bridle::formula {
namespace {

std::string real_literal(double value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INF" : "INF";
  return fmt::format("{:.17e}", value);
}

}  // namespace

Value constant_value(const Constant& constant, Span span) {
  DataType type = std::holds_alternative<bool>(constant) ? DataType::boolean : DataType::f64;
  if (const auto* integer = std::get_if<Integer>(&constant))
    type = *integer == static_cast<std::int32_t>(*integer) ? DataType::i32 : DataType::i64;
  return {type, "", constant, span};
}

Value Statements::let(DataType type, std::string code, Annotation annotation) {
  const auto [found, is_new] = names_.try_emplace({type, std::move(code)}, fmt::format("t{}", names_.size()));
  if (is_new) {
    const std::string stated = annotation == Annotation::written ? fmt::format(": {}", name(type)) : "";
    text_ += fmt::format("let {}{} = {}; ", found->second, stated, found->first.second);
  }
  return {type, found->second};
}

std::string Statements::as(const Value& value, DataType type) {
  if (!value.constant)
    return value.type == type ? value.name : let(type, "{}({})", name(type), value.name).name;
  if (type == DataType::boolean) return real_of(*value.constant) != 0 ? "true" : "false";
  if (is_float(type)) return as(let(DataType::f64, real_literal(real_of(*value.constant))), type);
  const Integer integer = *integer_of(*value.constant);
  if (integer != static_cast<std::int64_t>(integer))
    throw Mistake{value.span, "this integer does not fit an i64", "write it as a float"};
  return let(type, std::to_string(static_cast<std::int64_t>(integer))).name;
}

}  // namespace bridle::formula
