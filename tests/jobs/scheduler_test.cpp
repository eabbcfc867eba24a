// Submitted jobs: their handles, their priorities, and whose threads run them.
#include "jobs/helpers.hpp"

#include <filesystem>

namespace bridle {
namespace {

using testing::Each;

constexpr std::string_view step_source = R"(let state = inout(i32)
fn element(i) { for k in 0..100 { state[i] += 1 } })";

class Scheduling : public testing::Test {
 protected:
  JobHandle submit(std::int64_t elements, Priority priority) {
    return runtime.submit(spinner, spin(elements, 100), {.device = "interp", .priority = priority});
  }

  Turnstile turnstile;
  Runtime runtime{turnstile.options()};
  Kernel spinner = runtime.compile(spin_source);
};

TEST_F(Scheduling, SubmitsWithoutRunningAndReportsProgress) {
  const JobHandle job = submit(100'000, Priority::normal);
  EXPECT_FALSE(job.poll());
  EXPECT_FALSE(job.wait_for(std::chrono::nanoseconds::min()));
  EXPECT_THAT(job.progress(), testing::FieldsAre(Progress::Phase::waiting, 0, 100'000, 0));
  turnstile.turn_until([&] { return job.progress().elements_done > 0; });
  const Progress early = job.progress();
  EXPECT_EQ(early.phase, Progress::Phase::running);
  EXPECT_LT(early.elements_done, 100'000);
  EXPECT_EQ(early.work, early.elements_done * spin_ops(100));
  turnstile.turn_until([&] { return job.poll(); });
  EXPECT_TRUE(job.wait_for(std::chrono::nanoseconds::max()));
  EXPECT_THAT(job.progress(), testing::FieldsAre(Progress::Phase::ended, 100'000, 100'000, 20'300'000));
  EXPECT_THAT(values_of<std::int32_t>(job.wait()["o"]), Each(100));
}

TEST_F(Scheduling, LetsAnUrgentJobTakeOverAndRunsNothingTwice) {
  std::vector<std::int32_t> state(50'000);
  const JobHandle heavy =
      runtime.submit(runtime.compile(step_source), Arguments().output("state", state), {.device = "interp"});
  for (int round = 0; round < 3; ++round) {
    const std::uint64_t before = heavy.progress().elements_done;
    turnstile.turn_until([&] { return heavy.progress().elements_done > before; });
    const std::uint64_t done = heavy.progress().elements_done;
    const JobHandle urgent = submit(100, Priority::urgent);
    turnstile.turn_until([&] { return urgent.poll(); });
    EXPECT_EQ(heavy.progress().elements_done, done);
  }
  EXPECT_FALSE(heavy.poll());
  EXPECT_EQ(heavy.wait().work, 50'000 * spin_ops(100));
  EXPECT_THAT(state, Each(100));
}

TEST_F(Scheduling, EndsEqualJobsInOrderOfPriorityWhileTheLowestAdvances) {
  std::vector<JobHandle> jobs;
  for (const Priority priority : {Priority::low, Priority::normal, Priority::high, Priority::urgent})
    jobs.push_back(submit(100'000, priority));
  while (jobs.size() > 1) {
    turnstile.turn_until([&] { return jobs.back().poll(); });
    jobs.pop_back();
    EXPECT_GT(jobs.front().progress().elements_done, 0);
    EXPECT_LT(jobs.back().progress().elements_done, 50'000);
  }
}

TEST_F(Scheduling, SharesAPriorityAmongItsJobs) {
  const JobHandle heavy = submit(1'000'000, Priority::normal);
  const JobHandle light = submit(100, Priority::normal);
  EXPECT_LE(turnstile.turn_until([&] { return light.poll(); }), 4);
}

TEST_F(Scheduling, ThrowsAFailureOnEveryWait) {
  const JobHandle job = runtime.submit(spinner, spin(100, 100), {.budget = 10});
  EXPECT_EQ(status_of([&] { job.wait(); }), "over_budget");
  job.cancel();
  EXPECT_EQ(status_of([&] { job.wait(); }), "over_budget");
}

TEST_F(Scheduling, EndsAJobWhoseHandleIsDroppedOrReplaced) {
  JobHandle job = submit(1'000'000, Priority::low);
  turnstile.turn_until([&] { return job.progress().elements_done > 0; });
  job = submit(10, Priority::low);
  EXPECT_EQ(runtime.ledger().stats().all.ops, 10 * spin_ops(100));
  {
    const JobHandle dropped = std::move(job);
  }
  EXPECT_EQ(runtime.ledger().stats(), Ledger::Stats{});
}

TEST_F(Scheduling, LeavesHandlesAndTasksHarmlessWhenTheRuntimeGoes) {
  const JobHandle done = submit(10, Priority::high);
  const JobHandle unfinished = submit(1'000'000, Priority::low);
  turnstile.turn_until([&] { return unfinished.progress().elements_done > 0; });
  const Ledger ledger = runtime.ledger();
  runtime = Runtime();
  while (turnstile.turn()) continue;
  EXPECT_EQ(done.wait().elements, 10);
  EXPECT_EQ(status_of([&] { unfinished.wait(); }), "cancelled");
  EXPECT_EQ(ledger.stats(), Ledger::Stats{});
}

std::ptrdiff_t threads_in_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(HostExecutor, MayRunTasksAtOnceDropThemOrThrow) {
  const Executor executors[] = {
      [](const std::function<void()>& task, Priority /*priority*/) { task(); },
      [](const std::function<void()>& /*task*/, Priority /*priority*/) {},
      [](const std::function<void()>& /*task*/, Priority /*priority*/) { throw std::runtime_error("full"); }};
  for (const Executor& executor : executors) {
    const std::ptrdiff_t threads = threads_in_process();
    Runtime runtime({.threads = 4, .executor = executor});
    const Kernel kernel = runtime.compile(spin_source);
    EXPECT_EQ(runtime.submit(kernel, spin(50'000, 100), {.device = "interp"}).wait().work, 10'150'000);
    EXPECT_EQ(runtime.run(kernel, spin(50'000, 100), {.device = "interp"}).work, 10'150'000);
    EXPECT_LE(threads_in_process(), threads);
  }
}

TEST(HostExecutor, GetsUrgentTasksThatDoOnlyUrgentWork) {
  std::deque<std::function<void()>> urgent_tasks;
  std::vector<std::function<void()>> others;
  Runtime runtime({.threads = 1, .executor = [&](std::function<void()> task, Priority priority) {
                     priority == Priority::urgent ? urgent_tasks.push_back(std::move(task))
                                                  : others.push_back(std::move(task));
                   }});
  const Kernel kernel = runtime.compile(spin_source);
  const JobHandle low = runtime.submit(kernel, spin(100, 1), {.priority = Priority::low});
  for (int k = 0; k < 40; ++k) {
    const JobHandle urgent = runtime.submit(kernel, spin(100, 1), {.priority = Priority::urgent});
    for (; !urgent_tasks.empty(); urgent_tasks.pop_front()) urgent_tasks.front()();
    ASSERT_TRUE(urgent.poll());
  }
  EXPECT_EQ(low.progress().phase, Progress::Phase::waiting);
}

TEST(OwnPool, RunsAJobThatNobodyWaitsFor) {
  Runtime runtime;
  const JobHandle job = runtime.submit(runtime.compile(spin_source), spin(100'000, 10));
  await([&] { return job.poll(); });
  EXPECT_EQ(job.wait().work, 2'300'000);
}

TEST(OwnPool, RunsAnUrgentJobWhileEveryWorkerIsInsideAnEndlessElement) {
  Runtime runtime({.threads = 2});
  const Kernel churner = runtime.compile(churn_source);
  const auto start_hog = [&] { return runtime.submit(churner, churn(1, endless), {.device = "interp"}); };
  const JobHandle hogs[] = {start_hog(), start_hog()};
  for (const JobHandle& hog : hogs) await([&] { return hog.progress().phase == Progress::Phase::running; });
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const JobHandle urgent = runtime.submit(churner, churn(10, 10), {.priority = Priority::urgent});
  EXPECT_TRUE(urgent.wait_for(std::chrono::hours(1)));
  EXPECT_FALSE(hogs[0].poll() || hogs[1].poll());
}

}  // namespace
}  // namespace bridle
