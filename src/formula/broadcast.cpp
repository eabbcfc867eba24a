#include "formula/broadcast.hpp"

#include <algorithm>
#include <utility>

namespace bridle::formula {
namespace {

// On `axis` of `rank`, when the shapes are aligned at their ends.
std::int64_t length_at(const Shape& shape, std::size_t axis, std::size_t rank) {
  return axis + shape.size() < rank ? 1 : shape[axis + shape.size() - rank];
}

}  // namespace

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape whole(std::max(a.size(), b.size()));
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    const std::int64_t first = length_at(a, axis, whole.size());
    const std::int64_t second = length_at(b, axis, whole.size());
    if (first != second && first != 1 && second != 1) return std::nullopt;
    whole[axis] = first == 1 ? second : first;
  }
  return whole;
}

ArrayView without_repeats(ArrayView view) {
  for (std::size_t axis = 0; axis < view.strides.size(); ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = std::min<std::int64_t>(view.shape[axis], 1);
  }
  return view;
}

Runs find_runs(const Shape& whole, std::span<const Shape> operands, std::optional<std::size_t> reduced_axis) {
  // With no values nothing is read, and the other lengths may have any product.
  const bool is_empty = std::ranges::count(whole, 0) > 0;
  Runs found;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    Run run{.is_reduced = axis == reduced_axis};
    if (!run.is_reduced && (is_empty || whole[axis] == 1)) continue;
    for (const Shape& shape : operands) run.varies.push_back(length_at(shape, axis, whole.size()) != 1);
    if (!found.runs.empty() && found.runs.back() == run) {
      found.lengths.back() *= whole[axis];
    } else {
      found.runs.push_back(std::move(run));
      found.lengths.push_back(whole[axis]);
    }
  }
  return found;
}

}  // namespace bridle::formula
