#include "runtime/views.hpp"

#include "base/failure.hpp"
#include "base/saturating.hpp"

namespace bridle::runtime {

std::uint64_t count_of(const Shape& shape, const Label& label) {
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

Shape concatenated(Shape first, const Shape& last) {
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

void validate(const ArrayView& view, const Label& label) {
  if (view.type > DataType::f64) fail(Status::bad_input, "{} has no known type", label);
  if (count_of(view.shape, label) > 0 && view.data == nullptr)
    fail(Status::bad_input, "{} has no data", label);
  if (!view.strides.empty() && view.strides.size() != view.shape.size()) {
    fail(Status::bad_input, "{} has {} strides for {} axes", label, view.strides.size(), view.shape.size());
  }
}

bool is_plain(const ArrayView& view) {
  std::uint64_t packed = size_of(view.type);
  for (std::size_t axis = view.strides.size(); axis-- > 0; packed *= view.shape[axis]) {
    if (view.shape[axis] > 1 && view.strides[axis] != static_cast<std::int64_t>(packed)) return false;
  }
  return !view.byte_swapped && reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.type) == 0;
}

}  // namespace bridle::runtime
