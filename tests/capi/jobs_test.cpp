// Ledgers, tickets, jobs, cancels, the host's executor and slots, from C.
#include "capi/helpers.hpp"

#include <limits>
#include <thread>

namespace capi {
namespace {

using testing::ElementsAre;
using Jobs = Fixture;

TEST_F(Jobs, SetsEachLimitByItsName) {
  const std::pair<const char*, int> powers_of_two[] = {
      {"element_work", 21},         {"untrusted_worst_case", 40}, {"untrusted_job_work", 32},
      {"untrusted_job_memory", 30}, {"untrusted_memory", 32},     {"max_jobs", 12},
      {"max_untrusted_jobs", 10},   {"max_in_flight", 36},        {"max_untrusted_in_flight", 34}};
  for (const auto& [name, power] : powers_of_two) {
    ASSERT_OK(bridle_ledger_describe(ledger, report.out()));
    EXPECT_EQ(bridle_report_u64(part("limits"), name, 0), uint64_t{1} << power) << name;
    ASSERT_OK(bridle_ledger_set_limit(ledger, name, 7, report.out()));
    ASSERT_OK(bridle_ledger_describe(ledger, report.out()));
    EXPECT_EQ(bridle_report_u64(part("limits"), name, 0), 7U) << name;
  }
  EXPECT_EQ(bridle_ledger_set_limit(ledger, "max_job", 7, report.out()), BRIDLE_BAD_INPUT);
  EXPECT_EQ(text("message"), "a ledger has no limit named `max_job`");
}

TEST_F(Jobs, TrustsOnlyTheHost) {
  const Kernel kernel = roots();
  ASSERT_OK(bridle_ledger_set_limit(ledger, "untrusted_worst_case", 26, report.out()));
  ASSERT_OK(run(kernel));
  for (const auto origin :
       {BRIDLE_ORIGIN_AI, BRIDLE_ORIGIN_STORE, BRIDLE_ORIGIN_LAN, BRIDLE_ORIGIN_LIVECODE}) {
    EXPECT_EQ(run(kernel, {.origin = origin}), BRIDLE_OVER_CEILING);
    EXPECT_EQ(number("asked"), 27);
  }
}

TEST_F(Jobs, ATicketHoldsItsShareUntilItIsUsedOrFreed) {
  const Kernel kernel = roots();
  ASSERT_OK(bridle_ledger_set_limit(ledger, "max_untrusted_in_flight", 30, report.out()));
  const bridle_run_options options{.size = sizeof options, .origin = BRIDLE_ORIGIN_STORE};
  Ticket ticket;
  ASSERT_OK(bridle_admit(runtime, kernel, arguments, &options, ticket.out(), report.out()));
  ASSERT_OK(bridle_ticket_describe(ticket, report.out()));
  EXPECT_EQ(bridle_report_i64(part("charge"), "ops", 0), 27);
  EXPECT_EQ(number("work_limit"), int64_t{1} << 32);
  EXPECT_EQ(held("untrusted", "ops"), 27);
  EXPECT_EQ(run(kernel, {.flags = BRIDLE_REFUSE_WHEN_BUSY, .origin = BRIDLE_ORIGIN_AI}), BRIDLE_DEVICE_BUSY);
  ticket.reset();
  EXPECT_EQ(held("all", "jobs"), 0);

  ASSERT_OK(bridle_admit(runtime, kernel, arguments, &options, ticket.out(), report.out()));
  EXPECT_EQ(bridle_ticket_run(ticket, nullptr, report.out()), BRIDLE_BAD_INPUT);
  ASSERT_OK(bridle_ticket_run(ticket, runtime, report.out()));
  EXPECT_THAT(result<float>("o"), ElementsAre(1, 2, 3));
  EXPECT_EQ(held("all", "jobs"), 0);
  EXPECT_EQ(bridle_ticket_run(ticket, runtime, report.out()), BRIDLE_BAD_INPUT);
  EXPECT_EQ(bridle_ticket_describe(ticket, report.out()), BRIDLE_BAD_INPUT);
  EXPECT_EQ(text("message"), "the ticket has been used");
}

TEST_F(Jobs, AJobOutlivesAllThatItWasMadeFrom) {
  Ticket ticket;
  const Kernel kernel = roots();
  ASSERT_OK(bridle_admit(runtime, kernel, arguments, nullptr, ticket.out(), report.out()));
  arguments.reset();
  ledger.reset();
  Job job;
  ASSERT_OK(bridle_ticket_submit(ticket, runtime, job.out(), report.out()));
  ticket.reset();
  bool has_ended = false;
  ASSERT_OK(bridle_job_poll(job, std::numeric_limits<uint64_t>::max(), &has_ended, report.out()));
  EXPECT_TRUE(has_ended);
  runtime.reset();
  for (int again = 0; again < 2; ++again) {
    ASSERT_OK(bridle_job_wait(job, report.out()));
    EXPECT_THAT(result<float>("o"), ElementsAre(1, 2, 3));
  }
  ASSERT_OK(bridle_job_progress(job, report.out()));
  EXPECT_EQ(text("phase"), "ended");
  EXPECT_EQ(number("elements_done"), 3);
}

TEST_F(Jobs, CancelsByHandleByTokenAndByFreeing) {
  const Kernel kernel = compile(endless_source);
  Job job;
  ASSERT_OK(bridle_submit(runtime, kernel, nullptr, nullptr, job.out(), report.out()));
  for (const uint64_t nanoseconds : {0, 1'000'000}) {
    bool has_ended = true;
    ASSERT_OK(bridle_job_poll(job, nanoseconds, &has_ended, report.out()));
    EXPECT_FALSE(has_ended);
  }
  ASSERT_OK(bridle_job_cancel(job, report.out()));
  EXPECT_EQ(bridle_job_wait(job, report.out()), BRIDLE_CANCELLED);

  Token token;
  ASSERT_OK(bridle_token_new(token.out(), report.out()));
  const std::jthread canceller([&] { bridle_token_cancel(token, nullptr); });
  EXPECT_EQ(run(kernel, {.cancel = token}), BRIDLE_CANCELLED);

  ASSERT_OK(bridle_submit(runtime, kernel, nullptr, nullptr, job.out(), report.out()));
  EXPECT_EQ(held("all", "jobs"), 1);
  job.reset();
  EXPECT_EQ(held("all", "jobs"), 0);
}

class HostsExecutor : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    const auto enqueue = [](void* context, bridle_task* task, bridle_priority priority) {
      static_cast<HostsExecutor*>(context)->queue.emplace_back(task, priority);
    };
    const bridle_runtime_options options{
        .size = sizeof options, .executor = enqueue, .executor_context = this};
    ASSERT_OK(bridle_runtime_new(&options, runtime.out(), report.out()));
  }

