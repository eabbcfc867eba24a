// The language's types, as the generator knows them.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::test {

/// Unlike `+`, a braced list is evaluated in order, so its parts may draw random numbers.
std::string concat(std::initializer_list<std::string_view> parts);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// The const that is added to the length of a stretching array. Nothing reads the items that it adds.
inline constexpr std::string_view spare = "SPARE";

/// An array of more values lives in memory, and a smaller one in registers.
inline constexpr int most_in_registers = 16;

struct Type {
  enum class Kind : std::uint8_t { scalar, vector, matrix, array, record };

  Type(DataType scalar = DataType::i32) : name(bridle::name(scalar)), lane(scalar) {}

  static Type vector(int length);
  static Type matrix(int length);
  static Type array(const Type& item, int length, bool stretches = false);
  static Type record(std::string name, std::vector<Type> fields);

  bool operator==(const Type& other) const { return name == other.name; }
  bool is_scalar() const { return kind == Kind::scalar; }
  const Type& item() const { return parts[0]; }

  /// How many scalars it has.
  int values() const;
  /// What it reads as: with no storage type, but in a record.
  Type value_type() const;
  /// Whether it, a part of it or a swizzle of that reads as `wanted`.
  bool holds(const Type& wanted) const;
  std::string length_text() const;

  std::string name;  ///< As source.
  Kind kind = Kind::scalar;
  DataType lane;  ///< Of its scalars, unless it holds a record.
  int length = 0;
  bool stretches = false;
  std::vector<Type> parts;  ///< A record's fields, or else the one type of its items.
};

std::string field_name(std::size_t field);

/// The arrays that a caller binds for a declaration.
std::vector<Field> fields_of(const std::string& name, const Type& type);

constexpr bool is_float(DataType type) {
  return type == DataType::f16 || type == DataType::f32 || type == DataType::f64;
}

}  // namespace bridle::test
