#include "numbers.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>

#include "refuse.hpp"
#include "values.hpp"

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
bool take_sign(std::string_view& text) {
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

/// The value of unsigned decimal text, if it is whole and below 2^64. The exponent moves the point in the
/// text.
std::optional<std::uint64_t> read_whole(std::string_view text) {
  std::int64_t shift = 0;
  if (const std::size_t mark = text.find('e'); mark != std::string_view::npos) {
    std::string_view exponent = text.substr(mark + 1);
    const bool negative = take_sign(exponent);
    const auto magnitude = read_digits<std::uint16_t>(exponent);
    if (!magnitude) return std::nullopt;
    shift = negative ? -*magnitude : *magnitude;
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

std::optional<std::int64_t> read_integer(std::string_view text) {
  const bool negative = take_sign(text);
  const auto magnitude =
      text.starts_with("0x") ? read_digits<std::uint64_t>(text.substr(2), 16) : read_whole(text);
  if (!magnitude || *magnitude > max_signed + negative) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
}

template <class T>
ParamValue parse_as(const Declaration& param, std::string_view text) {
  const std::string plain = normalised(text);
  if constexpr (std::is_same_v<T, Byte>) {
    if (plain == "true" || plain == "1") return true;
    if (plain == "false" || plain == "0") return false;
    refuse("the param `{}` takes true or false, not `{}`", param.name, text);
  } else if constexpr (std::is_floating_point_v<T>) {
    // Reading an f32 as a double first would round it twice.
    char* end = nullptr;
    errno = 0;
    const double value =
        std::is_same_v<T, float> ? std::strtof(plain.c_str(), &end) : std::strtod(plain.c_str(), &end);
    if (end == plain.c_str() || *end != '\0')
      refuse("the param `{}` takes a number, not `{}`", param.name, text);
    if (errno == ERANGE && std::isinf(value)) {
      refuse("`{}` is too large for the {} param `{}`", text, name(param.type), param.name);
    }
    return value;
  } else {
    using Limits = std::numeric_limits<T>;
    const auto value = read_integer(plain);
    if (value && std::in_range<T>(*value)) return *value;
    refuse("the {} param `{}` takes a whole number from {} to {}, not `{}`", name(param.type), param.name,
           Limits::min(), Limits::max(), text);
  }
}

}  // namespace

std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most) {
  const auto count = read_whole(normalised(text));
  if (!count || *count < least || *count > most) {
    refuse("{} takes a whole number from {} to {}, not `{}`", option, least, most, text);
  }
  return *count;
}

Shape parse_shape(std::string_view text) {
  const std::string plain = normalised(text);
  Shape shape;
  for (std::size_t start = 0; start <= plain.size();) {
    const std::size_t end = std::min(plain.find('x', start), plain.size());
    const auto length = read_whole(std::string_view(plain).substr(start, end - start));
    if (!length || *length > max_signed) {
      refuse("--shape takes whole numbers below 2^63, as in 1000, 1e9 or 1080x1920, not `{}`", text);
    }
    shape.push_back(static_cast<std::int64_t>(*length));
    start = end + 1;
  }
  if (shape.size() > max_axes) refuse("--shape {} has more than {} axes", text, max_axes);
  if (!value_count(shape)) refuse("--shape {} has 2^63 elements or more", text);
  return shape;
}

ParamValue parse_param(const Declaration& param, std::string_view text) {
  return with_type(param.type, [&]<class T>(T) { return parse_as<T>(param, text); });
}

}  // namespace bridle::cli
