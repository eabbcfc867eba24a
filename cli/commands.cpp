#include "commands.hpp"

#include <fmt/core.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "job.hpp"
#include "npy.hpp"
#include "picture.hpp"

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

Job load_job(const Runtime& runtime, const Call& call) {
  return {runtime, runtime.compile(read_source(call.kernel), call.kernel), call};
}

void write_result(const Array& array, Format format, OutputFile& file, std::vector<std::string>& warnings) {
  switch (format) {
    case Format::npy: return write_npy(array, file);
    case Format::png:
      if (const std::uint64_t clipped = write_png(array, file)) {
        warnings.push_back(fmt::format("{} of the {} samples in `{}` were clipped to 0..255", clipped,
                                       array.size(), file.path()));
      }
      return;
  }
}

Ran run(const Call& call, OutputFiles& files) {
  Runtime runtime;
  LapTimer timer;
  Kernel kernel = runtime.compile(read_source(call.kernel), call.kernel);
  const double checking_seconds = timer.lap();

  Ran ran;
  Job job(runtime, std::move(kernel), call);
  for (const auto& [name, destination] : job.destinations()) files.probe(destination.path);
  job.convert_inputs();
  ran.read_seconds = timer.lap();

  ran.report = runtime.run(job.kernel(), job.arguments(), call.options);
  ran.report.seconds.compile += checking_seconds;
  timer.lap();

  for (const Declaration& declared : job.kernel().declarations()) {
    if (declared.kind != Declaration::Kind::output) continue;
    Result& result = ran.results.emplace_back(Result{declared.name, ran.report[declared.name]});
    if (!job.destinations().contains(declared.name)) continue;
    const Destination& destination = job.destinations().at(declared.name);
    result.file = destination.path;
    write_result(result.array, destination.format, files.create(destination.path), ran.warnings);
  }
  files.commit();
  ran.write_seconds = timer.lap();
  return ran;
}

Estimate check(const Call& call) {
  Runtime runtime;
  const Job job = load_job(runtime, call);
  // Planning fails as a run would if the named device is not there.
  if (call.options.device != RunOptions().device)
    runtime.explain(job.kernel(), job.arguments(), call.options);
  return job.estimate();
}

Reply explain(const Call& call) {
  Runtime runtime;
  const Job job = load_job(runtime, call);
  if (call.emit) return Text{"code", runtime.emit(job.kernel(), *call.emit, job.arguments(), call.options)};
  return runtime.explain(job.kernel(), job.arguments(), call.options);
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
