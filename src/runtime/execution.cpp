#include "runtime/execution.hpp"

#include "base/failure.hpp"
#include "runtime/verdict.hpp"
#include "schedule/share_loop.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {

Execution::Execution(Engine& engine, const Order& order, const std::atomic<bool>& cancel)
    : engine_(engine),
      order_(order),
      cancel_(cancel),
      threads_(engine.threads_for(order.options)),
      workers_(cancellable_workers()) {
  const Binding& binding = order.binding;
  const admission::Terms& terms = order.share.terms();
  const plan::Choice choice = engine.choose(*order.kernel, binding, order.options);
  report_ = {.elements = *binding.elements, .device = choice.device.name(), .plan = public_plan(choice)};

  watch_.lap();
  crew_.open(choice.device);
  note_devices();
  // Rows and tables cost an op for each value, and none is made once they have passed the budget.
  report_.work = std::min(*binding.fixed_work, saturating_add(terms.work_limit.value_or(saturated), 1));
  judge_work(report_, terms);

  const bool is_trusted = order.share.demand().trusted;
  device_arrays_.emplace(order.kernel->checked, binding, order.options.all_or_nothing);
  staged_.emplace(
      order.kernel->checked, binding,
      StagedJob::Options{
          .emit_limit = terms.emit_limit,
          .scratch_bytes = is_trusted ? saturated : order.footprint.least_scratch + terms.helpful_bytes,
          .all_or_nothing = order.options.all_or_nothing,
          .cancel = &cancel},
      workers_);
  ensure(staged_->allocated_bytes() == order.footprint.arrays,
         "a job's arrays are not what it was charged for");
  report_.seconds.upload = watch_.lap();
}

collect::Workers Execution::cancellable_workers() const {
  return [this](std::uint64_t count, const std::function<void(std::uint64_t)>& task) {
    share_loop(*engine_.scheduler, order_.options.priority, threads_, count, [&](std::uint64_t k) {
      if (cancel_) throw cancellation(report_);
      task(k);
    });
  };
}

// A host function may cancel its own job, whose last element written must then be the caller. Elements that
// ran beside it could have written rows already, or be too slow to wait for.
backend::Pace Execution::adapted(backend::Pace pace) const {
  const ir::Kernel& kernel = order_.kernel->checked;
  const bool may_cancel_itself =
      !kernel.host_calls.empty() && threads_ == 1 && order_.options.cancel.stop_possible();
  if (may_cancel_itself &&
      (order_.binding.variant.slow_elements || std::ranges::any_of(kernel.outputs, &ir::Buffer::addressed)))
    pace.granule = pace.part = 1;
  return pace;
}

void Execution::note_devices() {
  crew_.replace_if_empty();
  report_.seconds.open += watch_.lap();
  crew_.describe(report_.plan.device);
  report_.device = report_.plan.device.choice;
}

// Tells whether it has, or must wait.
bool Execution::start() {
  backend::Job& job = staged_->job();
  for (;; note_devices()) {
    crew_.compile();
    report_.seconds.compile += watch_.lap();
    if (cancel_) throw cancellation(report_);
    if (crew_.is_empty()) continue;
    device_arrays_->place(job, crew_.sole());
    job.gpu.sharers = crew_.size();
    if (crew_.launch(job)) break;
    if (!crew_.is_empty()) return false;
  }
  if (crew_.is_on_gpus()) note_devices();
  if (crew_.may_fall_back() && crew_.holds_results()) staged_->keep_first_values();

  backend::Pace pace;
  crew_.next_in_turn(pace);
  if (dealer_) {
    dealer_->change_pace(adapted(pace), threads_);
  } else {
    const std::uint64_t budget = order_.share.terms().work_limit.value_or(saturated);
    dealer_.emplace(adapted(pace), job.elements, job.element_worst_case,
                    budget == saturated ? budget : budget - work(), threads_);
  }
  report_.seconds.upload += watch_.lap();
  last_stretch_.start = since_start_.elapsed();
  return true;
}

void Execution::start_again() {
  const Error& failure = *crew_.last_failure();
  if (device_arrays_->spends_first_values()) throw Error(failure);
  log_.write_off(fmt::format("its results were still on a GPU: {}", failure.what()));
  staged_->start_again();
  dealer_.reset();
  tally_ = {};
  emitted_.emplace(order_.kernel->checked);
}

// A job that has emitted too much runs on only if it may yet pass its budget, which outranks that.
bool Execution::has_failed() const {
  return is_abandoned_ || cancel_ ||
         (dealer_ &&
          (dealer_->is_over_budget() || (!dealer_->can_pass_budget() && staged_->job().room->overflowed())));
}

bool Execution::is_paused() const { return !is_running_ || has_failed() || dealer_->all_run(); }

