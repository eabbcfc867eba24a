#include "runtime/views.hpp"

#include "base/failure.hpp"
#include "base/saturating.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace bridle::runtime {
namespace {

// The addresses [low, high) from an array's lowest byte to its highest.
struct Reach {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
};

Reach reach_of(const ArrayView& view) {
  if (count_of(view.shape, {}) == 0) return {};
  const auto origin = reinterpret_cast<std::uintptr_t>(view.data);
  Reach reach{origin, origin + size_of(view.type)};
  const std::vector<std::int64_t> strides = strides_of(view);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    (strides[axis] < 0 ? reach.low : reach.high) +=
        static_cast<std::uintptr_t>(strides[axis]) * (view.shape[axis] - 1);
  }
  return reach;
}

// Whether all steps in both are multiples of a period, in which each has bytes of its own, as fields of
// structs do.
bool are_interleaved(const ArrayView& a, const ArrayView& b) {
  std::int64_t period = 0;
  for (const ArrayView* view : {&a, &b}) {
    for (const std::int64_t stride : strides_of(*view)) period = std::gcd(period, stride);
  }
  if (period == 0) return false;
  const std::int64_t distance =
      reinterpret_cast<std::intptr_t>(b.data) - reinterpret_cast<std::intptr_t>(a.data);
  const std::int64_t phase = (distance % period + period) % period;
  return std::cmp_greater_equal(phase, size_of(a.type)) &&
         std::cmp_greater_equal(period - phase, size_of(b.type));
}

// Marks the view's bytes in a map of `reach`, and says whether any was marked already.
bool mark(const ArrayView& view, const Reach& reach, std::vector<bool>& marks) {
  bool clash = false;
  const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(view.data) - reach.low;
  for_each_row(view, [&](std::int64_t offset, std::int64_t stride, std::int64_t length) {
    for (std::int64_t k = 0; k < length && !clash; ++k) {
      for (std::size_t byte = 0; byte < size_of(view.type); ++byte) {
        const std::uintptr_t at = origin + offset + k * stride + byte;
        if (at >= marks.size()) continue;
        clash = clash || marks[at];
        marks[at] = true;
      }
    }
  });
  return clash;
}

}  // namespace

std::uint64_t count_of(const Shape& shape, std::string_view label) {
  std::uint64_t count = 1;
  for (const std::int64_t length : shape) {
    if (length < 0) fail(Status::bad_input, "{} has a negative length, {}", label, length);
    count = saturating_mul(count, length);
  }
  return count;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += fmt::format("{}{}", text.empty() ? "" : "x", length);
  return shape.empty() ? "()" : text;
}

void validate(const ArrayView& view, std::string_view label) {
  if (view.type > DataType::f64) fail(Status::bad_input, "{} has no known type", label);
  if (count_of(view.shape, label) > 0 && view.data == nullptr)
    fail(Status::bad_input, "{} has no data", label);
  if (!view.strides.empty() && view.strides.size() != view.shape.size()) {
    fail(Status::bad_input, "{} has {} strides for {} axes", label, view.strides.size(), view.shape.size());
  }
}

std::vector<std::int64_t> strides_of(const ArrayView& view) {
  if (!view.strides.empty()) return view.strides;
  std::vector<std::int64_t> strides(view.shape.size());
  std::uint64_t stride = size_of(view.type);
  for (std::size_t axis = strides.size(); axis-- > 0; stride *= view.shape[axis]) {
    strides[axis] = static_cast<std::int64_t>(stride);
  }
  return strides;
}

bool is_plain(const ArrayView& view) {
  const std::vector<std::int64_t> packed = strides_of({nullptr, view.type, view.shape});
  for (std::size_t axis = 0; axis < view.strides.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != packed[axis]) return false;
  }
  return !view.byte_swapped && reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.type) == 0;
}

bool may_overlap(const ArrayView& a, const ArrayView& b) {
  const Reach first = reach_of(a);
  const Reach second = reach_of(b);
  return first.low < second.high && second.low < first.high;
}

bool overlaps(const ArrayView& a, const ArrayView& b) {
  if (!may_overlap(a, b) || are_interleaved(a, b)) return false;
  const Reach reach = reach_of(a);
  std::vector<bool> marks(reach.high - reach.low);
  return mark(a, reach, marks) || mark(b, reach, marks);
}

bool overlaps_itself(const ArrayView& view) {
  // In all but odd layouts, each axis steps over everything that the finer ones span.
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  const std::vector<std::int64_t> strides = strides_of(view);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (view.shape[axis] > 1) axes.emplace_back(std::abs(strides[axis]), view.shape[axis]);
  }
  std::ranges::sort(axes);
  auto spanned = static_cast<std::int64_t>(size_of(view.type));
  for (const auto& [stride, length] : axes) {
    if (stride < spanned) {
      const Reach reach = reach_of(view);
      std::vector<bool> marks(reach.high - reach.low);
      return mark(view, reach, marks);
    }
    spanned += stride * (length - 1);
  }
  return false;
}

void scatter(const Array& values, const MutableView& view) {
  const std::size_t size = size_of(view.type);
  const auto* next = static_cast<const std::byte*>(values.data());
  for_each_row(read_only(view), [&](std::int64_t offset, std::int64_t stride, std::int64_t length) {
    std::byte* row = static_cast<std::byte*>(view.data) + offset;
    for (std::int64_t k = 0; k < length; ++k, next += size) {
      if (view.byte_swapped) {
        std::reverse_copy(next, next + size, row + k * stride);
      } else {
        std::copy_n(next, size, row + k * stride);
      }
    }
  });
}

}  // namespace bridle::runtime
