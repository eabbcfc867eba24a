// One kernel's job on its devices: made ready, run in legs and parts, and turned into a report.
#pragma once

#include "base/stopwatch.hpp"
#include "runtime/bound_device_arrays.hpp"
#include "runtime/course.hpp"
#include "runtime/emitted_in_order.hpp"
#include "runtime/itinerary.hpp"
#include "runtime/shadow.hpp"
#include "runtime/staged_job.hpp"

#include <atomic>

namespace bridle::runtime {

/// They throw `cancelled`, with the report's work. What they are given must outlive them.
collect::Workers cancellable_workers(Engine& engine, Priority priority, unsigned threads,
                                     const std::atomic<bool>& cancel, const Report& report);

class Execution final : public Course {
 public:
  /// Opens the devices and stages the arrays. What it is given must outlive it, but for the assignment
  /// itself.
  Execution(Engine& engine, const Assignment& job, const std::atomic<bool>& cancel);

  bool needs_review() const override { return is_paused() && (!dealer_ || dealer_->parts_out() == 0); }
  Next review(const std::function<void()>& wake) override;

  std::optional<Part> next_part() override;
  Outcome run(const Part& part) const override;
  double take_back(const Part& part, Outcome outcome) override;

  unsigned useful_threads() const override { return is_paused() ? 0 : dealer_->useful_threads(); }
  void abandon() override { is_abandoned_ = true; }

  std::uint64_t work() const override { return saturating_add(*job_.binding.fixed_work, tally_.work); }
  std::uint64_t elements_run() const override { return tally_.elements; }

  Report finish() override;

 private:
  using Leg = Itinerary::Leg;

  // execution.cpp
  bool has_failed() const;
  bool is_paused() const;
  void follow_pace(backend::Pace pace);
  void note_failure(const Part& part, const Outcome& outcome);
  bool can_hand_over() const;
  std::unique_ptr<EmittedInOrder> nothing_emitted() const;
  Outcome attempt(const Part& part) const;
  void leave_lessons();
  void run_fringes();
  void judge_outcome() const;

  // execution_legs.cpp
  void note_devices();
  bool trace();
  bool launch_leg();
  bool start_leg();
  bool end_leg();
  bool end_check();
  bool bring_home(bool is_done);
  void hand_over();
  void start_again();

  Engine& engine_;
  const Assignment job_;
  const ir::Kernel& kernel_ = job_.kernel->checked;
  const std::atomic<bool>& cancel_;
  const std::shared_ptr<Dossier> dossier_;
  Report report_;
  plan::Record& record_;  // The report's.
  const collect::Workers workers_ =
      cancellable_workers(engine_, job_.options.priority, record_.job.threads, cancel_, report_);
  const backend::Range own_ = own_elements(job_.binding);
  const backend::Range dealt_;  // All of those but the fringes.
  Stopwatch watch_;
  const Stopwatch since_start_ = watch_;

  std::optional<BoundDeviceArrays> device_arrays_;
  std::optional<StagedJob> staged_;
  BatchLog log_;
  Crew crew_{engine_, job_, *dossier_, workers_, log_};
  std::optional<Itinerary> itinerary_;
  Leg leg_;
  std::optional<Shadow> shadow_;
  bool is_launched_ = false;
  bool is_running_ = false;
  bool is_abandoned_ = false;
  bool is_traced_ = false;
  bool awaits_native_code_ = false;
  bool needs_pipeline_ = false;
  Docket::Stretch stretch_;  // Of the present leg.
  double start_seconds_ = 0;
  std::uint64_t legs_run_ = 0;
  std::uint64_t parts_run_ = 0;
  Batch on_host_;  // When the present crew started, and for how long it has run.

  std::optional<schedule::Dealer> dealer_;
  backend::Tally tally_;
  std::unique_ptr<EmittedInOrder> emitted_ = nothing_emitted();
};

}  // namespace bridle::runtime
