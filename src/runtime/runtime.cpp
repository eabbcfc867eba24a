// The public API: source, binding, plan, backend, report.
#include <bridle/bridle.hpp>

#include "base/failure.hpp"
#include "base/float_mode.hpp"
#include "base/limits.hpp"
#include "base/stopwatch.hpp"
#include "runtime/binding.hpp"
#include "runtime/devices.hpp"
#include "runtime/execute.hpp"
#include "runtime/host_registry.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/staged_job.hpp"
#include "runtime/verdict.hpp"

#include <algorithm>
#include <new>

namespace bridle {
namespace {

// More would only use up the process's memory for stacks.
constexpr unsigned most_threads = 1024;

// Every call into the library goes through here.
template <class Call>
auto guarded(const Call& call) {
  const FloatMode mode;
  try {
    return call();
  } catch (const std::bad_alloc&) {
    fail(Status::over_memory, "there is not enough memory");
  }
}

Plan public_plan(const plan::Choice& choice) { return {{choice.device.name(), choice.reason}}; }

}  // namespace

struct Kernel::State {
  State(std::string_view text, std::string_view name, const CompileOptions& options,
        const runtime::HostRegistry& hosts)
      : source(name, text),
        checked(hosts.compile(source, options)),
        declarations(checked.declared.begin(), checked.declared.end()) {}

  runtime::Binding bind(const Arguments& arguments) const {
    return runtime::bind(checked, source, arguments);
  }

  Estimate check(const Arguments& arguments) const {
    runtime::Binding binding = bind(arguments);
    Estimate estimate{binding.domain, binding.elements, binding.element_worst_case, binding.worst_case};
    estimate.missing = std::move(binding.missing);

    // A helper's loop has a site for each call.
    std::map<std::uint32_t, Span> loops;
    for (const ir::Site& site : checked.sites) {
      if (site.default_limit) loops[site.span.begin] = site.span;
    }
    for (const Span span : loops | std::views::values) {
      const Source::Place place = source.place(span);
      estimate.default_limits.push_back({place.line, place.column, default_loop_limit});
    }
    return estimate;
  }

  Source source;
  const ir::Kernel checked;
  const std::vector<Declaration> declarations;
  runtime::ProgramCache programs;
};

struct Ledger::State {};
Ledger::Ledger() = default;

struct Internals {
  using KernelState = Kernel::State;
  static KernelState& of(const Kernel& kernel) { return *kernel.state_; }
  static Kernel wrap(std::shared_ptr<KernelState> state) { return Kernel(std::move(state)); }
};

struct Runtime::State {
  explicit State(const RuntimeOptions& options) : devices(options) {}

  plan::Choice choose(Internals::KernelState& kernel, const runtime::Binding& binding,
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

  Report run(Internals::KernelState& kernel, const Arguments& arguments, const RunOptions& options);

  const std::shared_ptr<const void> identity = std::make_shared<char>();
  runtime::HostRegistry hosts;
  runtime::Devices devices;
  runtime::ThreadPool pool;
};

Report Runtime::State::run(Internals::KernelState& kernel, const Arguments& arguments,
                           const RunOptions& options) {
  const runtime::Binding binding = kernel.bind(arguments);
  require_complete(binding);
  runtime::require_allowed(kernel.checked, kernel.source, options.origin);
  const plan::Choice choice = choose(kernel, binding, options);
  Report report{.work = *binding.fixed_work,
                .elements = *binding.elements,
                .device = choice.device.name(),
                .plan = public_plan(choice)};
  const unsigned threads = options.threads != 0 ? options.threads : runtime::ThreadPool::available_cores();
  const collect::Workers workers = workers_of(pool, threads);

  Stopwatch watch;
  backend::Backend& backend = devices.open(choice.device);
  report.seconds.open = watch.lap();
  runtime::judge_work(report, options);
  runtime::StagedJob staged(kernel.checked, binding, options, workers);
  const backend::Job& job = staged.job();
  report.seconds.upload = watch.lap();
  backend::Tally tally;
  if (report.elements > 0) {
    const backend::Program& program = kernel.programs.find({identity, report.device, binding.variant}, [&] {
      return backend.compile(kernel.checked, binding.variant);
    });
    report.seconds.compile = watch.lap();
    const std::unique_ptr<backend::Launch> launch = program.launch(job);
    report.seconds.upload += watch.lap();

    tally = execute(kernel.checked, *launch, job, pool, threads,
                    options.budget ? *options.budget - *binding.fixed_work : saturated);
    report.seconds.run = watch.lap();
    report.work = saturating_add(report.work, tally.work);
    runtime::judge(report, options, *job.room, tally.fault, kernel.checked, kernel.source);

    // What a GPU does not spend on its scans goes on bringing results back.
    const double device_seconds = launch->finish(workers);
    const double finishing = watch.lap();
    const double scanning =
        choice.device.kind == plan::Device::Kind::gpu ? std::min(device_seconds, finishing) : finishing;
    report.seconds.run += scanning;
    report.seconds.download = finishing - scanning;
    report.seconds.device = tally.device_seconds + device_seconds;
    report.batches = {{0, report.elements, staged.bytes(tally)}};
  }
  report.results = staged.deliver(std::move(tally));
  report.seconds.download += watch.lap();
  return report;
}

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

Kernel Runtime::compile(std::string_view source, std::string_view name, const CompileOptions& options) const {
  return Internals::wrap(guarded(
      [&] { return std::make_shared<Internals::KernelState>(source, name, options, state_->hosts); }));
}

void Runtime::define(HostFunction function) { state_->hosts.define(std::move(function)); }

Report Runtime::run(const Kernel& kernel, const Arguments& arguments, const RunOptions& options) {
  return guarded([&] { return state_->run(Internals::of(kernel), arguments, options); });
}

Estimate Runtime::check(const Kernel& kernel, const Arguments& arguments,
                        const RunOptions& /*options*/) const {
  return guarded([&] { return Internals::of(kernel).check(arguments); });
}

Plan Runtime::explain(const Kernel& kernel, const Arguments& arguments, const RunOptions& options) {
  return guarded([&] {
    const plan::Choice choice =
        state_->choose(Internals::of(kernel), Internals::of(kernel).bind(arguments), options);
    if (choice.device.kind == plan::Device::Kind::gpu) state_->devices.open(choice.device);
    return public_plan(choice);
  });
}

std::string Runtime::emit(const Kernel& kernel, Stage stage, const Arguments& arguments,
                          const RunOptions& options) {
  return guarded([&] {
    Internals::KernelState& state = Internals::of(kernel);
    const runtime::Binding binding = state.bind(arguments);
    return state_->devices.emit(state.checked, binding.variant, stage,
                                state_->choose(state, binding, options).device);
  });
}

std::vector<DeviceInfo> Runtime::devices() {
  return guarded([&] { return state_->devices.describe(); });
}

}  // namespace bridle
