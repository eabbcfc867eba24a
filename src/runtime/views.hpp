// Where the values of a caller's array lie in memory.
#pragma once

#include "base/saturating.hpp"
#include "runtime/label.hpp"

#include <bridle/array.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::runtime {

/// Saturates. Throws `bad_input`, naming `label`, for a negative length.
std::uint64_t count_of(const Shape& shape, const Label& label);

inline std::uint64_t byte_count(DataType type, const Shape& shape, const Label& label = {}) {
  return saturating_mul(count_of(shape, label), size_of(type));
}

/// As the command line spells it: `1080x1920`.
std::string shape_text(const Shape& shape);

Shape concatenated(Shape first, const Shape& last);

inline std::span<std::byte> bytes_of(const Array& array) {
  return {static_cast<std::byte*>(array.data()), array.size() * size_of(array.type())};
}

inline ArrayView read_only(const MutableView& view) {
  return {view.data, view.type, view.shape, view.strides, view.byte_swapped, view.on_device};
}

/// Throws `bad_input`, naming `label`, for a view that cannot describe an array. What follows needs one that
/// can.
void validate(const ArrayView& view, const Label& label);

/// Whether a backend can use the memory as it is: packed in C order, aligned, and in this machine's byte
/// order.
bool is_plain(const ArrayView& view);

}  // namespace bridle::runtime
