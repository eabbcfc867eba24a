// The public API: source, binding, plan, backend, report.
#include <bridle/bridle.hpp>

#include "base/failure.hpp"
#include "base/float_mode.hpp"
#include "base/stopwatch.hpp"
#include "lang/compile.hpp"
#include "runtime/binding.hpp"
#include "runtime/devices.hpp"
#include "runtime/execute.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/staged_job.hpp"

#include <algorithm>

namespace bridle {
namespace {

// More would only use up the process's memory for stacks.
constexpr unsigned most_threads = 1024;

std::vector<Declaration> declarations_of(const ir::Kernel& kernel) {
  std::map<std::uint32_t, Declaration> by_place;
  const auto add = [&](const auto& declared, Declaration::Kind kind) {
    for (const auto& each : declared)
      by_place[each.span.begin] = {each.name, kind, runtime::data_type(each.type)};
  };
  add(kernel.inputs, Declaration::Kind::input);
  add(kernel.params, Declaration::Kind::param);
  add(kernel.outputs, Declaration::Kind::output);
  const auto ordered = by_place | std::views::values;
  return {ordered.begin(), ordered.end()};
}

Plan public_plan(const plan::Choice& choice) { return {{choice.device.name(), choice.reason}}; }

}  // namespace

struct Kernel::State {
  State(std::string_view text, std::string_view name)
      : source(name, text), checked(lang::compile(source)), declarations(declarations_of(checked)) {}

  runtime::Binding bind(const Arguments& arguments) const {
    return runtime::bind(checked, source, arguments);
  }

  const Source source;
  const ir::Kernel checked;
  const std::vector<Declaration> declarations;
  runtime::ProgramCache programs;
};

struct Runtime::State {
  explicit State(const RuntimeOptions& options) : devices(options) {}

  plan::Choice choose(Kernel::State& kernel, const runtime::Binding& binding,
                      const RunOptions& options) const {
    if (options.threads > most_threads) {
      fail(Status::bad_input, "{} threads were asked for, and the most allowed is {}", options.threads,
           most_threads);
    }
    return plan::choose_device(
        options.device, {.worst_case = binding.worst_case,
                         .kernel_size = kernel.checked.inlined_size,
                         .cpu_can_run = runtime::Devices::cpu_can_run(kernel.checked),
                         .cpu_code_ready = kernel.programs.contains({identity, "cpu", binding.variant})});
  }

  const std::shared_ptr<const void> identity = std::make_shared<char>();
  runtime::Devices devices;
  runtime::ThreadPool pool;
};

std::string_view version() { return BRIDLE_VERSION; }

const std::vector<Declaration>& Kernel::declarations() const noexcept { return state_->declarations; }

const Array& Report::operator[](std::string_view name) const {
  const auto found = results.find(name);
  if (found == results.end()) fail(Status::bad_input, "the run has no result named `{}`", name);
  return found->second;
}

Runtime::Runtime(RuntimeOptions options) : state_(std::make_unique<State>(options)) {}
Runtime::Runtime(Runtime&&) noexcept = default;
Runtime& Runtime::operator=(Runtime&&) noexcept = default;
Runtime::~Runtime() = default;

Kernel Runtime::compile(std::string_view source, std::string_view name) const {
  const FloatMode mode;
  return Kernel(std::make_shared<Kernel::State>(source, name));
}

Report Runtime::run(const Kernel& kernel, const Arguments& arguments, const RunOptions& options) {
  const FloatMode mode;
  Kernel::State& state = *kernel.state_;
  const runtime::Binding binding = state.bind(arguments);
  require_complete(binding);
  const plan::Choice choice = state_->choose(state, binding, options);
  Report report{.elements = *binding.elements, .device = choice.device.name(), .plan = public_plan(choice)};

  Stopwatch watch;
  backend::Backend& backend = state_->devices.open(choice.device);
  report.seconds.open = watch.lap();
  runtime::StagedJob staged(state.checked, binding, options.budget.value_or(saturated));
  report.seconds.upload = watch.lap();
  if (report.elements > 0) {
    const backend::Program& program =
        state.programs.find({state_->identity, report.device, binding.variant},
                            [&] { return backend.compile(state.checked, binding.variant); });
    report.seconds.compile = watch.lap();
    const std::unique_ptr<backend::Launch> launch = program.launch(staged.job());
    report.seconds.upload += watch.lap();

    const unsigned threads = options.threads != 0 ? options.threads : runtime::ThreadPool::available_cores();
    const backend::Tally tally = execute(*launch, staged.job(), state_->pool, threads);
    report.seconds.run = watch.lap();
    runtime::judge(tally, staged.job(), state.checked, state.source, report.device);
    launch->finish();
    report.work = tally.work;
    report.seconds.device = tally.device_seconds;
    report.batches = {{0, report.elements, staged.bytes()}};
  }
  report.results = staged.deliver();
  report.seconds.download = watch.lap();
  return report;
}

Estimate Runtime::check(const Kernel& kernel, const Arguments& arguments) const {
  const FloatMode mode;
  const Kernel::State& state = *kernel.state_;
  runtime::Binding binding = state.bind(arguments);
  Estimate estimate{binding.domain, binding.elements, binding.element_worst_case, binding.worst_case,
                    std::move(binding.missing)};

  // A helper's loop has a site for each call.
  std::map<std::uint32_t, Span> loops;
  for (const ir::Site& site : state.checked.sites) {
    if (site.default_limit) loops[site.span.begin] = site.span;
  }
  for (const Span span : loops | std::views::values) {
    const Source::Place place = state.source.place(span);
    estimate.default_limits.push_back({place.line, place.column, default_loop_limit});
  }
  return estimate;
}

Plan Runtime::explain(const Kernel& kernel, const Arguments& arguments, const RunOptions& options) {
  const FloatMode mode;
  const plan::Choice choice = state_->choose(*kernel.state_, kernel.state_->bind(arguments), options);
  if (choice.device.kind == plan::Device::Kind::gpu) state_->devices.open(choice.device);
  return public_plan(choice);
}

std::string Runtime::emit(const Kernel& kernel, Stage stage, const Arguments& arguments,
                          const RunOptions& options) {
  const FloatMode mode;
  Kernel::State& state = *kernel.state_;
  const runtime::Binding binding = state.bind(arguments);
  return state_->devices.emit(state.checked, binding.variant, stage,
                              state_->choose(state, binding, options).device);
}

std::vector<DeviceInfo> Runtime::devices() {
  const FloatMode mode;
  return state_->devices.describe();
}

}  // namespace bridle
