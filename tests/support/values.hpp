// Arrays held as bit patterns, so that comparing them tells -0 from +0 and one NaN from another.
#pragma once

#include <bridle/bridle.hpp>

#include <bit>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace bridle::test {

/// A stored value, zero-extended.
using Bits = std::uint64_t;

constexpr Bits bits_of(bool value) { return value ? 1 : 0; }
constexpr Bits bits_of(std::int32_t value) { return static_cast<std::uint32_t>(value); }
constexpr Bits bits_of(std::uint32_t value) { return value; }
constexpr Bits bits_of(std::int64_t value) { return static_cast<Bits>(value); }
constexpr Bits bits_of(std::uint64_t value) { return value; }
constexpr Bits bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr Bits bits_of(double value) { return std::bit_cast<Bits>(value); }

template <class T>
constexpr T value_of(Bits bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return bits != 0;
  } else if constexpr (sizeof(T) == sizeof(Bits)) {
    return std::bit_cast<T>(bits);
  } else {
    return std::bit_cast<T>(static_cast<std::uint32_t>(bits));
  }
}

struct Values {
  DataType type = DataType::i32;
  Shape shape;
  std::vector<Bits> bits;  ///< In C order.

  bool operator==(const Values&) const = default;
  Values shaped(Shape new_shape) const { return {type, std::move(new_shape), bits}; }
};

/// An array of one axis.
Values array_of(DataType type, std::vector<Bits> bits);

template <class T>
Values array_of(const std::vector<T>& values) {
  std::vector<Bits> bits;
  bits.reserve(values.size());
  for (const T value : values) bits.push_back(bits_of(value));
  return array_of(data_type_of<T>(), std::move(bits));
}

/// A copy of a packed array.
Values values_in(const ArrayView& packed);
void store(const Values& values, void* packed);

std::size_t count_of(const Shape& shape);

/// Where arithmetic on the type has its special cases, with a few ordinary values.
const std::vector<Bits>& edge_values(DataType type);

/// As a param.
ParamValue scalar_of(DataType type, Bits bits);
ParamValue param_of(const Values& values);

/// As source that takes the type of what it meets, such as `(-1.5)`.
std::string literal(DataType type, Bits bits);

/// As source that keeps its type, such as `u32(7)`.
std::string typed_literal(DataType type, Bits bits);

/// For people, such as `1.5 (0x3fc00000)`.
std::string show(DataType type, Bits bits);

std::ostream& operator<<(std::ostream& stream, const Values& values);

}  // namespace bridle::test
