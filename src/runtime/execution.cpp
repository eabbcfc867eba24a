// A job's start, its parts and its end.
#include "runtime/execution.hpp"

#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "runtime/internals.hpp"
#include "runtime/planning.hpp"
#include "runtime/shortcut.hpp"
#include "runtime/verdict.hpp"
#include "runtime/views.hpp"
#include "schedule/share_loop.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {
namespace {

// A request for a thread may never be served. After so many compiles' time, the job compiles for itself.
constexpr double compiles_of_patience = 8;

// A portion may start and end anywhere, and a shader cannot. The *fringes* that this leaves are interpreted.
backend::Range without_fringes(const Binding& binding, const plan::Device& device) {
  const backend::Range own = own_elements(binding);
  if (device.kind != plan::Device::Kind::gpu) return own;
  constexpr std::uint64_t width = backend::Form::most_gpu_width;
  const std::uint64_t first = std::min(round_up(own.first, width), own.end());
  const std::uint64_t end = own.end() == binding.elements ? own.end() : own.end() / width * width;
  return {first, std::max(first, end) - first};
}

}  // namespace

Execution::Execution(Engine& engine, const Assignment& job, const std::atomic<bool>& cancel)
    : engine_(engine),
      job_(job),
      cancel_(cancel),
      dossier_(engine.dossier(job)),
      record_(Internals::give_plan(report_, begin_plan(engine, job, *dossier_))),
      dealt_(without_fringes(job.binding, record_.placement.device)) {
  const Binding& binding = job.binding;
  report_.elements = own_.count;
  crew_.open(record_.placement.device);
  note_devices();
  // Rows and tables cost an op for each value, and none is made once they have passed the budget.
  report_.work = std::min(*binding.fixed_work, saturating_add(job.terms.work_limit.value_or(saturated), 1));
  judge_work(report_, job.terms);
  awaits_native_code_ = record_.placement.compiles_meanwhile;
  if (awaits_native_code_) engine.compile_meanwhile(job.kernel, dossier_, job.options.priority);

  device_arrays_.emplace(kernel_, binding, job.options.all_or_nothing);
  staged_.emplace(kernel_, binding,
                  StagedJob::Options{.emit_limit = job.terms.emit_limit,
                                     .scratch_bytes = job.scratch_bytes(),
                                     .all_or_nothing = job.options.all_or_nothing,
                                     .cancel = &cancel},
                  workers_);
  ensure(staged_->allocated_bytes() == job.footprint.arrays,
         "a job's arrays are not what it was charged for");
  report_.seconds.upload = watch_.lap();
}

collect::Workers cancellable_workers(Engine& engine, Priority priority, unsigned threads,
                                     const std::atomic<bool>& cancel, const Report& report) {
  return [&engine, &cancel, &report, priority, threads](std::uint64_t count,
                                                        const std::function<void(std::uint64_t)>& task) {
    share_loop(*engine.scheduler, priority, threads, count, [&](std::uint64_t k) {
      if (cancel) throw cancellation(report);
      task(k);
    });
  };
}

void Execution::follow_pace(backend::Pace pace) {
  unsigned threads = record_.job.threads;
  // A host function may cancel its own job, whose last element written must then be the caller. Elements that
  // ran beside it could have written rows already, or be too slow to wait for.
  const bool may_cancel_itself =
      !kernel_.host_calls.empty() && threads == 1 && job_.options.cancel.stop_possible();
  if (may_cancel_itself &&
      (job_.binding.variant.slow_elements || std::ranges::any_of(kernel_.outputs, &ir::Buffer::addressed)))
    pace.granule = pace.part = 1;
  if (shadow_) pace.part = std::clamp(Shadow::most_part(record_.job.element_bytes), pace.granule, pace.part);
  if (awaits_native_code_ && threads > 1) --threads;  // A core for the compiler.
  if (dealer_) return dealer_->change_pace(pace, threads);
  const std::uint64_t budget = job_.terms.work_limit.value_or(saturated);
  dealer_.emplace(pace, *job_.binding.elements, *job_.binding.counted_worst_case,
                  budget == saturated ? budget : budget - work(), threads);
  if (job_.binding.portion) dealer_->deal_only(dealt_);
}

// A job that has emitted too much runs on only if it may yet pass its budget, which outranks that. A portion
// cannot tell.
bool Execution::has_failed() const {
  if (is_abandoned_ || cancel_) return true;
  if (!dealer_) return false;
  return dealer_->is_over_budget() ||
         (!job_.binding.portion && !dealer_->can_pass_budget() && staged_->job().room->overflowed());
}

