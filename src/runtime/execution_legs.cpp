// What a job does between its legs, while no part is out.
#include "runtime/execution.hpp"

#include "runtime/planning.hpp"
#include "runtime/tracer.hpp"
#include "runtime/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bridle::runtime {

// For a crew that is new, or has lost a member.
void Execution::note_devices() {
  crew_.replace_if_empty();
  plan_for_crew(job_, crew_, record_);
  itinerary_.emplace(job_, dealt_, engine_.store, record_);
  report_.device = record_.device;
  report_.seconds.open += watch_.lap();
  on_host_ = {.start = -1};
}

// These three tell whether they are done, or must wait. The first two may leave the crew empty.
bool Execution::trace() {
  if (!record_.provenance.is_on || is_traced_) return true;
  device_arrays_->place(staged_->job(), nullptr, false);
  bool waits = false;
  crew_.with_first([&](Crew::Member& member) {
    std::optional<Trace> trace =
        job_.kernel->tracer().run(engine_, job_, crew_.kind(), *member.backend, staged_->job());
    waits = !trace;
    is_traced_ = !waits;
    if (trace) report_.trace = std::move(*trace);
  });
  return !waits;
}

bool Execution::launch_leg() {
  backend::Job& job = staged_->job();
  const bool is_check = leg_.kind == Leg::Kind::check;
  job.gpu.sharers = crew_.members().size();
  job.gpu.is_partial = job_.binding.portion || tally_.elements != 0 ||
                       (leg_.kind != Leg::Kind::rest && !record_.dispatch.is_on);
  job.gpu.wanted = record_.readback.is_on && !is_check ? staged_->wanted() : std::vector<backend::Range>();
  const bool is_placed = crew_.is_on_gpus() && !is_check;
  device_arrays_->place(job, is_placed ? crew_.sole() : nullptr,
                        tally_.elements != 0 || (is_placed && job.gpu.is_partial));
  needs_pipeline_ = !crew_.members().front().program->takes(job);
  return needs_pipeline_ || crew_.launch(job) || crew_.is_empty();
}

bool Execution::start_leg() {
  backend::Job& job = staged_->job();
  for (std::size_t members = crew_.members().size();; members = crew_.members().size()) {
    if (std::exchange(needs_pipeline_, false)) plan_without_worker(job_, crew_, record_);
    if (!trace()) return false;
    crew_.compile(std::nullopt, itinerary_->wants_plain_form(), record_.dispatch.is_on);
    if (!crew_.is_empty()) leg_ = itinerary_->next(crew_, job);
    if (leg_.form) crew_.compile(leg_.form, false, false);
    report_.seconds.compile += watch_.lap();
    if (cancel_) throw cancellation(report_);
    if (crew_.members().size() == members && record_.provenance.is_on == is_traced_) {
      if (!launch_leg()) return false;
      if (needs_pipeline_) continue;
      if (!crew_.is_empty()) break;
    }
    note_devices();
  }
  if (job.gpu.sharers != crew_.members().size()) crew_.describe(record_);
  report_.device = record_.device;
  const bool may_lose_results = crew_.holds_results() || (job.gpu.is_partial && !device_arrays_->is_empty());
  if (tally_.elements == 0 && crew_.is_on_gpus() && job_.may_fall_back() && may_lose_results)
    staged_->keep_first_values();
  if (leg_.kind == Leg::Kind::check) shadow_.emplace(kernel_, job, workers_);

  backend::Pace pace;
  crew_.next_in_turn(pace);
  follow_pace(pace);
  dealer_->confine(leg_.ranges.empty() ? std::span(&dealt_, 1) : leg_.ranges);
  stretch_ = {};
  ++legs_run_;
  report_.seconds.upload += start_seconds_ = watch_.lap();
  if (on_host_.start < 0) on_host_.start = since_start_.elapsed();
  return true;
}

