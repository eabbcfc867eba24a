// An admitted job on its device: made ready, run in parts, and turned into a report. It knows nothing of who
// runs the parts.
#pragma once

#include "base/stopwatch.hpp"
#include "runtime/emitted_in_order.hpp"
#include "runtime/engine.hpp"
#include "runtime/order.hpp"
#include "runtime/staged_job.hpp"
#include "schedule/dealer.hpp"

#include <atomic>
#include <memory>
#include <optional>

namespace bridle::runtime {

/// Any number of threads may `run` parts at once. The rest is for one at a time. All is in a default
/// FloatMode.
class Execution {
 public:
  using Part = schedule::Dealer::Part;

  /// Opens the device, stages the arrays and compiles. What it is given must outlive it.
  Execution(Engine& engine, const Order& order, const std::atomic<bool>& cancel);

  std::optional<Part> next_part();
  backend::Tally run(const Part& part) { return launch_->run(part.range, part.allowance); }
  /// Gives what Dealer::take_back does.
  double take_back(const Part& part, backend::Tally tally);

  unsigned useful_threads() const { return is_decided() ? 0 : dealer_->useful_threads(); }
  /// No part is out, and none is left that could change the verdict.
  bool can_finish() const { return is_decided() && (!dealer_ || dealer_->parts_out() == 0); }
  /// Deals no more parts.
  void abandon() { is_abandoned_ = true; }

  std::uint64_t work() const { return saturating_add(*order_.binding.fixed_work, tally_.work); }
  std::uint64_t elements_run() const { return tally_.elements; }

  /// Throws the run's failure.
  Report finish();

 private:
  bool is_decided() const;
  collect::Workers cancellable_workers() const;
  backend::Pace pace() const;
  void start(const plan::Device& device);
  void finish_on_device();

  Engine& engine_;
  const Order& order_;
  const std::atomic<bool>& cancel_;
  const unsigned threads_;
  Report report_;
  const collect::Workers workers_;
  bool is_on_gpu_ = false;
  bool is_abandoned_ = false;
  Stopwatch watch_;

  std::optional<StagedJob> staged_;
  std::unique_ptr<backend::Launch> launch_;  // These two are absent if there are no elements.
  std::optional<schedule::Dealer> dealer_;
  backend::Tally tally_;
  EmittedInOrder emitted_{order_.kernel->checked};
};

}  // namespace bridle::runtime
