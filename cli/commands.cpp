#include "commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "base/values.hpp"
#include "job.hpp"
#include "progress.hpp"
#include "reply/batches.hpp"
#include "reply/timeline.hpp"
#include "sources.hpp"

namespace bridle::cli {
namespace {

class LapTimer {
 public:
  /// The seconds since the last lap.
  double lap() {
    const Clock::time_point start = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - start).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

Runtime runtime_for(const Call& call) {
  return Runtime({.ledger = Ledger(call.limits),
                  .device_memory = call.options.device_memory,
                  .use_cache = call.use_cache});
}

/// So that a job is refused before its inputs take any time or memory.
void require_admission(Runtime& runtime, const Job& job, const RunOptions& options) {
  std::ignore = runtime.admit(job.kernel, job.arguments, options);
}

Report execute(Runtime& runtime, const Job& job, RunOptions options, const Process& process) {
  return process.interrupts.guard([&](const std::stop_token& stop) {
    options.cancel = stop;
    if (!process.shows_progress) return runtime.run(job.kernel, job.arguments, options);
    return wait_showing_progress(runtime.submit(job.kernel, job.arguments, options), stop);
  });
}

/// Reads the inputs, and makes room for the large results.
void prepare(Runtime& runtime, Job& job, const RunOptions& options, OutputFiles& files, LapTimer& timer,
             Ran::Seconds& seconds) {
  const Scratch scratch(job.outputs.folder());
  const auto place_results = [&] {
    seconds.read += timer.lap();
    require_admission(runtime, job, options);
    // A result that is cut, or whose size is not known yet, is left for the library to allocate.
    if (!job.arguments.rows && job.estimate.worst_case)
      job.outputs.place(job.kernel.declarations(), job.estimate, scratch, files);
    seconds.reserve += timer.lap();
  };
  // An inout is read straight into its place, whereas a formula's result has its type only after the reading.
  if (job.formula) {
    require_admission(runtime, job, options);
    load_inputs(runtime, job, scratch, options);
    place_results();
  } else {
    place_results();
    load_inputs(runtime, job, scratch, options);
  }
  bind_places(job);
  seconds.read += timer.lap();
}

/// `program` is a Kernel or a Formula.
template <class Program>
Ran run(Runtime& runtime, const Program& program, const Call& call, const Process& process, LapTimer timer) {
  Ran ran{.seconds = {.check = timer.lap()}};
  Job job = bind_job(runtime, program, call);
  job.outputs.probe(process.files);
  if (call.timeline) process.files.probe(*call.timeline);
  prepare(runtime, job, call.options, process.files, timer, ran.seconds);
  ran.warnings = job.inputs.warnings();
  if (const std::optional<Shape>& domain = job.estimate.shape;
      !job.formula && call.later_stages.empty() && call.shape && domain && domain != call.shape) {
    ran.warnings.push_back(
        fmt::format("--shape was not used, since the kernel has its own domain, {}", shape_text(*domain)));
  }

  ran.report = execute(runtime, job, call.options, process);
  job.inputs.require_whole();
  std::ranges::copy(fallback_warnings(ran.report, call.options), std::back_inserter(ran.warnings));
  timer.lap();

  job.outputs.write(job.kernel.declarations(), process.files, ran);
  ran.seconds.write = timer.lap();
  if (call.timeline) process.files.create(*call.timeline).write(as_timeline(ran, call.source));
  process.files.commit();
  ran.seconds.write += timer.lap();
  return ran;
}

Ran run(const Call& call, const Process& process) {
  Runtime runtime = runtime_for(call);
  const LapTimer timer;
  if (call.command == Command::eval) return run(runtime, Formula(call.source), call, process, timer);
  const Kernel kernel = Sources(call).compile(runtime);
  return run(runtime, kernel, call, process, timer);
}

Checked check(const Call& call) {
  Runtime runtime = runtime_for(call);
  const Sources sources(call);
  const Job job = bind_job(runtime, sources.compile(runtime), call);
  // Planning fails as a run would if the named device is not there.
  if (!job.estimate.refusal && call.options.device != RunOptions().device)
    runtime.explain(job.kernel, job.arguments, call.options);
  return {job.estimate, sources.texts_of(job.estimate.lines), call.options.origin, job.inputs.warnings()};
}

Reply explain(const Call& call) {
  Runtime runtime = runtime_for(call);
  const Job job = bind_job(runtime, Sources(call).compile(runtime), call);
  if (job.estimate.refusal) return *job.estimate.refusal;
  if (call.emit) return Text{"code", runtime.emit(job.kernel, *call.emit, job.arguments, call.options)};
  return runtime.explain(job.kernel, job.arguments, call.options);
}

}  // namespace

Reply perform(const Call& call, const Process& process) {
  switch (call.command) {
    case Command::run:
    case Command::eval: return run(call, process);
    case Command::check: return check(call);
    case Command::explain: return explain(call);
    case Command::devices: return runtime_for(call).devices();
    case Command::probe: return runtime_for(call).probe(call.options.device);
    case Command::version: return Text{"version", std::string(version())};
    case Command::help: return Text{"help", call.help};
  }
  throw std::logic_error("unknown command");
}

}  // namespace bridle::cli
