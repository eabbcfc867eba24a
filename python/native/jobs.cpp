#include "jobs.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <ranges>

namespace bridle::python {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

// A job within these ends in milliseconds, so a signal can wait for it.
constexpr Ledger::Usage small_job{.ops = std::uint64_t{1} << 22, .bytes = std::uint64_t{8} << 20};
// One within these is done sooner than the GIL could come back from another thread.
constexpr Ledger::Usage tiny_job{.ops = std::uint64_t{1} << 13, .bytes = std::uint64_t{64} << 10};

constexpr auto between_signal_checks = 10ms;
constexpr auto time_to_stop = 50ms;

// Never destroyed, since it holds Python's objects.
std::vector<std::shared_ptr<Job>>& live_jobs() {
  static auto& jobs = *new std::vector<std::shared_ptr<Job>>;
  return jobs;
}

bool is_live(const std::shared_ptr<Job>& job) { return !job->handle.is_inherited() && !job->handle->poll(); }

void release_ended_jobs() {
  // Letting go of an object may run any Python code, so the list is put in order first.
  const auto rest = std::ranges::partition(live_jobs(), is_live);
  const std::vector ended(std::move_iterator(rest.begin()), std::move_iterator(rest.end()));
  live_jobs().erase(rest.begin(), rest.end());
  for (const auto& job : ended) std::exchange(job->context.held, {}).clear();
}

bool fits(const Ledger::Usage& size, const Ledger::Usage& limit) {
  return size.ops <= limit.ops && size.bytes <= limit.bytes;
}

// The charge is quicker to get than an estimate, but a budget or a small ledger makes it less than the job.
Ledger::Usage size_of(const Ticket& ticket, const Runtime& runtime) {
  Ledger::Usage size = ticket.charge();
  if (size.ops == ticket.work_limit() ||
      runtime.ledger().limits().max_in_flight < Ledger::Limits{}.max_in_flight)
    size.ops = ticket.estimate().worst_case.value();
  return size;
}

bool sleep_on(const JobHandle& handle, Seconds time) {
  const WithoutGil scope;
  return handle.wait_for(std::chrono::ceil<std::chrono::nanoseconds>(time));
}

// Its failure is for `report` to throw.
void work_on(const JobHandle& handle) try {
  const WithoutGil scope;
  handle.wait();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace

bool Job::wait(std::optional<double> seconds) const {
  // Only the main thread gets signals. Another may be one of the runtime's, in a host function, and must not
  // leave the work to the rest.
  if (!seconds && PyThread_get_thread_ident() != process.main_thread) work_on(*handle);
  const auto start = std::chrono::steady_clock::now();
  while (!handle->poll()) {
    Seconds nap = between_signal_checks;
    if (seconds) nap = std::min<Seconds>(nap, Seconds(*seconds) - (std::chrono::steady_clock::now() - start));
    if (nap <= 0s) return false;
    if (!sleep_on(*handle, nap) && PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  release_ended_jobs();
  return true;
}

Report Job::report() const {
  wait(std::nullopt);
  return handle->wait();
}

bool Job::stop() const {
  if (handle.is_inherited()) return true;
  handle->cancel();
  const bool has_ended = sleep_on(*handle, time_to_stop);
  release_ended_jobs();
  return has_ended;
}

std::shared_ptr<Job> adopt(Context context, JobHandle handle) {
  auto job = std::make_shared<Job>(Job{std::move(context), Local(std::move(handle))});
  live_jobs().push_back(job);
  release_ended_jobs();
  return job;
}

std::optional<Ticket> try_admit(Runtime& runtime, const Kernel& kernel, Arguments arguments,
                                const RunOptions& options) try {
  return runtime.admit(kernel, std::move(arguments), options);
} catch (const Error& error) {
  if (error.status() != Status::device_busy && error.status() != Status::over_memory) throw;
  return std::nullopt;
}

Report run(Context context, Ticket ticket) {
  Runtime& runtime = *context.runtime;
  const Ledger::Usage size = size_of(ticket, runtime);
  if (context.calls_host || context.may_wait_for_device || !fits(size, small_job))
    return finish(*adopt(std::move(context), runtime.submit(std::move(ticket))));
  release_ended_jobs();
  if (fits(size, tiny_job)) return runtime.run(std::move(ticket));
  return briefly_without_gil([&] { return runtime.run(std::move(ticket)); });
}

Report finish(const Job& job) try { return job.report(); } catch (const nb::python_error&) {
  job.stop();
  throw;
}

bool any_job_may_be_compiling() {
  return std::ranges::any_of(live_jobs() | std::views::filter(is_live), [](const auto& job) {
    if (job->context.calls_host && process.host_calls > 0) return false;
    const Progress progress = job->handle->progress();
    if (progress.phase != Progress::Phase::waiting) return progress.work == 0;
    return process.host_calls == 0 && job->context.runtime->ledger().stats().waiting == 0;
  });
}

void cancel_all_jobs() {
  for (const auto& job : live_jobs() | std::views::filter(is_live)) job->handle->cancel();
}

// A host function that has not returned by now never will.
bool any_job_can_still_end() {
  return std::ranges::any_of(live_jobs() | std::views::filter(is_live), [](const auto& job) {
    return !job->context.calls_host || process.host_calls == 0;
  });
}

}  // namespace bridle::python
