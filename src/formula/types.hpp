// A formula computes in five types, NumExpr's: bool, i32, i64, f32 and f64. Each converts to those after it,
// which is also their order in DataType.
#pragma once

#include <bridle/array.hpp>

namespace bridle::formula {

constexpr bool is_float(DataType type) { return type >= DataType::f16; }
constexpr bool is_integer(DataType type) { return type != DataType::boolean && !is_float(type); }

constexpr bool is_unsigned(DataType type) {
  using enum DataType;
  return type == u8 || type == u16 || type == u32 || type == u64;
}

/// The type that an array's values have in a formula.
constexpr DataType computed_type(DataType stored) {
  using enum DataType;
  if (is_integer(stored)) return stored <= i32 ? i32 : i64;
  return stored == f16 ? f32 : stored;
}

/// NumPy's `same_kind` rule: to no lower a kind, of bool, unsigned, signed and float.
constexpr bool can_store(DataType value, DataType stored) {
  if (value == DataType::boolean || is_float(stored)) return true;
  return is_integer(value) && is_integer(stored) && !is_unsigned(stored);
}

}  // namespace bridle::formula
