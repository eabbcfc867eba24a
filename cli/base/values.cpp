#include "base/values.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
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

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += fmt::format("{}{}", text.empty() ? "" : "x", length);
  return text.empty() ? "()" : text;
}

std::string float_text(_Float16 value) {
  const auto exact = static_cast<double>(value);
  for (int decimals = 0; std::isfinite(exact); ++decimals) {
    // Below a power of two the halves lie closer, so of two texts equally near only the larger may read back.
    for (const double near : {exact, exact * (1 + 0x1p-40)}) {
      const double rounded = std::strtod(fmt::format("{:.{}e}", near, decimals).c_str(), nullptr);
      if (static_cast<_Float16>(rounded) == value) return shortest(rounded);
    }
  }
  return shortest(exact);
}

std::string float_text(float value) { return shortest(value); }
std::string float_text(double value) { return shortest(value); }

std::string value_text(const Array& array, std::size_t index) {
  return with_type(array.type(), [&]<class T>(T) -> std::string {
    const T value = static_cast<const T*>(array.data())[index];
    if constexpr (std::is_same_v<T, Byte>) {
      return value == Byte{} ? "false" : "true";
    } else if constexpr (!std::is_integral_v<T>) {
      return float_text(value);
    } else {
      return std::to_string(value);
    }
  });
}

}  // namespace bridle::cli
