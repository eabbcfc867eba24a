// The public Runtime: source, binding, admission, plan, backend, report.
#include "runtime/device_memory.hpp"
#include "runtime/estimate.hpp"
#include "runtime/foresight.hpp"
#include "runtime/guarded.hpp"
#include "runtime/internals.hpp"
#include "runtime/probe.hpp"
#include "runtime/shortcut.hpp"
#include "runtime/views.hpp"

#include <mutex>

namespace bridle {

using runtime::guarded;
using runtime::Order;

struct Runtime::State {
  explicit State(const RuntimeOptions& options) : ledger(options.ledger), engine(options) {}

  // All are cancelled first, so that none starts in the room that another leaves.
  ~State() {
    for (const auto& each : submitted) {
      if (const auto task = each.lock()) task->cancel();
    }
    for (const auto& each : submitted) {
      if (const auto task = each.lock()) task->join();
    }
  }

  std::unique_ptr<Order> borrow(const Kernel& kernel, const Arguments& arguments, RunOptions options) {
    return std::make_unique<Order>(Internals::state(kernel), arguments, std::move(options),
                                   Internals::state(ledger));
  }

  std::unique_ptr<Order> keep(const Kernel& kernel, Arguments& arguments, RunOptions& options) {
    std::unique_ptr<Order> order = borrow(kernel, arguments, std::move(options));
    order->kept = std::make_unique<Arguments>(std::move(arguments));
    return order;
  }

  std::unique_ptr<Order> redeem(Ticket& ticket) {
    const auto& state = Internals::state(ticket);
    if (!state) fail(Status::bad_input, "the ticket has been used");
    if (!state->order->share.is_in(*Internals::state(ledger)))
      fail(Status::bad_input, "the ticket is from another ledger than this runtime's");
    return std::move(state->order);
  }

  Report run(std::unique_ptr<Order> order, bool is_admitted) {
    runtime::Assignment job = order->assignment();
    const std::shared_ptr<const runtime::Shortcut> shortcut = runtime::Shortcut::find(engine, job);
    is_admitted = is_admitted || (shortcut && order->share.take_unless_busy());
    if (shortcut && is_admitted) {
      job.terms = order->share.terms();
      if (std::optional<Report> report = shortcut->run(job)) return std::move(*report);
    }
    return std::make_shared<runtime::Task>(engine, std::move(order))->run(is_admitted);
  }

  JobHandle submit(std::unique_ptr<Order> order, bool is_admitted) {
    JobHandle handle = Internals::make_shared<JobHandle>(engine, std::move(order));
    // First, since the handle can only end a task that has been submitted.
    Internals::state(handle)->submit(is_admitted);
    remember(Internals::state(handle));
    return handle;
  }

  void remember(std::weak_ptr<runtime::Task> task) {
    const std::lock_guard lock(mutex);
    if (submitted.size() == submitted.capacity()) {
      std::erase_if(submitted, [](const auto& each) { return each.expired(); });
      submitted.reserve(2 * submitted.size());
    }
    submitted.push_back(std::move(task));
  }

