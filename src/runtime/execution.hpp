// An admitted job on its devices: made ready, run in parts, and turned into a report. It knows nothing of who
// runs the parts.
#pragma once

#include "base/stopwatch.hpp"
#include "runtime/bound_device_arrays.hpp"
#include "runtime/crew.hpp"
#include "runtime/emitted_in_order.hpp"
#include "runtime/order.hpp"
#include "runtime/staged_job.hpp"
#include "schedule/dealer.hpp"

#include <atomic>
#include <functional>
#include <optional>

namespace bridle::runtime {

/// Any number of threads may `run` parts at once. The rest is for one at a time. All is in a default
/// FloatMode.
class Execution {
 public:
  struct Part : schedule::Dealer::Part {
    Crew::Member* member;
  };

  struct Outcome {
    backend::Tally tally;
    std::optional<Error> failure;  ///< The device's.
    double start = 0;              ///< These two are for a GPU.
    double seconds = 0;
  };

  enum class Next : std::uint8_t { run, wait, finish };

  /// Opens the devices and stages the arrays. What it is given must outlive it.
  Execution(Engine& engine, const Order& order, const std::atomic<bool>& cancel);

  /// No part is out, and none will be dealt before a `review`.
  bool needs_review() const { return is_paused() && (!dealer_ || dealer_->parts_out() == 0); }
  /// Starts the devices, replaces those that have failed, or brings their results home. If it must wait for a
  /// GPU's memory, `wake` is called when it is worth trying again.
  Next review(std::function<void()> wake);

  std::optional<Part> next_part();
  Outcome run(const Part& part) const;
  /// Gives what Dealer::take_back does. Throws a failure that the job cannot get past.
  double take_back(const Part& part, Outcome outcome);

  unsigned useful_threads() const { return is_paused() ? 0 : dealer_->useful_threads(); }
  /// Deals no more parts.
  void abandon() { is_abandoned_ = true; }

  std::uint64_t work() const { return saturating_add(*order_.binding.fixed_work, tally_.work); }
  std::uint64_t elements_run() const { return tally_.elements; }

  /// Throws the run's failure.
  Report finish();

 private:
  bool has_failed() const;
  bool is_paused() const;
  collect::Workers cancellable_workers() const;
  backend::Pace adapted(backend::Pace pace) const;
  void note_devices();
  bool start();
  void start_again();
  bool finish_on_devices();

  Engine& engine_;
  const Order& order_;
  const std::atomic<bool>& cancel_;
  const unsigned threads_;
  Report report_;
  const collect::Workers workers_;
  Stopwatch watch_;
  const Stopwatch since_start_ = watch_;

  std::optional<BoundDeviceArrays> device_arrays_;
  std::optional<StagedJob> staged_;
  BatchLog log_;
  Crew crew_{engine_, *order_.kernel, order_.binding, order_.options, workers_, log_};
  bool is_running_ = false;
  bool is_abandoned_ = false;
  Batch last_stretch_;  // When the present crew started, and for how long it ran.

  std::optional<schedule::Dealer> dealer_;
  backend::Tally tally_;
  std::optional<EmittedInOrder> emitted_{order_.kernel->checked};
};

}  // namespace bridle::runtime
