// The C calls for ledgers, tickets, jobs, cancel tokens and slots.
#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

using namespace bridle;
using namespace bridle::capi;

namespace {

const Ticket& unused(const bridle_ticket* ticket) {
  if (!required(ticket, "ticket").ticket) throw Error(Status::bad_input, "the ticket has been used");
  return *ticket->ticket;
}

Ticket use_up(bridle_ticket* ticket) {
  unused(ticket);
  return *std::exchange(ticket->ticket, std::nullopt);
}

}  // namespace

bridle_status bridle_ledger_new(bridle_ledger** ledger, bridle_report** error) {
  return create(ledger, "ledger", error, [] { return bridle_ledger(); });
}

bridle_status bridle_ledger_set_limit(bridle_ledger* ledger, const char* name, uint64_t limit,
                                      bridle_report** error) {
  return attempt(error, [&] {
    const auto* named = std::ranges::find(named_limits, required_text(name, "name"), &NamedLimit::name);
    if (named == std::end(named_limits))
      throw Error(Status::bad_input, fmt::format("a ledger has no limit named `{}`", name));
    const std::lock_guard lock(required(ledger, "ledger").changing);
    Ledger::Limits limits = ledger->ledger.limits();
    limits.*named->member = limit;
    ledger->ledger.set_limits(limits);
  });
}

bridle_status bridle_ledger_describe(const bridle_ledger* ledger, bridle_report** report) {
  return answer(report, [&] { return required(ledger, "ledger").ledger; });
}

void bridle_ledger_free(bridle_ledger* ledger) { delete ledger; }

bridle_status bridle_token_new(bridle_token** token, bridle_report** error) {
  return create(token, "token", error, [] { return bridle_token(); });
}

bridle_status bridle_token_cancel(bridle_token* token, bridle_report** error) {
  return attempt(error, [&] { required(token, "token").source.request_stop(); });
}

void bridle_token_free(bridle_token* token) { delete token; }

bridle_status bridle_submit(bridle_runtime* runtime, const bridle_kernel* kernel,
                            const bridle_arguments* arguments, const bridle_run_options* options,
                            bridle_job** job, bridle_report** error) {
  return create(job, "job", error, [&] {
    return bridle_job{
        runtime_of(runtime).submit(kernel_of(kernel), read_arguments(arguments), read_options(options))};
  });
}

bridle_status bridle_job_wait(const bridle_job* job, bridle_report** report) {
  return answer(report, [&]() -> const Report& { return required(job, "job").job.wait(); });
}

bridle_status bridle_job_poll(const bridle_job* job, uint64_t nanoseconds, bool* has_ended,
                              bridle_report** error) {
  return attempt(error, [&] {
    required(has_ended, "has_ended") = false;
    const JobHandle& handle = required(job, "job").job;
    const std::chrono::nanoseconds time(
        std::min<std::uint64_t>(nanoseconds, std::numeric_limits<std::int64_t>::max()));
    *has_ended = nanoseconds == 0 ? handle.poll() : handle.wait_for(time);
  });
}

bridle_status bridle_job_progress(const bridle_job* job, bridle_report** report) {
  return answer(report, [&] { return required(job, "job").job.progress(); });
}

bridle_status bridle_job_cancel(bridle_job* job, bridle_report** error) {
  return attempt(error, [&] { required(job, "job").job.cancel(); });
}

void bridle_job_free(bridle_job* job) { delete job; }

bridle_status bridle_admit(bridle_runtime* runtime, const bridle_kernel* kernel,
                           const bridle_arguments* arguments, const bridle_run_options* options,
                           bridle_ticket** ticket, bridle_report** error) {
  return create(ticket, "ticket", error, [&] {
    return bridle_ticket{
        runtime_of(runtime).admit(kernel_of(kernel), read_arguments(arguments), read_options(options))};
  });
}

bridle_status bridle_ticket_describe(const bridle_ticket* ticket, bridle_report** report) {
  return answer(report, [&]() -> const Ticket& { return unused(ticket); });
}

bridle_status bridle_ticket_run(bridle_ticket* ticket, bridle_runtime* runtime, bridle_report** report) {
  return answer(report, [&] { return runtime_of(runtime).run(use_up(ticket)); });
}

bridle_status bridle_ticket_submit(bridle_ticket* ticket, bridle_runtime* runtime, bridle_job** job,
                                   bridle_report** error) {
  return create(job, "job", error, [&] { return bridle_job{runtime_of(runtime).submit(use_up(ticket))}; });
}

void bridle_ticket_free(bridle_ticket* ticket) { delete ticket; }

bridle_status bridle_slot_new(bridle_runtime* runtime, bridle_slot** slot, bridle_report** error) {
  return create(slot, "slot", error, [&] {
    Runtime& owner = runtime_of(runtime);
    return bridle_slot{runtime->runtime, Slot(owner)};
  });
}

bridle_status bridle_slot_offer(bridle_slot* slot, const bridle_kernel* kernel, bridle_report** error) {
  return attempt(error, [&] { required(slot, "slot").slot.offer(kernel_of(kernel)); });
}

bridle_status bridle_slot_run(bridle_slot* slot, const bridle_arguments* arguments,
                              const bridle_run_options* options, bridle_report** report) {
  return answer(report, [&] {
    const std::shared_ptr<Runtime> owner = required(slot, "slot").runtime.lock();
    if (!owner) throw Error(Status::bad_input, "the slot's runtime has been freed");
    return slot->slot.run(read_arguments(arguments), read_options(options));
  });
}

bridle_status bridle_slot_current(const bridle_slot* slot, bridle_kernel** kernel, bridle_report** error) {
  return attempt(error, [&] {
    required(kernel, "kernel") = nullptr;
    if (const auto current = required(slot, "slot").slot.current()) *kernel = new bridle_kernel{*current};
  });
}

bridle_status bridle_slot_describe(const bridle_slot* slot, bridle_report** report) {
  return answer(report, [&] {
    const std::optional<Error> failure = required(slot, "slot").slot.failure();
    return map({{"failure", failure ? node_of(*failure) : Node()}});
  });
}

void bridle_slot_free(bridle_slot* slot) { delete slot; }
