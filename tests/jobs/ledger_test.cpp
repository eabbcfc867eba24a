// Jobs that share a ledger: tickets, load, and waiting for a turn.
#include "jobs/helpers.hpp"

namespace bridle {
namespace {

using testing::FieldsAre;

class SharedLedger : public testing::Test {
 protected:
  // The host's arrays, so that a job takes no bytes.
  Arguments charged(std::size_t ops) {
    return spin(static_cast<std::int64_t>(ops / 5), 1).output("o", std::span(o).first(ops / 5));
  }
  Ticket admit(std::size_t ops, Origin origin) {
    return runtime.admit(spinner, charged(ops), {.origin = origin});
  }
  JobHandle submit(std::size_t ops, Origin origin, Priority priority = Priority::normal) {
    return runtime.submit(spinner, charged(ops), {.origin = origin, .priority = priority});
  }
  void TearDown() override { EXPECT_EQ(ledger.stats(), Ledger::Stats{}); }

  std::vector<std::int32_t> o = std::vector<std::int32_t>(20'000);
  Turnstile turnstile;
  Ledger ledger{{.max_in_flight = 100'000, .max_untrusted_in_flight = 50'000}};
  Runtime runtime{turnstile.options(ledger)};
  Kernel spinner = runtime.compile(spin_source);
};

TEST_F(SharedLedger, KeepsAShareForUntrustedWork) {
  std::optional first = admit(20'000, Origin::ai);
  const Ticket second = admit(20'000, Origin::store);
  const Error busy = failure_of([&] { (void)admit(20'000, Origin::lan); });
  EXPECT_EQ(busy.status(), Status::device_busy);
  EXPECT_EQ(figure(busy, "asked"), 60'000);
  EXPECT_EQ(figure(busy, "limit"), 50'000);

  const Ticket third = admit(20'000, Origin::host);
  const Ticket fourth = admit(20'000, Origin::host);
  EXPECT_EQ(status_of([&] { (void)admit(40'000, Origin::host); }), "device_busy");
  EXPECT_THAT(ledger.stats(), FieldsAre(FieldsAre(4, 80'000, 0), FieldsAre(2, 40'000, 0), 0));

  first.reset();
  const Ticket fifth = admit(20'000, Origin::livecode);
  EXPECT_EQ(ledger.stats().untrusted.ops, 40'000);
}

TEST_F(SharedLedger, BoundsTheBytesOfAllUntrustedWorkAndNotTheHosts) {
  ledger.set_limits({.untrusted_memory = 1000});
  const Ticket host = runtime.admit(spinner, spin(1000, 1));
  const Ticket first = runtime.admit(spinner, spin(150, 1), {.origin = Origin::ai});
  EXPECT_EQ(status_of([&] { (void)runtime.admit(spinner, spin(101, 1), {.origin = Origin::ai}); }),
            "over_memory");
  const Ticket second = runtime.admit(spinner, spin(100, 1), {.origin = Origin::ai});
  EXPECT_EQ(ledger.stats().untrusted.bytes, 1000);
  EXPECT_EQ(ledger.stats().all.bytes, 5000);
}

TEST_F(SharedLedger, BoundsTheQueue) {
  ledger.set_limits({.max_jobs = 3, .max_untrusted_jobs = 2, .max_untrusted_in_flight = 100});
  const JobHandle running = submit(100, Origin::ai);
  const JobHandle waiting = submit(100, Origin::ai);
  EXPECT_THAT(ledger.stats(), FieldsAre(FieldsAre(2, 100, 0), FieldsAre(2, 100, 0), 1));
  EXPECT_EQ(status_of([&] { (void)submit(100, Origin::ai); }), "too_many_jobs");
  const JobHandle host = submit(100, Origin::host);
  EXPECT_EQ(status_of([&] { (void)submit(100, Origin::host); }), "too_many_jobs");
}

TEST_F(SharedLedger, GetsATicketsShareBackOnEveryPath) {
  Ticket ticket = admit(1000, Origin::ai);
  ticket = admit(500, Origin::ai);
  EXPECT_EQ(ledger.stats().all.ops, 500);
  EXPECT_EQ(runtime.run(std::move(ticket)).work, 500);
  // NOLINTNEXTLINE(bugprone-use-after-move): the mistake under test.
  EXPECT_EQ(status_of([&] { runtime.run(std::move(ticket)); }), "bad_input");
  EXPECT_EQ(runtime.submit(admit(500, Origin::ai)).wait().work, 500);
  (void)runtime.submit(admit(500, Origin::ai));
  EXPECT_EQ(status_of([&] { runtime.run(spinner, charged(500), {.budget = 10}); }), "over_budget");
  EXPECT_NE(status_of([&] { runtime.run(spinner, charged(500), {.device = "gpu:99"}); }), "ok");
  EXPECT_EQ(ledger.stats(), Ledger::Stats{});

  const Ticket orphan = Runtime({.ledger = ledger}).admit(spinner, charged(50));
  EXPECT_EQ(ledger.stats().all.ops, 50);
}

TEST_F(SharedLedger, LetsAJobWaitUnlessItAsksForARefusal) {
  std::optional blocker = admit(40'000, Origin::ai);
  EXPECT_EQ(status_of([&] {
              (void)runtime.submit(spinner, charged(20'000),
                                   {.origin = Origin::ai, .when_busy = WhenBusy::refuse});
            }),
            "device_busy");
  const JobHandle job = submit(20'000, Origin::ai);
  EXPECT_FALSE(turnstile.turn());
  EXPECT_EQ(job.progress().phase, Progress::Phase::waiting);
  blocker.reset();
  turnstile.turn_until([&] { return job.poll(); });
  EXPECT_EQ(job.wait().work, 20'000);
}

TEST_F(SharedLedger, MakesABlockingRunWaitForAnotherRuntimesJob) {
  std::optional blocker = Runtime({.ledger = ledger}).admit(spinner, charged(90'000));
  std::jthread releaser([&] {
    await([&] { return ledger.stats().waiting == 1; });
    blocker.reset();
  });
  EXPECT_EQ(runtime.run(spinner, charged(20'000)).work, 20'000);
}

TEST_F(SharedLedger, ServesWaitersByPriorityAndThenInOrder) {
  std::optional blocker = admit(30'000, Origin::ai);
  const JobHandle large = submit(50'000, Origin::ai);
  const JobHandle small = submit(10'000, Origin::ai);
  EXPECT_EQ(ledger.stats().waiting, 2) << "the small job fits, but it is not its turn";
  const JobHandle urgent = submit(5000, Origin::ai, Priority::urgent);
  const JobHandle host = submit(5000, Origin::host);
  turnstile.turn_until([&] { return urgent.poll() && host.poll(); });
  blocker.reset();
  EXPECT_THAT(ledger.stats(), FieldsAre(FieldsAre(2, 50'000, 0), FieldsAre(2, 50'000, 0), 1));
  turnstile.turn_until([&] { return small.poll(); });
  EXPECT_TRUE(large.poll());
}

TEST_F(SharedLedger, NeverMakesAnUrgentJobThatFitsWaitForAnothersTurn) {
  const Ticket blocker = admit(30'000, Origin::ai);
  const JobHandle untrusted = submit(50'000, Origin::ai, Priority::low);
  const JobHandle host = submit(100'000, Origin::host, Priority::low);
  for (int k = 0; k < 100; ++k) {
    const JobHandle urgent = submit(50, k % 2 == 0 ? Origin::host : Origin::ai, Priority::urgent);
    ASSERT_EQ(ledger.stats().waiting, 2) << k;
  }
}

TEST_F(SharedLedger, GivesUntrustedWorkATurnAmongABacklogOfTheHosts) {
  std::deque<JobHandle> backlog;
  for (int k = 0; k < 12; ++k) backlog.push_back(submit(10'000, Origin::host));
  const JobHandle untrusted = submit(30'000, Origin::ai);
  for (int k = 0; k < 30; ++k) {
    backlog.pop_front();
    backlog.push_back(submit(10'000, Origin::host));
  }
  EXPECT_EQ(ledger.stats().untrusted.ops, 30'000);
}

TEST_F(SharedLedger, RefusesInOneOrderWhetherOrNotAJobWouldWait) {
  ledger.set_limits({.max_jobs = 1, .max_untrusted_in_flight = 100});
  const Ticket blocker = admit(50, Origin::host);
  EXPECT_EQ(status_of([&] { (void)admit(500, Origin::ai); }), "too_many_jobs");
  EXPECT_EQ(status_of([&] { (void)submit(500, Origin::ai); }), "too_many_jobs");
}

TEST_F(SharedLedger, MovesUpWhenAWaiterIsCancelled) {
  const Ticket blocker = admit(30'000, Origin::ai);
  const JobHandle large = submit(50'000, Origin::ai);
  const JobHandle small = submit(10'000, Origin::ai);
  large.cancel();
  EXPECT_TRUE(large.poll());
  EXPECT_EQ(status_of([&] { large.wait(); }), "cancelled");
  EXPECT_EQ(small.wait().work, 10'000);
}

TEST_F(SharedLedger, JudgesWaitersAgainWhenTheLimitsChange) {
  const Ticket blocker = admit(50'000, Origin::ai);
  const JobHandle large = submit(40'000, Origin::ai);
  const JobHandle small = submit(10'000, Origin::ai);
  ledger.set_limits({.untrusted_worst_case = 20'000, .max_untrusted_in_flight = 60'000});
  EXPECT_EQ(status_of([&] { large.wait(); }), "over_ceiling");
  EXPECT_EQ(small.wait().work, 10'000);
  EXPECT_EQ(ledger.stats().untrusted.ops, 50'000);
}

}  // namespace
}  // namespace bridle
