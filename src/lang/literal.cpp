#include "lang/literal.hpp"

#include "ir/arithmetic.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

namespace bridle::lang {
namespace {

using ir::Type;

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

}  // namespace

Literal Literal::parse(std::string_view digits, bool negative, Span span) {
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  const std::string plain = without_separators(digits.substr(hexadecimal ? 2 : 0));
  const auto format = hexadecimal ? std::chars_format::hex : std::chars_format::general;
  const double wide = (negative ? -1.0 : 1.0) * parse_float<double>(plain, format);
  const float narrow = (negative ? -1.0F : 1.0F) * parse_float<float>(plain, format);

  Literal literal;
  const bool fits_u32 = wide >= 0 && wide <= UINT32_MAX;
  const auto set = [&](Type type, ir::Bits bits, bool fits, std::string_view fix) {
    literal.in(type).bits = bits;
    if (fits) return;
    literal.in(type).mistake = std::make_shared<Mistake>(Mistake{
        span,
        fmt::format("{} does not fit in {}", quoted((negative ? "-" : "") + std::string(digits)), name(type)),
        std::string(fix)});
  };
  const auto as = [&](Type type) { return ir::compute(ir::Op::convert, Type::f64, type, ir::pack(wide)); };
  set(Type::i32, as(Type::i32), wide >= INT32_MIN && wide <= INT32_MAX,
      fits_u32 ? "work in u32, or write `i32(u32(...))` for the same bits" : "add `.0` to make it an f32");
  set(Type::u32, as(Type::u32), fits_u32, negative ? "subtract instead, or work in i32" : "");
  set(Type::f32, ir::pack(narrow), std::isfinite(narrow), "");
  set(Type::f64, ir::pack(wide), true, "");
  return literal;
}

Type Literal::fitting_type() const {
  return in(Type::i32).mistake && !in(Type::u32).mistake ? Type::u32 : Type::i32;
}

bool Literal::has_wrapped(Type type) const {
  return in(Type::f64).mistake ||
         ir::unpack<double>(ir::compute(ir::Op::convert, type, Type::f64, in(type).bits)) != exact();
}

ir::Bits parse_real(std::string_view text, Span span) {
  const auto value = parse_float<float>(without_separators(text), std::chars_format::general);
  if (std::isinf(value))
    throw Mistake{span, fmt::format("{} does not fit in f32", quoted(text)), "infinity is `INF`"};
  return ir::compute(ir::Op::from_bits, Type::u32, Type::f32, ir::pack(value));
}

}  // namespace bridle::lang