  std::vector<std::pair<bridle_task*, bridle_priority>> queue;
};

TEST_F(HostsExecutor, RunsTheJobsAtTheirPriorities) {
  const Kernel kernel = roots();
  for (const auto priority :
       {BRIDLE_PRIORITY_LOW, BRIDLE_PRIORITY_NORMAL, BRIDLE_PRIORITY_HIGH, BRIDLE_PRIORITY_URGENT}) {
    const bridle_run_options options{.size = sizeof options, .priority = priority};
    Job job;
    ASSERT_OK(bridle_submit(runtime, kernel, arguments, &options, job.out(), report.out()));
    ASSERT_OK(bridle_job_progress(job, report.out()));
    EXPECT_EQ(text("phase"), "waiting");
    while (!queue.empty()) {
      const auto [task, asked] = queue.back();
      queue.pop_back();
      EXPECT_EQ(asked, priority);
      bridle_task_run(task);
    }
    ASSERT_OK(bridle_job_progress(job, report.out()));
    EXPECT_EQ(text("phase"), "ended");
    EXPECT_EQ(number("work"), 27);
  }
}

TEST_F(HostsExecutor, MayDropTasksOrRunThemLate) {
  const Kernel kernel = roots();
  Job job;
  ASSERT_OK(bridle_submit(runtime, kernel, arguments, nullptr, job.out(), report.out()));
  for (const auto& each : std::exchange(queue, {})) bridle_task_free(each.first);
  ASSERT_OK(bridle_job_wait(job, report.out()));
  EXPECT_THAT(result<float>("o"), ElementsAre(1, 2, 3));

  ASSERT_OK(bridle_submit(runtime, kernel, arguments, nullptr, job.out(), report.out()));
  runtime.reset();
  ASSERT_FALSE(queue.empty());
  for (const auto& each : std::exchange(queue, {})) bridle_task_run(each.first);
  EXPECT_EQ(bridle_job_wait(job, report.out()), BRIDLE_CANCELLED);
}

TEST_F(Jobs, ASlotKeepsTheLastGoodKernel) {
  Slot slot;
  Kernel current;
  ASSERT_OK(bridle_slot_new(runtime, slot.out(), report.out()));
  ASSERT_OK(bridle_slot_current(slot, current.out(), report.out()));
  EXPECT_EQ(static_cast<bridle_kernel*>(current), nullptr);

  const Kernel offers[] = {
      roots(), compile("let a = input(f32); let o = output(f32); fn element(i) { o[i] = a[i + 1] }")};
  for (const Kernel& kernel : offers) {
    ASSERT_OK(bridle_slot_offer(slot, kernel, report.out()));
    ASSERT_OK(bridle_slot_run(slot, arguments, nullptr, report.out()));
    EXPECT_THAT(result<float>("o"), ElementsAre(1, 2, 3));
  }
  ASSERT_OK(bridle_slot_describe(slot, report.out()));
  EXPECT_EQ(bridle_report_i64(part("failure"), "status", 0), BRIDLE_OUT_OF_BOUNDS);
  ASSERT_OK(bridle_slot_current(slot, current.out(), report.out()));
  ASSERT_OK(run(current));

  runtime.reset();
  EXPECT_EQ(bridle_slot_run(slot, arguments, nullptr, report.out()), BRIDLE_BAD_INPUT);
  EXPECT_EQ(text("message"), "the slot's runtime has been freed");
}

}  // namespace
}  // namespace capi
