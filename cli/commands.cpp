#include "commands.hpp"

#include <fmt/core.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "base/values.hpp"
#include "job.hpp"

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

Kernel compile(const Runtime& runtime, const Call& call) {
  const std::string source = read_source(call.source);
  CompileOptions options;
  for (const Binding& module : call.modules) options.modules[module.name] = read_source(module.text);
  return runtime.compile(source, call.source, options);
}

Job load_job(const Runtime& runtime, const Call& call) {
  return bind_job(runtime, compile(runtime, call), call);
}

Ran run(const Call& call, OutputFiles& files) {
  Runtime runtime;
  LapTimer timer;
  Kernel kernel = compile(runtime, call);
  const double checking_seconds = timer.lap();

  Ran ran;
  Job job = bind_job(runtime, std::move(kernel), call);
  job.outputs.probe(files);
  ran.warnings = job.inputs.warnings();
  if (const std::optional<Shape>& domain = job.estimate.shape; call.shape && domain && domain != call.shape) {
    ran.warnings.push_back(
        fmt::format("--shape was not used, since the kernel has its own domain, {}", shape_text(*domain)));
  }
  job.inputs.load(job.arguments);
  ran.read_seconds = timer.lap();

  ran.report = runtime.run(job.kernel, job.arguments, call.options);
  ran.report.seconds.compile += checking_seconds;
  timer.lap();

  job.outputs.write(job.kernel.declarations(), files, ran);
  files.commit();
  ran.write_seconds = timer.lap();
  return ran;
}

Estimate check(const Call& call) {
  Runtime runtime;
  const Job job = load_job(runtime, call);
  // Planning fails as a run would if the named device is not there.
  if (call.options.device != RunOptions().device) runtime.explain(job.kernel, job.arguments, call.options);
  return job.estimate;
}

Reply explain(const Call& call) {
  Runtime runtime;
  const Job job = load_job(runtime, call);
  if (call.emit) return Text{"code", runtime.emit(job.kernel, *call.emit, job.arguments, call.options)};
  return runtime.explain(job.kernel, job.arguments, call.options);
}

}  // namespace

Reply perform(const Call& call, OutputFiles& files) {
  switch (call.command) {
    case Command::run: return run(call, files);
    case Command::check: return check(call);
    case Command::explain: return explain(call);
    case Command::devices: return Runtime().devices();
    case Command::version: return Text{"version", std::string(version())};
    case Command::help: return Text{"help", call.help};
  }
  throw std::logic_error("unknown command");
}

}  // namespace bridle::cli
