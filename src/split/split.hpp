// One job in *portions*, which are ranges of its elements that run on different machines. Failures throw
// Error.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bridle::split {

/// From the first up to, but not including, the second.
using Interval = std::pair<std::uint64_t, std::uint64_t>;

/// Zeros, of which only the pages that are written take memory. It stands for an array that is elsewhere.
BRIDLE_API Array sparse_zeros(DataType type, Shape shape);

/// The whole job, as one machine would judge it. It reads no array.
class BRIDLE_API Outline {
 public:
  /// Throws what a run would, before it has looked at any value.
  Outline(const Runtime& runtime, const Kernel& kernel, const Arguments& arguments,
          const RunOptions& options);

  std::uint64_t emit_limit() const;
  bool can_pass_emit_limit() const;

  /// For each Field of an `input`: all the cells that these elements can read, whatever the data.
  std::map<std::string, std::vector<Interval>> reads(Interval elements) const;

  /// With the sums over all portions. Throws `over_budget` or `over_output`.
  void judge(std::uint64_t work, std::uint64_t emitted_bytes) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// As Runtime::submit, with the portion's own worst case and memory. Each `input` and `inout` is in `inputs`,
/// with its whole shape and declared type, and packed; only the cells that the portion reads matter. An
/// error's `work` is the portion's, and `emitted` gives its bytes. The results are:
///
/// - of an `output` or `inout`, the portion's elements along one axis;
/// - of an `emit`, what they emitted;
/// - of a `scan`, their *leaves*;
/// - of a `reduce` or `scatter`, their *summary*.
BRIDLE_API JobHandle submit(Runtime& runtime, const Kernel& kernel, Arguments arguments, RunOptions options,
                            Interval elements);

/// The rest take a collector's name, and arrays that came from here.
BRIDLE_API Array summary_of_leaves(const Kernel& kernel, std::string_view scan, std::uint64_t first,
                                   const ArrayView& leaves);

/// Of one or more summaries, in any order.
BRIDLE_API Array merged(const Kernel& kernel, std::string_view name, std::span<const ArrayView> summaries);

/// Of a `reduce` or `scatter`, from the summary of all elements.
BRIDLE_API Array result_of(const Kernel& kernel, std::string_view name, const ArrayView& summary);

/// `before` is the summary of all the elements before `first`.
BRIDLE_API Array running_values(const Kernel& kernel, std::string_view scan, std::uint64_t first,
                                const ArrayView& leaves, const ArrayView& before);

}  // namespace bridle::split
