// Where the values of a caller's array lie in memory.
#pragma once

#include <bridle/array.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::runtime {

/// Saturates. Throws `bad_input`, naming `label`, for a negative length.
std::uint64_t count_of(const Shape& shape, std::string_view label);

/// As the command line spells it: `1080x1920`.
std::string shape_text(const Shape& shape);

inline ArrayView read_only(const MutableView& view) {
  return {view.data, view.type, view.shape, view.strides, view.byte_swapped};
}

/// Throws `bad_input`, naming `label`, for a view that cannot describe an array. What follows needs one that
/// can.
void validate(const ArrayView& view, std::string_view label);

std::vector<std::int64_t> strides_of(const ArrayView& view);

/// Whether a backend can use the memory as it is: packed in C order, aligned, and in this machine's byte
/// order.
bool is_plain(const ArrayView& view);

/// Whether the address ranges cross. Interleaved arrays do, without sharing a byte.
bool may_overlap(const ArrayView& a, const ArrayView& b);
bool overlaps(const ArrayView& a, const ArrayView& b);
bool overlaps_itself(const ArrayView& view);

/// Calls `visit(offset, stride, length)`, in bytes from `view.data`, for each run along the last axis, in C
/// order.
template <class Visit>
void for_each_row(const ArrayView& view, Visit visit) {
  if (count_of(view.shape, {}) == 0) return;
  if (view.shape.empty()) return visit(0, 0, 1);
  const std::vector<std::int64_t> strides = strides_of(view);
  std::vector<std::int64_t> position(view.shape.size() - 1);
  std::int64_t offset = 0;
  while (true) {
    visit(offset, strides.back(), view.shape.back());
    std::size_t axis = position.size();
    for (; axis > 0 && ++position[axis - 1] == view.shape[axis - 1]; --axis) {
      offset -= (view.shape[axis - 1] - 1) * strides[axis - 1];
      position[axis - 1] = 0;
    }
    if (axis == 0) return;
    offset += strides[axis - 1];
  }
}

/// Copies packed values into a view of the same type and shape.
void scatter(const Array& values, const MutableView& view);

}  // namespace bridle::runtime