bool Execution::is_paused() const { return !is_running_ || has_failed() || dealer_->has_run_confines(); }

Course::Next Execution::review(const std::function<void()>& wake) {
  stretch_.seconds = watch_.lap();
  if (is_launched_) {
    report_.seconds.run += stretch_.seconds;
    on_host_.seconds.compute += stretch_.seconds;
  }
  report_.work = work();
  if (dealt_.count == 0 || has_failed() || (is_launched_ && end_leg()) || has_failed()) return Next::finish;
  if (crew_.is_on_gpus()) {
    backend::Job::ForGpus& gpu = staged_->job().gpu;
    gpu.device_memory = job_.options.device_memory.value_or(saturated);
    gpu.element_emitted_bytes = job_.binding.element_emitted_bytes;
    gpu.workers = workers_;
    gpu.wake = wake;
  }
  is_launched_ = is_running_ = start_leg();
  return is_running_ ? Next::run : Next::wait;
}

std::optional<Course::Part> Execution::next_part() {
  if (is_paused()) return std::nullopt;
  backend::Pace pace;
  Crew::Member* member = crew_.next_in_turn(pace);
  if (member == nullptr) return std::nullopt;
  if (crew_.is_on_gpus()) follow_pace(pace);
  const std::optional<schedule::Dealer::Part> part = dealer_->deal();
  if (!part) return std::nullopt;
  ++member->parts_out;
  return Part{*part, member};
}

std::unique_ptr<EmittedInOrder> Execution::nothing_emitted() const {
  const std::uint64_t worst_case = saturating_mul(job_.binding.element_emitted_bytes, own_.count);
  return std::make_unique<EmittedInOrder>(kernel_, own_.first, std::min(worst_case, job_.terms.emit_limit));
}

Course::Outcome Execution::run(const Part& part) const {
  Outcome outcome = attempt(part);
  backend::Tally& tally = outcome.tally;
  std::vector<collect::Emitted> pieces = std::exchange(tally.emitted, {});
  if (!cancel_ && tally.work <= part.allowance.budget)
    emitted_->add({part.range.first, tally.elements}, std::move(pieces));
  return outcome;
}

Course::Outcome Execution::attempt(const Part& part) const {
  backend::Launch& launch = *part.member->launch;
  if (!crew_.is_on_gpus() && !shadow_) return {launch.run(part.range, part.allowance)};
  Outcome outcome{.start = since_start_.elapsed()};
  if (shadow_) {
    auto [tally, failure, has_differed] = shadow_->run(launch, part.member->name, part.range, part.allowance);
    outcome = {std::move(tally), std::move(failure), has_differed, outcome.start};
  } else {
    try {
      outcome.tally = launch.run(part.range, part.allowance);
    } catch (const Error& error) {
      if (!is_device_failure(error)) throw;
      outcome.failure = error;
    }
  }
  outcome.seconds = since_start_.elapsed() - outcome.start;
  return outcome;
}

void Execution::note_failure(const Part& part, const Outcome& outcome) {
  if (outcome.has_differed) engine_.devices.condemn(part.member->name, outcome.failure->what());
  crew_.note_failure(*part.member, *outcome.failure,
                     {.first = part.range.first,
                      .elements = part.range.count,
                      .start = outcome.start,
                      .seconds = {.wait = outcome.seconds}});
  is_running_ = is_running_ && !crew_.has_lost_results() && !crew_.has_all_failed();
}

bool Execution::can_hand_over() const {
  return dossier_->cpu.has_code() ||
         (dossier_->native == Dossier::Native::asked &&
          since_start_.elapsed() > compiles_of_patience * compile_seconds(record_.job));
}

