// The IR's scalar types, and how their values are held outside a backend.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace bridle::ir {

enum class Type : std::uint8_t { boolean, i32, u32, i64, u64, f32, f64 };

constexpr std::string_view name(Type type) {
  constexpr std::string_view names[] = {"bool", "i32", "u32", "i64", "u64", "f32", "f64"};
  return names[static_cast<int>(type)];
}

constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_signed(Type type) { return type == Type::i32 || type == Type::i64; }
constexpr bool is_integer(Type type) { return is_signed(type) || type == Type::u32 || type == Type::u64; }

constexpr unsigned width(Type type) {
  if (type == Type::boolean) return 1;
  return type == Type::i32 || type == Type::u32 || type == Type::f32 ? 32 : 64;
}

/// The unsigned integer as wide as a number type.
constexpr Type unsigned_like(Type type) { return width(type) == 32 ? Type::u32 : Type::u64; }

/// A value's bit pattern, with zeros above its width. A bool is 0 or 1.
using Bits = std::uint64_t;

constexpr Bits all_ones(Type type) { return ~Bits{0} >> (64 - width(type)); }
constexpr Bits sign_bit(Type type) { return Bits{1} << (width(type) - 1); }

/// The one NaN that a kernel can show.
constexpr Bits canonical_nan(Type type) { return type == Type::f32 ? 0x7FC00000 : 0x7FF8000000000000; }

template <class T>
constexpr Bits pack(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? 1 : 0;
  } else {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(value);
  }
}

template <class T>
constexpr T unpack(Bits bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return bits != 0;
  } else {
    return std::bit_cast<T>(
        static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(bits));
  }
}

/// Holds a value of any integer type.
__extension__ using Whole = __int128;

constexpr Whole whole_of(Type type, Bits bits) {
  const bool is_negative = is_signed(type) && (bits & sign_bit(type)) != 0;
  return Whole{bits} - (is_negative ? Whole{1} << width(type) : 0);
}

}  // namespace bridle::ir