  const Ledger ledger;
  runtime::HostRegistry hosts;
  runtime::Engine engine;
  std::mutex mutex;
  std::vector<std::weak_ptr<runtime::Task>> submitted;
};

std::string_view version() { return BRIDLE_VERSION; }

Runtime::Runtime(RuntimeOptions options) {
  runtime::validate_threads(options.threads);
  state_ = guarded([&] { return std::make_unique<State>(options); });
}

Runtime::Runtime(Runtime&&) noexcept = default;
Runtime& Runtime::operator=(Runtime&&) noexcept = default;
Runtime::~Runtime() = default;

Ledger Runtime::ledger() const { return state_->ledger; }

void Runtime::define(HostFunction function) {
  guarded([&] { state_->hosts.define(std::move(function)); });
}

Kernel Runtime::compile(std::string_view source, std::string_view name, const CompileOptions& options) const {
  return guarded([&] { return Internals::make_shared<Kernel>(source, name, options, state_->hosts); });
}

Report Runtime::run(const Kernel& kernel, const Arguments& arguments, const RunOptions& options) {
  return guarded([&] { return state_->run(state_->borrow(kernel, arguments, options), false); });
}

Report Runtime::run(Ticket ticket) {
  return guarded([&] { return state_->run(state_->redeem(ticket), true); });
}

JobHandle Runtime::submit(const Kernel& kernel, Arguments arguments, RunOptions options) {
  return guarded([&] { return state_->submit(state_->keep(kernel, arguments, options), false); });
}

JobHandle Runtime::submit(Ticket ticket) {
  return guarded([&] { return state_->submit(state_->redeem(ticket), true); });
}

runtime::Devices& Internals::devices_of(Runtime& runtime) { return runtime.state_->engine.devices; }

JobHandle Internals::submit(Runtime& runtime, std::unique_ptr<Order> order) {
  return runtime.state_->submit(std::move(order), false);
}

Ticket Runtime::admit(const Kernel& kernel, Arguments arguments, RunOptions options) {
  return guarded([&] {
    std::unique_ptr<Order> order = state_->keep(kernel, arguments, options);
    order->require(order->share.take());
    return Internals::make_ticket(std::move(order));
  });
}

Estimate Runtime::check(const Kernel& kernel, const Arguments& arguments, const RunOptions& options) const {
  return guarded([&] {
    const runtime::CompiledKernel& compiled = *Internals::state(kernel);
    const runtime::Binding binding = compiled.bind(arguments);
    runtime::validate(options, binding);
    compiled.require_allowed(options.origin);

    const runtime::Footprint footprint = footprint_of(compiled.checked, binding, options.all_or_nothing);
    const admission::Demand demand = demand_of(binding, footprint, options);
    const Ledger::Limits limits = state_->ledger.limits();
    const admission::Terms terms = terms_for(demand, limits);
    Estimate estimate = estimate_of(compiled, binding, footprint, terms);
    if (const auto refusal = judge(demand, terms, limits))
      estimate.refusal = error_of(*refusal, compiled, binding);
    return estimate;
  });
}

Plan Runtime::explain(const Kernel& kernel, const Arguments& arguments, const RunOptions& options) {
  return guarded([&] {
    const std::shared_ptr<runtime::CompiledKernel> compiled = Internals::state(kernel);
    const runtime::Binding binding = compiled->bind(arguments);
    return plan::describe(
        foresee(state_->engine, {compiled, binding, options, runtime::validate(options, binding)}));
  });
}

std::string Runtime::emit(const Kernel& kernel, Listing stage, const Arguments& arguments,
                          const RunOptions& options) {
  return guarded([&] {
    const std::shared_ptr<runtime::CompiledKernel> compiled = Internals::state(kernel);
    const runtime::Binding binding = compiled->bind(arguments);
    return code_of(state_->engine, {compiled, binding, options, runtime::validate(options, binding)}, stage);
  });
}

DeviceArray Runtime::device_array(DataType type, Shape shape, std::string_view device) {
  return guarded([&] {
    const std::optional<plan::Device> named = plan::parse_device(device);
    if (!named || named->kind != plan::Device::Kind::gpu || named->all || named->indices.size() > 1)
      fail(Status::bad_input, "a device array lives on one GPU, so its device is `gpu` or `gpu:N`, not `{}`",
           device);
    if (type > DataType::f64) fail(Status::bad_input, "the array has no known type");
    const std::uint64_t bytes = runtime::byte_count(type, shape, {"the array"});
    const collect::Workers workers = state_->engine.workers();
    const runtime::OpenDevice gpu = state_->engine.devices.open(*named, workers)[0];
    std::unique_ptr<backend::DeviceBuffer> buffer = runtime::Devices::allocate(gpu, bytes);
    return Internals::make_device_array(
        std::make_shared<DeviceMemory>(Array(type, std::move(shape)), gpu.name, std::move(buffer), workers));
  });
}

DeviceArray Runtime::device_array(const ArrayView& values, std::string_view device) {
  return guarded([&] {
    runtime::validate(values, {"the array"});
    DeviceArray array = device_array(values.type, values.shape, device);
    Internals::state(array)->assign(values);
    return array;
  });
}

std::vector<Probe> Runtime::probe(std::string_view device) {
  return guarded([&] { return runtime::probe(*this, state_->engine, device); });
}

std::vector<DeviceInfo> Runtime::devices() {
  return guarded([&] { return state_->engine.devices.describe(state_->engine.workers()); });
}

}  // namespace bridle
