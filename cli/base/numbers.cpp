#include "base/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/refuse.hpp"
#include "base/values.hpp"

namespace bridle::cli {
namespace {

constexpr std::uint64_t max_signed = std::numeric_limits<std::int64_t>::max();

/// In lower case, and without the underscores that stand between digits.
std::string normalised(std::string_view text) {
  const auto is_digit = [text](std::size_t at) {
    return at < text.size() && std::isxdigit(static_cast<unsigned char>(text[at]));
  };
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '_' && at > 0 && is_digit(at - 1) && is_digit(at + 1)) continue;
    plain += static_cast<char>(std::tolower(static_cast<unsigned char>(text[at])));
  }
  return plain;
}

/// Removes a leading sign, and says whether it was a minus.
bool take_minus(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

template <class Unsigned>
std::optional<Unsigned> read_digits(std::string_view text, int base = 10) {
  Unsigned value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// The value of unsigned decimal text times 10^`shift`, if that is whole and below 2^64. The exponent moves
/// the point in the text.
std::optional<std::uint64_t> read_whole(std::string_view text, std::int64_t shift = 0) {
  if (const std::size_t mark = text.find('e'); mark != std::string_view::npos) {
    std::string_view exponent = text.substr(mark + 1);
    const bool negative = take_minus(exponent);
    const auto magnitude = read_digits<std::uint16_t>(exponent);
    if (!magnitude) return std::nullopt;
    shift += negative ? -*magnitude : *magnitude;
    text = text.substr(0, mark);
  }
  std::string digits(text);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (digits.empty()) return std::nullopt;
  for (; shift < 0 && digits != "0"; ++shift) {
    if (digits.back() != '0') return std::nullopt;
    digits.pop_back();
  }
  if (shift > 0) digits.append(static_cast<std::size_t>(shift), '0');
  return read_digits<std::uint64_t>(digits);
}

std::optional<std::uint64_t> read_count(std::string_view text) {
  if (!text.starts_with("2^")) return read_whole(text);
  const auto power = read_digits<unsigned>(text.substr(2));
  return power && *power < 64 ? std::optional(std::uint64_t{1} << *power) : std::nullopt;
}

template <class T>
std::optional<T> read_integer(std::string_view text) {
  const bool negative = take_minus(text);
  const auto magnitude =
      text.starts_with("0x") ? read_digits<std::uint64_t>(text.substr(2), 16) : read_whole(text);
  T value = 0;
  if (!magnitude || __builtin_mul_overflow(*magnitude, negative ? -1 : 1, &value)) return std::nullopt;
  return value;
}

/// Of the two doubles around the text's value, the odd one. Rounding that to a narrower type is rounding
/// once.
double read_rounded_to_odd(const char* text, char** end) {
  std::fesetround(FE_DOWNWARD);
  const double below = std::strtod(text, end);
  std::fesetround(FE_UPWARD);
  const double above = std::strtod(text, end);
  std::fesetround(FE_TONEAREST);
  return std::bit_cast<std::uint64_t>(below) % 2 == 1 ? below : above;
}

/// Rounded once.
template <class T>
std::optional<T> read_float(const std::string& plain) {
  char* end = nullptr;
  const auto value = static_cast<T>(std::is_same_v<T, double> ? std::strtod(plain.c_str(), &end)
                                                              : read_rounded_to_odd(plain.c_str(), &end));
  return end == plain.c_str() || *end != '\0' ? std::nullopt : std::optional(value);
}

bool overflows(double value, std::string_view plain) {
  return std::isinf(value) && plain.find("inf") == std::string::npos;
}

template <class T>
T parse_as(const Field& param, std::string_view text) {
  const std::string plain = normalised(text);
  if constexpr (std::is_same_v<T, Byte>) {
    if (plain == "true" || plain == "1") return Byte{1};
    if (plain == "false" || plain == "0") return Byte{0};
    refuse("the param `{}` takes true or false, not `{}`", param.name, text);
  } else if constexpr (std::is_integral_v<T>) {
    if (const auto value = read_integer<T>(plain)) return *value;
    refuse("the {} param `{}` takes {}, not `{}`", name(param.type), param.name, range_text(param.type),
           text);
  } else {
    const std::optional<T> value = read_float<T>(plain);
    if (!value) refuse("the param `{}` takes a number, not `{}`", param.name, text);
    if (overflows(static_cast<double>(*value), plain))
      refuse("`{}` is too large for the {} param `{}`", text, name(param.type), param.name);
    return *value;
  }
}

}  // namespace

std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most) {
  const std::optional<std::uint64_t> count = read_count(normalised(text));
  if (!count || *count < least || *count > most) {
    refuse("{} takes a whole number from {} to {}, not `{}`", option, least, most, text);
  }
  return *count;
}

