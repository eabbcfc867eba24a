// An admitted job on its way to a report, as a Task sees it. It knows nothing of who runs the parts.
#pragma once

#include "runtime/crew.hpp"
#include "schedule/dealer.hpp"

#include <functional>
#include <optional>

namespace bridle::runtime {

/// Any number of threads may `run` parts at once. The rest is for one at a time. All is in a default
/// FloatMode.
class Course {
 public:
  struct Part : schedule::Dealer::Part {
    Crew::Member* member;
  };

  struct Outcome {
    backend::Tally tally;
    std::optional<Error> failure;  ///< The device's.
    bool has_differed = false;     ///< From the interpreter.
    double start = 0;              ///< These two are for a GPU.
    double seconds = 0;
  };

  enum class Next : std::uint8_t { run, wait, finish };

  virtual ~Course() = default;

  /// No part is out, and none will be dealt before a `review`.
  virtual bool needs_review() const = 0;
  /// Starts the devices, changes them, or brings their results home. If it must wait for a GPU's memory,
  /// `wake` is called when it is worth trying again.
  virtual Next review(const std::function<void()>& wake) = 0;

  virtual std::optional<Part> next_part() = 0;
  virtual Outcome run(const Part& part) const = 0;
  /// Gives what Dealer::take_back does. Throws a failure that the job cannot get past.
  virtual double take_back(const Part& part, Outcome outcome) = 0;

  virtual unsigned useful_threads() const = 0;
  /// Deals no more parts.
  virtual void abandon() = 0;

  virtual std::uint64_t work() const = 0;
  virtual std::uint64_t elements_run() const = 0;

  /// Throws the run's failure.
  virtual Report finish() = 0;
};

}  // namespace bridle::runtime
