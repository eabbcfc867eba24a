#include "base/values.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <type_traits>

namespace bridle::cli {
namespace {

template <class Number>
void append_number(std::string& text, Number value) {
  std::array<char, 32> digits;
  const std::string_view shortest(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  if constexpr (std::is_integral_v<Number>) {
    text += shortest;
  } else {
    text += std::isnan(value) ? "nan" : shortest;
    if (std::isfinite(value) && std::ranges::none_of(shortest, [](char c) { return c == '.' || c == 'e'; }))
      text += ".0";
  }
}

/// The double with the fewest digits that reads back as this half.
double shortest_double(_Float16 value) {
  const auto exact = static_cast<double>(value);
  for (int decimals = 0; std::isfinite(exact); ++decimals) {
    // Below a power of two the halves lie closer, so of two texts equally near only the larger may read back.
    for (const double near : {exact, exact * (1 + 0x1p-40)}) {
      const double rounded = std::strtod(fmt::format("{:.{}e}", near, decimals).c_str(), nullptr);
      if (static_cast<_Float16>(rounded) == value) return rounded;
    }
  }
  return exact;
}

}  // namespace

std::optional<std::int64_t> value_count(const Shape& shape) {
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t length : shape) {
    if (length == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(count, length, &count)) {
      return std::nullopt;
    }
  }
  return empty ? 0 : count;
}

Shape concatenated(Shape outer, const Shape& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

Strides packed_strides(const Shape& shape, std::int64_t item_bytes) {
  Strides strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; item_bytes *= shape[axis]) strides[axis] = item_bytes;
  return strides;
}

std::string joined(const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all += (all.empty() ? "" : ", ") + text;
  return all;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    std::string_view piece = text.substr(start, end - start);
    while (piece.starts_with(' ')) piece.remove_prefix(1);
    while (piece.ends_with(' ')) piece.remove_suffix(1);
    pieces.push_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::string excerpt(std::string_view text, std::size_t most_bytes) {
  std::size_t end = std::min(text.size(), most_bytes);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;  // Not within a character.
  std::string shown(text.substr(0, end));
  std::ranges::replace(shown, '\t', ' ');
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, '?');
  return end < text.size() ? shown + "..." : shown;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += fmt::format("{}{}", text.empty() ? "" : "x", length);
  return text.empty() ? "()" : text;
}

std::string float_text(double value) {
  std::string text;
  append_number(text, value);
  return text;
}

std::string value_text(const StoredArray& array, std::size_t index) {
  std::string text;
  append_value(text, array, index);
  return text;
}

void append_value(std::string& text, const StoredArray& array, std::size_t index) {
  with_type(array.type(), [&]<class T>(T) {
    const T value = static_cast<const T*>(array.data())[index];
    if constexpr (std::is_same_v<T, Byte>) {
      text += value == Byte{} ? "false" : "true";
    } else if constexpr (std::is_same_v<T, _Float16>) {
      append_number(text, shortest_double(value));
    } else {
      append_number(text, value);
    }
  });
}

}  // namespace bridle::cli