std::uint64_t parse_size(std::string_view option, std::string_view text) {
  static constexpr std::pair<std::string_view, std::uint64_t> units[] = {{"kib", 1ULL << 10},
                                                                         {"mib", 1ULL << 20},
                                                                         {"gib", 1ULL << 30},
                                                                         {"tib", 1ULL << 40},
                                                                         {"kb", 1'000},
                                                                         {"mb", 1'000'000},
                                                                         {"gb", 1'000'000'000},
                                                                         {"tb", 1'000'000'000'000},
                                                                         {"b", 1},
                                                                         {"", 1}};
  const std::string plain = normalised(text);
  const auto& [suffix, unit] =
      *std::ranges::find_if(units, [&](const auto& each) { return plain.ends_with(each.first); });
  const std::string_view number = std::string_view(plain).substr(0, plain.size() - suffix.size());
  std::uint64_t bytes = 0;
  if (const auto whole = read_count(number)) {
    if (!__builtin_mul_overflow(*whole, unit, &bytes)) return bytes;
  } else if (const auto thousandths = read_whole(number, 3); thousandths && unit > 1) {
    if (!__builtin_mul_overflow(*thousandths, unit, &bytes)) return bytes / 1000;
  }
  refuse("{} takes a size below 2^64 bytes, as in 4096, 64MiB or 1.5GB, not `{}`", option, text);
}

Shape parse_shape(std::string_view text) {
  const std::string plain = normalised(text);
  Shape shape;
  for (const std::string_view piece : split(plain, 'x')) {
    const auto length = read_whole(piece);
    if (!length || *length > max_signed) {
      refuse("--shape takes whole numbers below 2^63, as in 1000, 1e10 or 1080x1920, not `{}`", text);
    }
    shape.push_back(static_cast<std::int64_t>(*length));
  }
  if (shape.size() > max_axes) refuse("--shape {} has more than {} axes", text, max_axes);
  if (!value_count(shape)) refuse("--shape {} has 2^63 elements or more", text);
  return shape;
}

bool store_number(std::string_view plain, DataType type, void* target) {
  return with_type(type, [&]<class T>(T) {
    std::optional<T> value;
    if constexpr (std::is_same_v<T, Byte>) {
      if (const auto whole = read_integer<std::uint8_t>(plain); whole && *whole <= 1) value = Byte{*whole};
    } else if constexpr (std::is_integral_v<T>) {
      value = read_integer<T>(plain);
    } else {
      value = read_float<T>(std::string(plain));
      if (value && overflows(static_cast<double>(*value), plain)) return false;
    }
    if (value) *static_cast<T*>(target) = *value;
    return value.has_value();
  });
}

std::string range_text(DataType type) {
  return with_type(type, [type]<class T>(T) -> std::string {
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("a whole number from {} to {}", std::numeric_limits<T>::min(),
                         std::numeric_limits<T>::max());
    } else if (type == DataType::boolean) {
      return "true, false, 1 or 0";
    } else {
      return fmt::format("a number of up to {}", type == DataType::f16   ? "65504"
                                                 : type == DataType::f32 ? "3.4e38"
                                                                         : "1.8e308");
    }
  });
}

std::optional<ParamValue> parse_number(const std::string& name, std::string_view text) {
  const std::string plain = normalised(text);
  if (plain == "true" || plain == "false") return plain == "true";
  if (!read_float<double>(plain)) return std::nullopt;
  const bool is_whole =
      plain.find_first_not_of("+-0123456789") == std::string::npos || plain.find('x') != std::string::npos;
  if (is_whole) return parse_as<std::int64_t>({name, DataType::i64}, text);
  return parse_as<double>({name, DataType::f64}, text);
}

Array parse_param(const Field& param, std::string_view text) {
  Array array(param.type, param.shape);
  const std::vector<std::string_view> pieces = param.shape.empty() ? std::vector{text} : split(text, ',');
  if (pieces.size() != array.size()) {
    refuse("the param `{}` takes {} values with commas between, and `{}` has {}", param.name, array.size(),
           text, pieces.size());
  }
  with_type(param.type, [&]<class T>(T) {
    std::ranges::transform(pieces, static_cast<T*>(array.data()),
                           [&](std::string_view piece) { return parse_as<T>(param, piece); });
  });
  return array;
}

}  // namespace bridle::cli