Execution::Next Execution::review(std::function<void()> wake) {
  last_stretch_.seconds.compute = watch_.lap();
  if (dealer_) report_.seconds.run += last_stretch_.seconds.compute;
  report_.work = work();
  if (report_.elements == 0 || has_failed()) return Next::finish;
  if (dealer_ && dealer_->all_run()) {
    if (tally_.fault || staged_->job().room->overflowed() || finish_on_devices()) return Next::finish;
  }

  if (crew_.has_lost_results()) start_again();
  if (is_running_ || crew_.last_failure()) {
    crew_.stop();
    crew_.dismiss_failed();
    note_devices();
  }
  if (crew_.is_on_gpus()) {
    backend::Job::ForGpus& gpu = staged_->job().gpu;
    gpu.device_memory = order_.options.device_memory.value_or(saturated);
    gpu.element_emitted_bytes = order_.binding.element_emitted_bytes;
    gpu.workers = workers_;
    gpu.wake = std::move(wake);
  }
  is_running_ = start();
  return is_running_ ? Next::run : Next::wait;
}

std::optional<Execution::Part> Execution::next_part() {
  if (is_paused()) return std::nullopt;
  backend::Pace pace;
  Crew::Member* member = crew_.next_in_turn(pace);
  if (member == nullptr) return std::nullopt;
  if (crew_.is_on_gpus()) dealer_->change_pace(pace, threads_);
  const std::optional<schedule::Dealer::Part> part = dealer_->deal();
  if (!part) return std::nullopt;
  ++member->parts_out;
  return Part{*part, member};
}

Execution::Outcome Execution::run(const Part& part) const {
  backend::Launch& launch = *part.member->launch;
  if (!crew_.is_on_gpus()) return {launch.run(part.range, part.allowance)};
  Outcome outcome{.start = since_start_.elapsed()};
  try {
    outcome.tally = launch.run(part.range, part.allowance);
  } catch (const Error& error) {
    if (!is_device_failure(error)) throw;
    outcome.failure = error;
  }
  outcome.seconds = since_start_.elapsed() - outcome.start;
  return outcome;
}

double Execution::take_back(const Part& part, Outcome outcome) {
  backend::Tally& tally = outcome.tally;
  Crew::Member& member = *part.member;
  --member.parts_out;
  member.busy_seconds += outcome.seconds;
  const double slices = dealer_->take_back(part, tally.work, tally.elements);
  if (outcome.failure) {
    crew_.note_failure(member, *outcome.failure,
                       {.first = part.range.first,
                        .elements = part.range.count,
                        .start = outcome.start,
                        .seconds = {.wait = outcome.seconds}});
    is_running_ = is_running_ && !crew_.has_lost_results() && !crew_.has_all_failed();
    return slices;
  }
  if (crew_.is_on_gpus() && tally.elements != 0) {
    report_.seconds.device += tally.seconds.compute;
    log_.add({part.range.first,
              tally.elements,
              tally.device_bytes,
              member.name,
              {},
              outcome.start,
              tally.seconds});
  }
  // A part that was cut short gives nothing to merge.
  if (cancel_ || dealer_->is_over_budget()) tally = {.work = tally.work, .elements = tally.elements};
  emitted_->add({part.range.first, tally.elements}, std::exchange(tally.emitted, {}));
  tally_.merge(std::move(tally));
  return slices;
}

// Tells whether they could.
bool Execution::finish_on_devices() {
  if (crew_.last_failure()) {
    crew_.dismiss_failed();
    note_devices();
  }
  const std::optional<double> device_seconds = crew_.finish();
  // What a GPU does not spend on its scans goes on bringing results back.
  const double finishing = watch_.lap();
  const double scanning = crew_.is_on_gpus() ? std::min(device_seconds.value_or(0), finishing) : finishing;
  report_.seconds.run += scanning;
  report_.seconds.download += finishing - scanning;
  report_.seconds.device += device_seconds.value_or(0);
  last_stretch_.seconds.merge = finishing;
  return device_seconds.has_value();
}

Report Execution::finish() {
  crew_.stop();
  report_.work = work();
  judge(report_, order_.share.terms(), cancel_, *staged_->job().room, tally_.fault, *order_.kernel);
  tally_.emitted = emitted_->take();
  last_stretch_.elements = report_.elements;
  last_stretch_.bytes = staged_->bytes(tally_);
  last_stretch_.device = report_.device;
  report_.batches = log_.take(last_stretch_);
  report_.results = staged_->deliver(std::move(tally_));
  // Once the caller's arrays start to change, the job is past cancelling.
  staged_->copy_out([this](std::uint64_t count, const std::function<void(std::uint64_t)>& task) {
    share_loop(*engine_.scheduler, order_.options.priority, threads_, count, task);
  });
  report_.seconds.download += watch_.lap();
  return std::move(report_);
}

}  // namespace bridle::runtime
