// NumPy's broadcasting, brought down to the few axes that a kernel must tell apart.
#pragma once

#include <bridle/array.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace bridle::formula {

/// Nothing if the shapes do not fit.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// With a length of 1 on each axis whose values all lie in one place, so that none is copied out.
ArrayView without_repeats(ArrayView view);

/// Neighbouring axes, along all or none of which each operand varies, so that they act as one.
struct Run {
  std::vector<bool> varies;  ///< For each operand.
  bool is_reduced = false;

  bool operator==(const Run&) const = default;
};

struct Runs {
  std::vector<Run> runs;  ///< Outermost first. Axes of length 1 are in none.
  Shape lengths;
};

/// `whole` is what the operands broadcast to. The reduced axis is always a run of its own.
Runs find_runs(const Shape& whole, std::span<const Shape> operands, std::optional<std::size_t> reduced_axis);

}  // namespace bridle::formula
