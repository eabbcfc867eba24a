#include <bridle/bridle.hpp>

#include <algorithm>
#include <mutex>
#include <utility>

namespace bridle {
namespace {

// A host offers the same inputs and params to every version, and each takes those that it declares.
Arguments arguments_for(const Kernel& kernel, Arguments arguments) {
  const auto is_undeclared = [&](const auto& given) {
    const std::string_view name = std::string_view(given.first).substr(0, given.first.find('.'));
    return std::ranges::count(kernel.declarations(), name, &Declaration::name) == 0;
  };
  std::erase_if(arguments.inputs, is_undeclared);
  std::erase_if(arguments.params, is_undeclared);
  return arguments;
}

}  // namespace

struct Slot::State {
  explicit State(Runtime& runtime) : runtime(runtime) {}

  struct Offer {
    Kernel kernel;
    std::uint64_t number;
  };

  // Later offers may have come in the meantime.
  void settle(const Offer& tried, std::optional<Error> error) {
    const std::lock_guard lock(mutex);
    if (!error && (!good || good->number < tried.number)) good = tried;
    if (!candidate || candidate->number != tried.number) return;
    candidate.reset();
    failure = std::move(error);
  }

  bool is_kernels_own(const Error& error, const Kernel& kernel, const Arguments& arguments,
                      const RunOptions& options) const {
    const Status status = error.status();
    if (status == Status::cancelled || status == Status::device_error) return false;
    if (status != Status::too_many_jobs && status != Status::device_busy && status != Status::over_memory)
      return true;
    return runtime.check(kernel, arguments, options).refusal.has_value();
  }

  Runtime& runtime;
  std::mutex mutex;
  std::uint64_t offers = 0;
  std::optional<Offer> good;
  std::optional<Offer> candidate;
  std::optional<Error> failure;
};

Slot::Slot(Runtime& runtime) : state_(std::make_unique<State>(runtime)) {}
Slot::Slot(Slot&&) noexcept = default;
Slot& Slot::operator=(Slot&&) noexcept = default;
Slot::~Slot() = default;

void Slot::offer(Kernel kernel) {
  const std::lock_guard lock(state_->mutex);
  state_->candidate = {std::move(kernel), ++state_->offers};
  state_->failure.reset();
}

std::optional<Kernel> Slot::current() const {
  const std::lock_guard lock(state_->mutex);
  return state_->good ? std::optional(state_->good->kernel) : std::nullopt;
}

std::optional<Error> Slot::failure() const {
  const std::lock_guard lock(state_->mutex);
  return state_->failure;
}

Report Slot::run(const Arguments& arguments, const RunOptions& options) {
  std::unique_lock lock(state_->mutex);
  const std::optional<State::Offer> candidate = state_->candidate;
  lock.unlock();
  if (candidate) {
    const Arguments own = arguments_for(candidate->kernel, arguments);
    RunOptions on_trial = options;
    on_trial.all_or_nothing = true;
    try {
      Report report = state_->runtime.run(candidate->kernel, own, on_trial);
      state_->settle(*candidate, std::nullopt);
      return report;
    } catch (const Error& error) {
      if (!state_->is_kernels_own(error, candidate->kernel, own, on_trial)) throw;
      state_->settle(*candidate, error);
      if (!current()) throw;
    }
  }
  const std::optional<Kernel> good = current();
  if (!good) throw failure().value_or(Error(Status::bad_input, "the slot has no kernel that has run"));
  return state_->runtime.run(*good, arguments_for(*good, arguments), options);
}

}  // namespace bridle
