// A pipeline's job: its kernels, one after another and step after step, under one budget.
#pragma once

#include "runtime/execution.hpp"
#include "runtime/pipeline/grouping.hpp"
#include "runtime/pipeline/stock.hpp"

namespace bridle::runtime {

/// Whatever is fused, the outcome is that of running each stage in turn and stopping at the first that fails.
/// So a fused kernel that fails is run again, stage by stage.
class Sequence final : public Course {
 public:
  /// What it is given must outlive it, but for the assignment itself.
  Sequence(Engine& engine, const Assignment& job, const std::atomic<bool>& cancel);

  bool needs_review() const override { return !launch_ || launch_->execution->needs_review(); }
  Next review(const std::function<void()>& wake) override;

  std::optional<Part> next_part() override {
    return launch_ ? launch_->execution->next_part() : std::nullopt;
  }
  Outcome run(const Part& part) const override { return launch_->execution->run(part); }
  double take_back(const Part& part, Outcome outcome) override;

  unsigned useful_threads() const override { return launch_ ? launch_->execution->useful_threads() : 0; }
  void abandon() override;

  std::uint64_t work() const override {
    return saturating_add(report_.work, launch_ ? launch_->execution->work() : 0);
  }
  std::uint64_t elements_run() const override {
    return elements_run_ + (launch_ ? launch_->execution->elements_run() : 0);
  }

  Report finish() override;

 private:
  // What admission would have been told of the stages so far.
  struct Spent {
    std::uint64_t worst_case = 0;
    std::uint64_t bytes = 0;  // These two are of this step.
    std::uint64_t emitted_bytes = 0;
  };

  // One kernel's run.
  struct Launch {
    std::shared_ptr<CompiledKernel> kernel;
    std::vector<std::unique_ptr<BoundStage>> stages;
    Binding binding;
    Spent spent;  // Once it has run, but for what it emits.
    admission::Terms terms;
    Values placed;
    double start = 0;
    std::optional<Error> failure;
    std::optional<Execution> execution;
  };

  // sequence.cpp
  void start(bool shuns_gpus);
  void start_step();
  void begin_launch();
  void end_launch();
  void recover(const Error& error);
  Error as_whole(const Error& error);
  void deliver();

  // sequence_launch.cpp
  void add_stage(const Scope& scope, Launch& launch) const;
  void gather_stages(Launch& launch);
  void add_to_report(Report part, double start);

  Engine& engine_;
  const Assignment job_;
  const Pipeline& pipeline_ = *job_.kernel->pipeline;
  const std::atomic<bool>& cancel_;
  const std::shared_ptr<Dossier> dossier_;
  Report report_;
  plan::Record& record_;      // The report's.
  const Report nothing_yet_;  // What a cancel between launches adds to the report.
  const collect::Workers workers_ =
      cancellable_workers(engine_, job_.options.priority, record_.job.threads, cancel_, nothing_yet_);
  const Stopwatch since_start_;
  RunOptions options_;  // For each launch.
  bool is_on_gpus_ = false;
  std::optional<OpenDevice> gpu_;  // If it is on just one.
  std::optional<Stock> stock_;

  std::uint64_t step_ = 0;
  std::size_t stage_ = 0;
  std::size_t isolated_end_ = 0;  // The stages before it are run one by one.
  std::uint64_t kernels_ = 0;     // These two are of this step.
  std::optional<Hazard> first_hazard_;
  Spent spent_;
  Spent step_before_;
  std::uint64_t elements_run_ = 0;
  bool is_abandoned_ = false;

  std::unique_ptr<Launch> launch_;
  std::size_t end_ = 0;  // Of the last launch that was begun.
};

}  // namespace bridle::runtime
