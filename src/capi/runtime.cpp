// The C calls for runtimes and kernels.
#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

#include <fmt/core.h>

#include <span>
#include <utility>

using namespace bridle;
using namespace bridle::capi;

namespace {

CompileOptions read_modules(const bridle_compile_options& given) {
  CompileOptions read;
  if (given.module_count > 0) required(given.modules, "modules");
  for (const bridle_module& each : std::span(given.modules, given.module_count)) {
    const std::string_view name = required_text(each.name, "modules[].name");
    if (!read.modules.emplace(name, required_text(each.source, "modules[].source")).second)
      throw Error(Status::bad_input, fmt::format("two modules are named `{}`", name));
  }
  return read;
}

PipelineOptions read_pipeline(const bridle_pipeline_options& given) {
  PipelineOptions read{.repeat = given.repeat != 0 ? given.repeat : 1};
  if (given.feed_count > 0) required(given.feeds, "feeds");
  if (given.keep_count > 0) required(given.keep, "keep");
  for (const bridle_pair& each : std::span(given.feeds, given.feed_count)) {
    read.feeds.push_back({std::string(required_text(each.name, "feeds[].name")),
                          std::string(required_text(each.value, "feeds[].value"))});
  }
  for (const char* name : std::span(given.keep, given.keep_count))
    read.keep.emplace_back(required_text(name, "keep[]"));
  return read;
}

}  // namespace

// These two give views of literals, which end with a NUL.
const char* bridle_version() { return version().data(); }

const char* bridle_status_name(bridle_status status) {
  if (status == BRIDLE_INTERNAL_ERROR) return "internal_error";
  const std::string_view known =
      std::in_range<std::underlying_type_t<Status>>(status) ? name(static_cast<Status>(status)) : "";
  return known.empty() ? "unknown" : known.data();
}

bridle_status bridle_runtime_new(const bridle_runtime_options* options, bridle_runtime** runtime,
                                 bridle_report** error) {
  return create(runtime, "runtime", error,
                [&] { return bridle_runtime{std::make_shared<Runtime>(read_options(options))}; });
}

bridle_status bridle_devices(bridle_runtime* runtime, bridle_report** report) {
  return answer(report, [&] { return runtime_of(runtime).devices(); });
}

bridle_status bridle_probe(bridle_runtime* runtime, const char* device, bridle_report** report) {
  return answer(report, [&] { return runtime_of(runtime).probe(device != nullptr ? device : "auto"); });
}

void bridle_runtime_free(bridle_runtime* runtime) { delete runtime; }

void bridle_task_run(bridle_task* task) {
  // A job keeps its own failures, for whoever waits for it.
  attempt(nullptr, [&] { required(task, "task").run(); });
  delete task;
}

void bridle_task_free(bridle_task* task) { delete task; }

bridle_status bridle_compile(const bridle_runtime* runtime, const char* source,
                             const bridle_compile_options* options, bridle_kernel** kernel,
                             bridle_report** error) {
  return create(kernel, "kernel", error, [&] {
    const bridle_compile_options given = read_sized(options, "bridle_compile_options");
    return bridle_kernel{runtime_of(runtime).compile(
        required_text(source, "source"), given.name != nullptr ? given.name : "kernel", read_modules(given))};
  });
}

bridle_status bridle_pipeline(const bridle_kernel* const* stages, size_t stage_count,
                              const bridle_pipeline_options* options, bridle_kernel** kernel,
                              bridle_report** error) {
  return create(kernel, "kernel", error, [&] {
    if (stage_count > 0) required(stages, "stages");
    std::vector<Kernel> kernels;
    for (const bridle_kernel* stage : std::span(stages, stage_count)) kernels.push_back(kernel_of(stage));
    return bridle_kernel{
        Kernel::pipeline(kernels, read_pipeline(read_sized(options, "bridle_pipeline_options")))};
  });
}

bridle_status bridle_kernel_describe(const bridle_kernel* kernel, bridle_report** report) {
  return answer(report, [&] { return kernel_of(kernel); });
}

void bridle_kernel_free(bridle_kernel* kernel) { delete kernel; }

bridle_status bridle_run(bridle_runtime* runtime, const bridle_kernel* kernel,
                         const bridle_arguments* arguments, const bridle_run_options* options,
                         bridle_report** report) {
  return answer(report, [&] {
    return runtime_of(runtime).run(kernel_of(kernel), read_arguments(arguments), read_options(options));
  });
}

bridle_status bridle_check(const bridle_runtime* runtime, const bridle_kernel* kernel,
                           const bridle_arguments* arguments, const bridle_run_options* options,
                           bridle_report** report) {
  return answer(report, [&] {
    return runtime_of(runtime).check(kernel_of(kernel), read_arguments(arguments), read_options(options));
  });
}

bridle_status bridle_explain(bridle_runtime* runtime, const bridle_kernel* kernel,
                             const bridle_arguments* arguments, const bridle_run_options* options,
                             bridle_report** report) {
  return answer(report, [&] {
    return runtime_of(runtime).explain(kernel_of(kernel), read_arguments(arguments), read_options(options));
  });
}

bridle_status bridle_emit(bridle_runtime* runtime, const bridle_kernel* kernel, const char* stage,
                          const bridle_arguments* arguments, const bridle_run_options* options,
                          bridle_report** report) {
  return answer(report, [&] {
    const std::string emitted =
        runtime_of(runtime).emit(kernel_of(kernel), read_stage(required_text(stage, "stage")),
                                 read_arguments(arguments), read_options(options));
    return map({{"text", text(emitted)}});
  });
}
