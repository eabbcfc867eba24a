#include "values.hpp"

#include <fmt/core.h>

#include <cmath>
#include <type_traits>

namespace bridle::cli {
namespace {

template <class Float>
std::string shortest(Float value) {
  if (std::isnan(value)) return "nan";
  std::string text = fmt::format("{}", value);
  if (std::isfinite(value) && text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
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

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += fmt::format("{}{}", text.empty() ? "" : "x", length);
  return text.empty() ? "()" : text;
}

std::string float_text(float value) { return shortest(value); }
std::string float_text(double value) { return shortest(value); }

std::string value_text(const Array& array, std::size_t index) {
  return with_type(array.type(), [&]<class T>(T) -> std::string {
    const T value = static_cast<const T*>(array.data())[index];
    if constexpr (std::is_same_v<T, Byte>) {
      return value == Byte{} ? "false" : "true";
    } else if constexpr (std::is_floating_point_v<T>) {
      return float_text(value);
    } else {
      return std::to_string(value);
    }
  });
}

}  // namespace bridle::cli
