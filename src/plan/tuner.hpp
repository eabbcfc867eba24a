// Gives each form of a kernel its turns at slices of a job, and finds the quickest. No effects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace bridle::plan {

/// Forms are known by their numbers, and the first is the one that the backend chose.
class Tuner {
 public:
  struct Trial {
    std::size_t form;
    std::uint64_t first;
    std::uint64_t count;
  };

  /// Slices are multiples of `granule`, a power of two.
  Tuner(std::size_t forms, std::uint64_t elements, std::uint64_t granule, double predicted_seconds);

  /// Absent once all have been made, or if the job has too few elements.
  std::optional<Trial> next() const;
  /// For the trial that `next` gave. Slices differ in their work, so time is reckoned by the op.
  void note(double seconds, std::uint64_t work);

  std::size_t trials_made() const { return made_; }
  std::size_t trials_left() const { return rounds * best_.size() - made_; }
  /// Of the whole job, going by the last trial.
  double expected_seconds() const { return expected_seconds_; }
  /// Absent unless all have been made. The first wins unless another is clearly quicker.
  std::optional<std::size_t> winner() const;

 private:
  static constexpr std::size_t rounds = 2;

  std::uint64_t elements_;
  std::uint64_t slice_;
  std::size_t made_ = 0;
  double expected_seconds_ = 0;
  std::vector<double> best_;  // Seconds for an op.
};

}  // namespace bridle::plan
