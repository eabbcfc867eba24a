#include "commands.hpp"

#include <fmt/core.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "base/values.hpp"
#include "files/npy.hpp"
#include "files/png_writer.hpp"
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
  const std::string source = read_source(call.kernel);
  CompileOptions options;
  for (const Binding& module : call.modules) options.modules[module.name] = read_source(module.text);
  return runtime.compile(source, call.kernel, options);
}

Job load_job(const Runtime& runtime, const Call& call) { return {runtime, compile(runtime, call), call}; }

Result result_of(const Report& report, const std::string& name, const std::vector<Field>& fields) {
  Result result{name};
  for (const Field& field : fields) result.columns.push_back({field, report[field.name]});
  return result;
}

void write_result(const Result& result, Format format, OutputFile& file, std::vector<std::string>& warnings) {
  const Array& array = result.columns[0].array;
  switch (format) {
    case Format::npy: return write_npy(result, file);
    case Format::png:
      if (const std::uint64_t clipped = write_png(array, file)) {
        warnings.push_back(fmt::format("{} of the {} samples in `{}` were clipped to 0..255", clipped,
                                       array.size(), file.path()));
      }
      return;
  }
}

/// Adds what goes to files, and then the fields that are left.
void add_results(const Declaration& declared, const Job& job, OutputFiles& files, Ran& ran) {
  std::vector<Field> unwritten = declared.fields;
  for (const auto& [selection, path, format] : job.destinations()) {
    if (!is_within(selection.name, declared.name)) continue;
    Result& result = ran.results.emplace_back(result_of(ran.report, selection.name, selection.fields));
    result.file = path;
    write_result(result, format, files.create(path), ran.warnings);
    std::erase_if(unwritten, [&result](const Field& field) { return is_within(field.name, result.name); });
  }
  if (!unwritten.empty()) ran.results.push_back(result_of(ran.report, declared.name, unwritten));
}

Ran run(const Call& call, OutputFiles& files) {
  Runtime runtime;
  LapTimer timer;
  Kernel kernel = compile(runtime, call);
  const double checking_seconds = timer.lap();

  Ran ran;
  Job job(runtime, std::move(kernel), call);
  for (const Destination& destination : job.destinations()) files.probe(destination.path);
  if (const std::optional<Shape>& domain = job.estimate().shape;
      call.shape && domain && domain != call.shape) {
    ran.warnings.push_back(
        fmt::format("--shape was not used, since the kernel has its own domain, {}", shape_text(*domain)));
  }
  job.convert_inputs();
  ran.read_seconds = timer.lap();

  ran.report = runtime.run(job.kernel(), job.arguments(), call.options);
  ran.report.seconds.compile += checking_seconds;
  timer.lap();

  for (const Declaration& declared : job.kernel().declarations()) {
    if (declared.kind != Declaration::Kind::input && declared.kind != Declaration::Kind::param)
      add_results(declared, job, files, ran);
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