double Execution::take_back(const Part& part, Outcome outcome) {
  backend::Tally& tally = outcome.tally;
  Crew::Member& member = *part.member;
  --member.parts_out;
  ++parts_run_;
  member.busy_seconds += outcome.seconds;
  member.has_run = member.has_run || tally.elements != 0;
  const double slices = dealer_->take_back(part, tally.work, tally.elements);
  if (outcome.failure) note_failure(part, outcome);
  needs_pipeline_ = tally.needs_pipeline;
  if (needs_pipeline_ || (awaits_native_code_ && can_hand_over())) is_running_ = false;
  if ((crew_.is_on_gpus() || outcome.failure) && tally.elements != 0) {
    report_.seconds.device += tally.seconds.compute;
    log_.add({part.range.first,
              tally.elements,
              tally.device_bytes,
              outcome.failure ? "interp" : member.name,
              {},
              outcome.start,
              tally.seconds});
  }
  if (shadow_) record_.checked_elements += tally.elements;
  stretch_.computing_seconds += tally.seconds.compute;
  stretch_.work += tally.work;
  stretch_.worst_case =
      saturating_add(stretch_.worst_case, saturating_mul(tally.elements, *job_.binding.counted_worst_case));
  // A part that was cut short gives nothing to merge.
  if (cancel_ || dealer_->is_over_budget()) tally = {.work = tally.work, .elements = tally.elements};
  tally_.merge(std::move(tally));
  return slices;
}

void Execution::run_fringes() {
  const std::unique_ptr<backend::Program> program = interp::interpret(kernel_, kernel_.entry);
  const std::unique_ptr<backend::Launch> launch = program->launch(staged_->job());
  const std::uint64_t budget = job_.terms.work_limit.value_or(saturated);
  const auto run_block = [&](std::uint64_t first, std::uint64_t count) {
    if (has_failed() || work() > budget) return;
    backend::Tally tally = launch->run({first, count}, {budget - work()});
    emitted_->add({first, tally.elements}, std::exchange(tally.emitted, {}));
    tally_.merge(std::move(tally));
  };
  collect::for_each_block(own_.first, dealt_.first - own_.first, collect::largest_block, run_block);
  collect::for_each_block(dealt_.end(), own_.end() - dealt_.end(), collect::largest_block, run_block);
  launch->hand_in_tables(workers_);
}

void Execution::judge_outcome() const try {
  judge(report_, job_.terms, cancel_, *staged_->job().room, tally_.fault, *job_.kernel);
} catch (const Error& error) {
  if (!job_.binding.portion) throw;
  Error::Facts facts = error.facts();
  facts["emitted"] = staged_->job().room->taken();
  throw Error(error.status(), error.what(), std::move(facts));
}

Report Execution::finish() {
  crew_.stop();
  if (dealt_.count != own_.count) run_fringes();
  report_.work = work();
  judge_outcome();
  tally_.emitted = emitted_->take();
  record_.emitted_bytes = tally_.emitted_bytes(kernel_);
  if (awaits_native_code_ && record_.placement.cpu_seconds < record_.placement.interp_seconds)
    record_.placement.reason = "the job ended on interp before its native code was ready";
  on_host_.first = own_.first;
  on_host_.elements = own_.count;
  on_host_.bytes = staged_->bytes() + *record_.emitted_bytes;
  on_host_.device = report_.device;
  report_.batches = log_.take(on_host_);
  report_.results = staged_->deliver(std::move(tally_));
  // Once the caller's arrays start to change, the job is past cancelling.
  staged_->copy_out([this](std::uint64_t count, const std::function<void(std::uint64_t)>& task) {
    share_loop(*engine_.scheduler, job_.options.priority, record_.job.threads, count, task);
  });
  if (!record_.readback.is_on) device_arrays_->bring_outputs_to_host();
  report_.seconds.download += watch_.lap();
  leave_lessons();
  return std::move(report_);
}

// Only a job that ran in one leg, on one device, tells how the next will go.
void Execution::leave_lessons() {
  if (legs_run_ != 1 || leg_.kind != Leg::Kind::rest || crew_.members().size() != 1 || crew_.last_failure())
    return;
  const Crew::Member& member = crew_.members().front();
  const Seconds& seconds = report_.seconds;
  member.docket->note_job(*job_.binding.worst_case, seconds.upload + seconds.run + seconds.download);
  const bool is_quick = crew_.kind() == plan::Device::Kind::cpu || record_.dispatch.is_on;
  if (!is_quick || parts_run_ != 1 || !Shortcut::suits(job_)) return;
  dossier_->keep(std::make_shared<Shortcut>(RunOptions{.device = job_.options.device,
                                                       .device_memory = job_.options.device_memory,
                                                       .force = job_.options.force},
                                            report_.elements, *job_.binding.worst_case, job_.footprint.arrays,
                                            member.program, crew_.is_on_gpus(),
                                            Internals::blank_like(report_)));
}

}  // namespace bridle::runtime