// Tells whether the job has ended.
bool Execution::end_leg() {
  is_launched_ = false;
  if (!crew_.is_on_gpus()) stretch_.computing_seconds = stretch_.seconds;
  if (!shadow_ && crew_.members().size() == 1) crew_.members().front().docket->note(stretch_);
  if (shadow_ ? end_check() : !crew_.has_lost_results() && bring_home(dealer_->all_run())) return true;

  const bool has_lost_member = std::ranges::any_of(
      crew_.members(), [](const Crew::Member& member) { return member.failure.has_value(); });
  if (crew_.has_lost_results()) start_again();
  crew_.stop();
  if (has_lost_member) {
    crew_.dismiss_failed();
    needs_pipeline_ = false;
    note_devices();
  } else if (awaits_native_code_) {
    hand_over();
  } else if (leg_.kind == Leg::Kind::trial) {
    itinerary_->end_trial(crew_, stretch_, start_seconds_);
  }
  return false;
}

// Whatever has failed, the job's results are whole afterwards, since the interpreter has them too.
bool Execution::end_check() {
  std::vector<Crew::Member>& members = crew_.members();
  const auto is_sound = [](const Crew::Member& member) { return !member.failure; };
  if (std::ranges::all_of(members, is_sound) && crew_.hand_in()) {
    const std::optional<Error> difference = shadow_->compare_tables(report_.device);
    for (Crew::Member& member : members) {
      if (!difference || !member.has_run) continue;
      engine_.devices.condemn(member.name, difference->what());
      crew_.note_failure(member, *difference, {});
    }
  }
  if (!std::ranges::all_of(members, is_sound)) {
    shadow_->impose_tables();
  } else if (!needs_pipeline_) {
    itinerary_->end_check(crew_, !tally_.fault);
  }
  crew_.stop();
  shadow_.reset();
  if (!dealer_->all_run()) return false;
  if (crew_.last_failure()) {
    crew_.describe(record_);
    if (crew_.has_all_failed()) report_.device = record_.device = "interp";
  }
  if (!tally_.fault && !job_.binding.portion)
    collect::scan_outputs(kernel_, staged_->job().outputs, workers_);
  report_.seconds.run += watch_.lap();
  return true;
}

// Tells whether that ends the job.
bool Execution::bring_home(bool is_done) {
  if (is_done && (tally_.fault || staged_->job().room->overflowed())) return true;
  const bool scans = is_done && !job_.binding.portion;
  const std::optional<double> device_seconds = !crew_.hand_in() ? std::nullopt : scans ? crew_.finish() : 0.0;
  // What a GPU does not spend on its scans goes on bringing results back.
  const double finishing = watch_.lap();
  const double scanning = crew_.is_on_gpus() ? std::min(device_seconds.value_or(0), finishing) : finishing;
  report_.seconds.run += scanning;
  report_.seconds.download += finishing - scanning;
  report_.seconds.device += device_seconds.value_or(0);
  on_host_.seconds.merge += finishing;
  if (!is_done || !device_seconds) return false;
  if (crew_.last_failure()) {
    crew_.dismiss_failed();
    crew_.describe(record_);
    report_.device = record_.device;
  }
  return true;
}

void Execution::hand_over() {
  awaits_native_code_ = false;
  on_host_.bytes = staged_->bytes();
  on_host_.device = report_.device;
  log_.add_stretch(on_host_, dealer_->ran());
  record_.placement.reason = "the job began on interp, and moved once its native code was ready";
  crew_.open({plan::Device::Kind::cpu});
  note_devices();
}

void Execution::start_again() {
  const Error& failure = *crew_.last_failure();
  if (device_arrays_->spends_first_values()) throw Error(failure);
  log_.write_off(fmt::format("its results were still on a GPU: {}", failure.what()));
  staged_->start_again();
  dealer_.reset();
  tally_ = {};
  emitted_ = nothing_emitted();
}

}  // namespace bridle::runtime
