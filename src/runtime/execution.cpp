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
  is_on_gpu_ = choice.device.kind == plan::Device::Kind::gpu;
  report_ = {.elements = *binding.elements, .device = choice.device.name(), .plan = public_plan(choice)};

  watch_.lap();
  engine.devices.open(choice.device);
  report_.seconds.open = watch_.lap();
  // Rows and tables cost an op for each value, and none is made once they have passed the budget.
  report_.work = std::min(*binding.fixed_work, saturating_add(terms.work_limit.value_or(saturated), 1));
  judge_work(report_, terms);

  const bool is_trusted = order.share.demand().trusted;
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
  if (report_.elements > 0) start(choice.device);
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
backend::Pace Execution::pace() const {
  backend::Pace pace = launch_->pace();
  const ir::Kernel& kernel = order_.kernel->checked;
  const bool may_cancel_itself =
      !kernel.host_calls.empty() && threads_ == 1 && order_.options.cancel.stop_possible();
  if (may_cancel_itself &&
      (order_.binding.variant.slow_elements || std::ranges::any_of(kernel.outputs, &ir::Buffer::addressed)))
    pace.granule = pace.part = 1;
  return pace;
}

void Execution::start(const plan::Device& device) {
  const backend::Job& job = staged_->job();
  const backend::Program& program = engine_.program(*order_.kernel, order_.binding.variant, device);
  report_.seconds.compile = watch_.lap();
  if (cancel_) throw cancellation(report_);
  launch_ = program.launch(job);
  const std::optional<std::uint64_t>& limit = order_.share.terms().work_limit;
  dealer_.emplace(pace(), job.elements, job.element_worst_case, limit ? *limit - report_.work : saturated,
                  threads_);
  report_.seconds.upload += watch_.lap();
}

// A job that has emitted too much runs on only if it may yet pass its budget, which outranks that.
bool Execution::is_decided() const {
  return !dealer_ || is_abandoned_ || cancel_ || dealer_->all_run() || dealer_->is_over_budget() ||
         (!dealer_->can_pass_budget() && staged_->job().room->overflowed());
}

std::optional<Execution::Part> Execution::next_part() {
  return is_decided() ? std::nullopt : dealer_->deal();
}

double Execution::take_back(const Part& part, backend::Tally tally) {
  const double slices = dealer_->take_back(part, tally.work, tally.elements);
  // A part that was cut short gives nothing to merge.
  if (cancel_ || dealer_->is_over_budget()) tally = {.work = tally.work, .elements = tally.elements};
  emitted_.add({part.range.first, tally.elements}, std::exchange(tally.emitted, {}));
  tally_.merge(std::move(tally));
  return slices;
}

void Execution::finish_on_device() {
  // What a GPU does not spend on its scans goes on bringing results back.
  const double device_seconds = launch_->finish(workers_);
  const double finishing = watch_.lap();
  const double scanning = is_on_gpu_ ? std::min(device_seconds, finishing) : finishing;
  report_.seconds.run += scanning;
  report_.seconds.download = finishing - scanning;
  report_.seconds.device = tally_.device_seconds + device_seconds;
  report_.batches = {{0, report_.elements, staged_->bytes(tally_)}};
  launch_.reset();
}

Report Execution::finish() {
  report_.seconds.run = watch_.lap();
  report_.work = work();
  judge(report_, order_.share.terms(), cancel_, *staged_->job().room, tally_.fault, *order_.kernel);
  tally_.emitted = emitted_.take();
  if (launch_) finish_on_device();
  report_.results = staged_->deliver(std::move(tally_));
  // Once the caller's arrays start to change, the job is past cancelling.
  staged_->copy_out([this](std::uint64_t count, const std::function<void(std::uint64_t)>& task) {
    share_loop(*engine_.scheduler, order_.options.priority, threads_, count, task);
  });
  report_.seconds.download += watch_.lap();
  return std::move(report_);
}

}  // namespace bridle::runtime
