// Which cells of its inputs a range of elements can read, known before they run.
#pragma once

#include "ir/kernel.hpp"

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace bridle::analysis {

/// From `first` up to, but not including, `end`.
struct Interval {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  bool operator==(const Interval&) const = default;
};
using Intervals = std::vector<Interval>;

/// For one run. Thread-safe. The kernel must outlive it.
class Reach {
 public:
  /// `arguments` follows Kernel::arguments, and `input_cells` gives the length of each of Kernel::inputs.
  Reach(const ir::Kernel& kernel, std::span<const ir::Bits> arguments,
        std::vector<std::uint64_t> input_cells);
  ~Reach();

  /// For each input, intervals that hold every cell that the elements can read, whatever the data. They are
  /// ascending, apart, not empty, and inside the input. `elements` is not empty.
  std::vector<Intervals> of(Interval elements) const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

}  // namespace bridle::analysis
