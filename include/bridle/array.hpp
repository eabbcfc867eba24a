// The arrays that kernels read and write. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/error.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace bridle {

/// How one value is stored. A `boolean` is a byte, true unless it is zero.
enum class DataType : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

/// The type as kernels spell it.
constexpr std::string_view name(DataType type) {
  constexpr std::string_view names[] = {"bool", "i8",  "u8",  "i16", "u16", "i32",
                                        "u32",  "i64", "u64", "f16", "f32", "f64"};
  return names[static_cast<std::size_t>(type)];
}

constexpr std::size_t size_of(DataType type) {
  constexpr std::size_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  return sizes[static_cast<std::size_t>(type)];
}

template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8)
constexpr DataType data_type_of() {
  using enum DataType;
  constexpr bool sign = std::is_signed_v<T>;
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
  if (sizeof(T) == 1) return sign ? i8 : u8;
  if (sizeof(T) == 2) return sign ? i16 : u16;
  if (sizeof(T) == 4) return sign ? i32 : u32;
  return sign ? i64 : u64;
}

/// The length of each axis, rows first.
using Shape = std::vector<std::int64_t>;

class DeviceMemory;

/// The caller's memory, which must outlive every call that is given the view. It may be unaligned.
template <class Void>
struct BasicView {
  Void* data = nullptr;  ///< The value whose indices are all zero.
  DataType type = DataType::f32;
  Shape shape;
  std::vector<std::int64_t> strides;  ///< In bytes, one for each axis; empty means packed in C order.
  bool byte_swapped = false;          ///< Stored in the byte order that is not this machine's.
  /// Set in the views of a DeviceArray, whose `data` only Bridle may read or write.
  DeviceMemory* on_device = nullptr;
};
using ArrayView = BasicView<const void>;
using MutableView = BasicView<void>;

/// Packed values in C order. Copies of an Array share its memory.
class BRIDLE_API Array {
 public:
  /// All zeros. Throws `bad_input` for a negative length, and `over_memory`.
  Array(DataType type, Shape shape);

  /// A copy of `source` as `type`: a float is rounded, and an integer or bool must keep its value exactly.
  /// Otherwise throws `bad_input`, which names `label` and the first such value.
  static Array converted(const ArrayView& source, DataType type, std::string_view label = "the array");

  DataType type() const noexcept { return type_; }
  const Shape& shape() const noexcept { return shape_; }
  std::size_t size() const noexcept { return size_; }
  void* data() const noexcept { return memory_.get(); }
  ArrayView view() const { return {data(), type_, shape_}; }

  /// Throws `bad_input` if `T` is not the array's type.
  template <class T>
  std::span<T> values() const {
    require(data_type_of<T>());
    return {static_cast<T*>(data()), size_};
  }

 private:
  friend struct Internals;
  Array(DataType type, Shape shape, std::shared_ptr<void> memory);
  void require(DataType type) const;

  DataType type_;
  Shape shape_;
  std::size_t size_;
  std::shared_ptr<void> memory_;
};

}  // namespace bridle
