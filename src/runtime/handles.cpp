// The public types that only pass calls on.
#include "runtime/estimate.hpp"
#include "runtime/guarded.hpp"
#include "runtime/internals.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace bridle {

Kernel Kernel::pipeline(const std::vector<Kernel>& stages, const PipelineOptions& options) {
  return runtime::guarded([&] {
    std::vector<std::shared_ptr<runtime::CompiledKernel>> kernels;
    kernels.reserve(stages.size());
    for (const Kernel& stage : stages) kernels.push_back(stage.state_);
    return Internals::make_shared<Kernel>(std::make_shared<const runtime::Pipeline>(kernels, options));
  });
}

const std::vector<Declaration>& Kernel::declarations() const noexcept { return state_->declarations; }

const Array& Report::operator[](std::string_view name) const {
  const auto found = results.find(name);
  if (found == results.end()) fail(Status::bad_input, "the run has no result named `{}`", name);
  return found->second;
}

Plan Report::plan() const {
  return runtime::guarded([&] { return state_ ? plan::describe(*state_) : Plan(); });
}

Ledger::Ledger() : Ledger(Limits{}) {}
Ledger::Ledger(const Limits& limits) : state_(std::make_shared<State>(limits)) {}
Ledger::Limits Ledger::limits() const { return state_->limits(); }
void Ledger::set_limits(const Limits& limits) { state_->set_limits(limits); }
Ledger::Stats Ledger::stats() const { return state_->stats(); }

Ticket::Ticket(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
Ticket::Ticket(Ticket&&) noexcept = default;
Ticket& Ticket::operator=(Ticket&&) noexcept = default;
Ticket::~Ticket() = default;

std::optional<std::uint64_t> Ticket::work_limit() const noexcept {
  return state_->order->share.terms().work_limit;
}
Ledger::Usage Ticket::charge() const noexcept { return state_->order->share.terms().charge; }

Estimate Ticket::estimate() const {
  const runtime::Order& order = *state_->order;
  return runtime::guarded([&] {
    return runtime::estimate_of(*order.kernel, order.binding, order.footprint, order.share.terms());
  });
}

JobHandle::JobHandle(std::shared_ptr<State> state) noexcept : state_(std::move(state)) {}
JobHandle::JobHandle(JobHandle&&) noexcept = default;

JobHandle& JobHandle::operator=(JobHandle&& other) noexcept {
  JobHandle dropped(std::move(other));
  std::swap(state_, dropped.state_);
  return *this;
}

JobHandle::~JobHandle() {
  if (!state_) return;
  state_->cancel();
  state_->join();
}

bool JobHandle::poll() const noexcept { return state_->has_ended(); }

const Report& JobHandle::wait() const& {
  state_->join();
  return state_->outcome();
}

Report JobHandle::wait() && { return wait(); }
bool JobHandle::wait_for(std::chrono::nanoseconds time) const { return state_->wait_for(time); }
void JobHandle::cancel() const noexcept { state_->cancel(); }
Progress JobHandle::progress() const { return state_->progress(); }

}  // namespace bridle
