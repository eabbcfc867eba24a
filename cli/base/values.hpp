// Shapes and single values of arrays whose type is known only at run time.
#pragma once

#include <bridle/bridle.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bridle::cli {

/// NumPy's own limit.
inline constexpr std::size_t max_axes = 64;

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

/// As --shape takes it; `()` if there is no axis.
std::string shape_text(const Shape& shape);

/// The fewest digits that read back as the same value, always with a point or an exponent; or `inf`, `-inf`,
/// `nan`.
std::string float_text(_Float16 value);
std::string float_text(float value);
std::string float_text(double value);

/// The value at a flat index.
std::string value_text(const Array& array, std::size_t index);

}  // namespace bridle::cli
