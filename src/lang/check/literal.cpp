#include "lang/check/literal.hpp"

#include "ir/arithmetic.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

namespace bridle::lang {
namespace {

std::string without_separators(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

// For a decimal that is out of a float's range, and so far from 1: on which side?
bool is_huge(std::string_view text) {
  const std::size_t e = text.find_first_of("eE");
  const std::string_view digits = text.substr(0, e);
  const auto point = static_cast<double>(std::min(digits.find('.'), digits.size()));
  const auto leading = static_cast<double>(digits.find_first_not_of("0."));
  if (e == std::string_view::npos) return leading < point;
  const std::string_view power = text.substr(text[e + 1] == '+' ? e + 2 : e + 1);
  double exponent = power.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
  std::from_chars(power.data(), power.data() + power.size(), exponent);
  return point - leading + exponent > 0;
}

template <class Float>
Float parse_float(std::string_view digits, std::chars_format format) {
  Float value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value, format).ec == std::errc{})
    return value;
  return format == std::chars_format::hex || is_huge(digits) ? std::numeric_limits<Float>::infinity() : 0;
}

std::shared_ptr<const Mistake> misfit(std::string_view text, ir::Type type, std::string_view fix, Span span) {
  return std::make_shared<Mistake>(
      Mistake{span, fmt::format("{} does not fit in {}", ticked(text), name(type)), std::string(fix)});
}

// Each width is rounded from the digits, and so only once.
Literal parse_floats(std::string_view digits, std::chars_format format, bool negative, std::string_view text,
                     Span span) {
  const double wide = (negative ? -1.0 : 1.0) * parse_float<double>(digits, format);
  const float narrow = (negative ? -1.0F : 1.0F) * parse_float<float>(digits, format);
  Literal literal;
  literal.in(ir::Type::f64).bits = ir::pack(wide);
  literal.in(ir::Type::f32).bits =
      ir::compute(ir::Op::from_bits, ir::Type::u32, ir::Type::f32, ir::pack(narrow));
  if (std::isinf(wide))
    literal.in(ir::Type::f64).mistake = misfit(text, ir::Type::f64, "infinity is `INF`", span);
  if (std::isinf(narrow))
    literal.in(ir::Type::f32).mistake = misfit(text, ir::Type::f32, "work in f64; infinity is `INF`", span);
  return literal;
}

std::string_view integer_fix(ir::Type type, bool negative, bool fits_64_bits, std::uint64_t size) {
  if (!fits_64_bits) return "add `.0` to make it a float";
  if (negative && !is_signed(type)) return "subtract instead, or work in a signed type";
  if (type == ir::Type::i32 && !negative && size <= UINT32_MAX)
    return "work in u32, or write `i32(u32(...))` for the same bits";
  return type == ir::Type::i64 ? "work in u64" : "work in i64 or u64, or add `.0` to make it a float";
}

}  // namespace

Literal Literal::parse_integer(std::string_view digits, bool negative, Span span) {
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  const std::string plain = without_separators(digits.substr(hexadecimal ? 2 : 0));
  const std::string text = (negative ? "-" : "") + std::string(digits);
  Literal literal = parse_floats(plain, hexadecimal ? std::chars_format::hex : std::chars_format::general,
                                 negative, text, span);

  std::uint64_t size = 0;
  const bool fits_64_bits =
      std::from_chars(plain.data(), plain.data() + plain.size(), size, hexadecimal ? 16 : 10).ec ==
      std::errc{};
  if (fits_64_bits) literal.whole = negative ? -Whole{size} : Whole{size};
  for (const ir::Type type : integer_types) {
    const std::uint64_t largest = is_signed(type) ? sign_bit(type) - (negative ? 0 : 1)
                                  : negative      ? 0
                                                  : all_ones(type);
    literal.in(type).bits = (negative ? -size : size) & all_ones(type);
    if (!fits_64_bits || size > largest)
      literal.in(type).mistake = misfit(text, type, integer_fix(type, negative, fits_64_bits, size), span);
  }
  return literal;
}

Literal Literal::parse_real(std::string_view text, Span span) {
  return parse_floats(without_separators(text), std::chars_format::general, false, text, span);
}

Literal Literal::of(double value) {
  Literal literal;
  literal.in(ir::Type::f64).bits = ir::pack(value);
  literal.in(ir::Type::f32).bits = ir::pack(static_cast<float>(value));
  return literal;
}

ir::Type Literal::fitting_type() const {
  const auto* found = std::ranges::find_if(integer_types, [&](ir::Type type) { return is_true_in(type); });
  if (found == integer_types.end())
    found = std::ranges::find_if(integer_types, [&](ir::Type type) { return !in(type).mistake; });
  return found == integer_types.end() ? ir::Type::i32 : *found;
}

std::optional<Whole> Literal::value_in(ir::Type type) const {
  return in(type).mistake ? std::nullopt : std::optional(whole_of(type, in(type).bits));
}

bool Literal::has_wrapped(ir::Type type) const {
  return in(ir::Type::f64).mistake ||
         ir::unpack<double>(ir::compute(ir::Op::convert, type, ir::Type::f64, in(type).bits)) != exact();
}

}  // namespace bridle::lang
