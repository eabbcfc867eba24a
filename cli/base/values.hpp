// Shapes and single values of arrays whose type is known only at run time.
#pragma once

#include <bridle/bridle.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/stored_array.hpp"

namespace bridle::cli {

/// NumPy's own limit.
inline constexpr std::size_t max_axes = 64;

/// The names of a short vector's parts.
inline constexpr std::string_view part_letters = "xyzw";

constexpr bool is_float(DataType type) { return type >= DataType::f16; }

/// A stored bool, which may hold any byte.
enum class Byte : std::uint8_t {};

/// Calls `visit` with a zero of the C++ type that stores `type`.
template <class Visit>
decltype(auto) with_type(DataType type, Visit&& visit) {
  switch (type) {
    case DataType::boolean: return visit(Byte{});
    case DataType::i8: return visit(std::int8_t{});
    case DataType::u8: return visit(std::uint8_t{});
    case DataType::i16: return visit(std::int16_t{});
    case DataType::u16: return visit(std::uint16_t{});
    case DataType::i32: return visit(std::int32_t{});
    case DataType::u32: return visit(std::uint32_t{});
    case DataType::i64: return visit(std::int64_t{});
    case DataType::u64: return visit(std::uint64_t{});
    case DataType::f16: return visit(_Float16{});
    case DataType::f32: return visit(float{});
    case DataType::f64: break;
  }
  return visit(double{});
}

/// The product of the lengths, if it is below 2^63. As in NumPy, a zero does not excuse the other lengths.
std::optional<std::int64_t> value_count(const Shape& shape);

Shape concatenated(Shape outer, const Shape& inner);

using Strides = std::vector<std::int64_t>;

/// Of items in C order.
Strides packed_strides(const Shape& shape, std::int64_t item_bytes);

/// With commas between.
std::string joined(const std::vector<std::string>& texts);

template <class Named>
std::string names_of(const std::vector<Named>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Named& each : all) names.push_back(each.name);
  return all.empty() ? "nothing" : joined(names);
}

/// The pieces between separators, without the spaces around them.
std::vector<std::string_view> split(std::string_view text, char separator);

/// A stranger's text, short and on one line.
std::string excerpt(std::string_view text, std::size_t most_bytes = 40);

/// As --shape takes it; `()` if there is no axis.
std::string shape_text(const Shape& shape);

/// The fewest digits that read back as the same value, always with a point or an exponent; or `inf`, `-inf`,
/// `nan`.
std::string float_text(double value);

/// The value at a flat index.
std::string value_text(const StoredArray& array, std::size_t index);
void append_value(std::string& text, const StoredArray& array, std::size_t index);

}  // namespace bridle::cli
