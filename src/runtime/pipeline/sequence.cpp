// The order of a pipeline's launches, and what follows when one fails.
#include "runtime/pipeline/sequence.hpp"

#include "runtime/internals.hpp"
#include "runtime/pipeline/fuse.hpp"
#include "runtime/planning.hpp"
#include "runtime/verdict.hpp"

#include <fmt/core.h>

#include <utility>

namespace bridle::runtime {

Sequence::Sequence(Engine& engine, const Assignment& job, const std::atomic<bool>& cancel)
    : engine_(engine),
      job_(job),
      cancel_(cancel),
      dossier_(engine.dossier(*job.kernel, {}, job.options.origin)),
      record_(Internals::give_plan(report_, begin_plan(engine, job, *dossier_))),
      options_(job.options) {
  record_.provenance = {};
  options_.all_or_nothing = false;
  options_.fallback = job.may_fall_back();
}

// All stages run on one GPU or none, so that their arrays stay there. On the host each finds its own way.
void Sequence::start(bool shuns_gpus) {
  const plan::Device& device = record_.placement.device;
  const Stopwatch watch;
  gpu_.reset();
  is_on_gpus_ = !shuns_gpus && device.kind == plan::Device::Kind::gpu;
  if (shuns_gpus) options_.device = "auto";
  if (is_on_gpus_) {
    if (options_.device == "auto") options_.device = device.name();
    std::vector<OpenDevice> open = engine_.devices.try_to_open(device, workers_);
    if (open.size() == 1 && open[0].backend != nullptr) gpu_ = std::move(open[0]);
  }
  const double opening = watch.elapsed();
  report_.seconds.open += opening;
  report_.work = elements_run_ = step_ = 0;
  report_.trace = {};
  spent_ = {};
  start_step();
  stock_.emplace(engine_, job_, record_.layout.is_on, gpu_, workers_);
  report_.seconds.upload += watch.elapsed() - opening;
}

void Sequence::start_step() {
  stage_ = isolated_end_ = end_ = kernels_ = 0;
  first_hazard_.reset();
  report_.batches.clear();
  step_before_ = std::exchange(spent_, {spent_.worst_case});
}

Course::Next Sequence::review(const std::function<void()>& wake) {
  try {
    if (!stock_) start(false);
    // After a launch that has ended the next is begun, and no more, so that other jobs get their turns.
    for (bool is_new = false; !is_new && !is_abandoned_;) {
      if (!launch_ && cancel_) throw cancellation(nothing_yet_);
      is_new = !launch_;
      if (is_new) begin_launch();
      if (const Next next = launch_->execution->review(wake); next != Next::finish) return next;
      end_launch();
      if (stage_ < pipeline_.stages.size()) continue;
      if (step_ + 1 == pipeline_.repeat) {
        deliver();
        return Next::finish;
      }
      stock_->feed();
      ++step_;
      start_step();
    }
  } catch (const Error& error) {
    recover(error);
  }
  return is_abandoned_ ? Next::finish : Next::run;
}

void Sequence::begin_launch() {
  auto launch = std::make_unique<Launch>();
  end_ = stage_ + 1;
  gather_stages(*launch);
  end_ = stage_ + launch->stages.size();
  launch->kernel = pipeline_.kernel_for(stage_, end_);
  const ir::Kernel& kernel = launch->kernel->checked;
  std::vector<const Binding*> bindings;
  for (const auto& stage : launch->stages) bindings.push_back(&stage->binding);
  launch->binding =
      bindings.size() > 1 ? fuse_bindings(kernel, bindings) : std::move(launch->stages[0]->binding);

  const bool is_last_step = step_ + 1 == pipeline_.repeat;
  launch->placed = stock_->place_results(kernel, stage_, end_, is_last_step, launch->binding);
  if (job_.options.device_memory)
    options_.device_memory = *job_.options.device_memory - stock_->temporaries().bytes_on_gpu();
  Assignment job{launch->kernel,
                 launch->binding,
                 options_,
                 job_.forced,
                 footprint_of(kernel, launch->binding, false),
                 launch->terms,
                 true};
  if (!is_last_step) job.forced.traced.reset();
  if (step_ > 0 && job.forced.tuned == true) job.forced.tuned.reset();
  launch->start = since_start_.elapsed();
  launch->execution.emplace(engine_, job, cancel_);
  launch_ = std::move(launch);
}

double Sequence::take_back(const Part& part, Outcome outcome) {
  try {
    return launch_->execution->take_back(part, std::move(outcome));
  } catch (const Error& error) {
    if (!launch_->failure) launch_->failure = error;
    launch_->execution->abandon();
    return 1;
  }
}

void Sequence::abandon() {
  is_abandoned_ = true;
  if (launch_) launch_->execution->abandon();
}

void Sequence::end_launch() {
  if (launch_->failure) throw Error(*launch_->failure);
  Report part = launch_->execution->finish();
  const std::unique_ptr<Launch> launch = std::move(launch_);
  launch->execution.reset();
  spent_ = launch->spent;
  stock_->take_results(stage_, end_, launch->placed, std::move(part.results));
  add_to_report(std::move(part), launch->start);
  stage_ = end_;
  ++kernels_;
}

// Throws, unless there is another way to go on.
void Sequence::recover(const Error& error) {
  const Status status = error.status();
  const bool has_run = launch_ && launch_->execution->elements_run() != 0;
  launch_.reset();
  const bool may_hide_another = status == Status::out_of_bounds || status == Status::over_output ||
                                (status == Status::over_budget && may_fail(pipeline_, stage_, end_));
  const bool can_run_again = !has_run || !updates_in_place(pipeline_, stage_, end_);
  if (end_ > stage_ + 1 && can_run_again && (may_hide_another || status == Status::unsupported)) {
    isolated_end_ = end_;
    return;
  }
  const bool can_start_again = (!stock_ || !stock_->has_spent_given()) && !job_.kernel->facts.calls_host;
  if (!is_device_failure(error) || !is_on_gpus_ || !job_.may_fall_back() || !can_start_again)
    throw as_whole(error);
  dossier_->has_failed_on_gpu = true;
  record_.device_note = fmt::format(
      "the pipeline started again on the host, since its arrays were on a GPU that failed: {}", error.what());
  start(true);
}

// A launch knows only of its own work, and of what was left of the limits.
Error Sequence::as_whole(const Error& error) {
  Error::Facts facts = error.facts();
  const auto own_work = facts.find("work");
  if (own_work != facts.end()) own_work->second = report_.work += std::get<std::uint64_t>(own_work->second);
  if (const auto device = facts.find("device"); device != facts.end())
    report_.device = std::get<std::string>(device->second);
  if (error.status() == Status::over_budget) return past_budget(report_, *job_.terms.work_limit);
  if (error.status() == Status::over_output && !job_.terms.late_limits)
    return past_emit_limit(report_, job_.terms.emit_limit);
  if (!report_.trace.steps.empty()) {
    const auto own = facts.find("trace");
    facts["trace"] =
        describe(report_.trace) + (own != facts.end() ? '\n' + std::get<std::string>(own->second) : "");
  }
  const Error whole(error.status(), error.what(), std::move(facts));
  return error.status() == Status::cancelled || end_ != stage_ + 1 ? whole : in_stage(whole, stage_, step_);
}

void Sequence::deliver() {
  const Stopwatch watch;
  report_.results = stock_->deliver();
  report_.seconds.download += watch.elapsed();
}

Report Sequence::finish() {
  record_fusion(pipeline_, job_.forced, kernels_, first_hazard_, record_);
  record_.temporary_bytes = stock_->temporaries().bytes_allocated();
  record_.emitted_bytes = spent_.emitted_bytes;
  const Seconds& seconds = report_.seconds;
  const double running = seconds.run + seconds.upload + seconds.download;
  Docket* const docket = gpu_ && gpu_->name == report_.device ? &dossier_->on_gpu(*gpu_->backend)
                         : is_on_gpus_                        ? nullptr
                         : report_.device == "interp"         ? &dossier_->interp
                                                              : &dossier_->cpu;
  if (docket != nullptr)
    docket->note_stages(
        {running, is_on_gpus_ ? seconds.device : running, record_.job.worst_case.value_or(0), report_.work});
  return std::move(report_);
}

}  // namespace bridle::runtime
