// How a run that is under way is stopped: by its budget or a cancel, and what that leaves behind.
#include "jobs/helpers.hpp"
#include "support/devices.hpp"

#include <numeric>

namespace bridle {
namespace {

using testing::Each;

class Stopping : public testing::TestWithParam<std::string> {
 protected:
  RunOptions on_device(RunOptions options = {}) const {
    options.device = GetParam();
    return options;
  }
  bool is_gpu() const { return GetParam().starts_with("gpu"); }
  void TearDown() override { EXPECT_EQ(runtime.ledger().stats(), Ledger::Stats{}); }

  Runtime& runtime = test::shared_runtime();
};

INSTANTIATE_TEST_SUITE_P(, Stopping, testing::ValuesIn(test::devices_under_test()));

TEST_P(Stopping, CountsThePathTaken) {
  const Kernel kernel = runtime.compile(
      "let n = param(i32)\nlet o = output(i32)\nfn element(i) { for k in 0..1000 { if k == n { break }\n "
      "o[i] += 1 } }");
  // A whole turn is itself, `if`, `==` and `+=`.
  EXPECT_EQ(runtime.run(kernel, spin(1, 3), on_device()).work, 3 + 3 * 4 + 3);
  EXPECT_EQ(runtime.run(kernel, spin(1, -1), on_device()).work, 3 + 1000 * 4);
}

TEST_P(Stopping, ChargesWorkDoneBeforeAFault) {
  const Kernel kernel = runtime.compile(
      "let n = param(i32)\nlet o = output(i32)\nfn element(i) { loop limit n { o[i] += 1 } }");
  const Error error = failure_of([&] { runtime.run(kernel, spin(10, 100), on_device()); });
  EXPECT_EQ(error.status(), Status::loop_limit);
  EXPECT_EQ(figure(error, "work"), 10 * spin_ops(100));
}

TEST_P(Stopping, PassesABudgetByAtMostFourElementsAWorker) {
  if (is_gpu()) GTEST_SKIP() << "a GPU's bound is one slice";
  const Kernel kernel = runtime.compile(spin_source);
  for (const std::int64_t turns : {0, 7, 1000, 20'000}) {
    for (const unsigned threads : {1, 2, 5}) {
      for (const std::uint64_t budget : {0, 1, 5000, 123'457, 2'999'999}) {
        const Error error = failure_of([&] {
          runtime.run(kernel, spin(1'000'000, turns), on_device({.threads = threads, .budget = budget}));
        });
        ASSERT_EQ(error.status(), Status::over_budget);
        EXPECT_EQ(figure(error, "limit"), budget);
        EXPECT_GT(figure(error, "work"), budget);
        EXPECT_LE(figure(error, "work"), budget + 4 * spin_ops(turns) * threads)
            << turns << " turns on " << threads;
      }
    }
  }
}

TEST_P(Stopping, CountsRowsOnlyUntilTheyPassTheBudget) {
  const Kernel kernel = runtime.compile("let o = output(i32, 1000)\nfn element(i) { o[i, 0] = 1 }");
  const Error error =
      failure_of([&] { runtime.run(kernel, {.shape = Shape{1'000'000}}, on_device({.budget = 5000})); });
  EXPECT_EQ(error.status(), Status::over_budget);
  EXPECT_EQ(figure(error, "work"), 5001);
}

// The worst case is far past the budget, so the job runs in narrow parts.
TEST_P(Stopping, GivesTheSameResultsOnAnExactBudget) {
  const Kernel kernel = runtime.compile(R"(
    let o = output(i32)
    let total = reduce(f32, sum)
    let running = scan(i32, sum)
    let bins = scatter(i32, sum, 7)
    let odd = emit(i32)
    fn element(i) {
      while o[i] < i % 7 limit 3000 { o[i] += 1 }
      total.add(1.0 / float(i + 1))
      running.add(o[i])
      bins[o[i]].add(1)
      if i % 2 == 1 { odd.add(i) }
    })");
  const Arguments arguments{.shape = Shape{7007}};
  const Report free = runtime.run(kernel, arguments, {.device = "interp", .threads = 1});
  for (const unsigned threads : {1, 3}) {
    const Report tight = runtime.run(kernel, arguments, on_device({.threads = threads, .budget = free.work}));
    EXPECT_EQ(tight.work, free.work);
    EXPECT_EQ(values_of<std::int32_t>(tight["o"]), values_of<std::int32_t>(free["o"]));
    EXPECT_EQ(values_of<float>(tight["total"]), values_of<float>(free["total"]));
    EXPECT_EQ(values_of<std::int32_t>(tight["odd"]), values_of<std::int32_t>(free["odd"]));
    EXPECT_EQ(tight["running"].values<std::int64_t>().back(), 1001 * 21);
    EXPECT_THAT(values_of<std::int64_t>(tight["bins"]), Each(1001));
    EXPECT_EQ(status_of([&] {
                runtime.run(kernel, arguments, on_device({.threads = threads, .budget = free.work - 1}));
              }),
              "over_budget");
  }
}

TEST_P(Stopping, RunsNothingAfterAnEarlyCancel) {
  const std::stop_source stop;
  stop.request_stop();
  std::vector<std::int32_t> o(100, -1);
  const Error error = failure_of([&] {
    runtime.run(runtime.compile(spin_source), spin(100, 1).output("o", o),
                on_device({.cancel = stop.get_token()}));
  });
  EXPECT_EQ(error.status(), Status::cancelled);
  EXPECT_EQ(figure(error, "work"), 0);
  EXPECT_THAT(o, Each(-1));
}

TEST_P(Stopping, CancelsBetweenSlices) {
  const Kernel kernel = runtime.compile("let s = reduce(f32, sum)\nfn element(i: i64) { s.add(float(i)) }");
  const JobHandle job = runtime.submit(kernel, {.shape = Shape{endless}}, on_device());
  await([&] { return job.poll() || job.progress().elements_done > 0; });
  job.cancel();
  const Error error = failure_of([&] { job.wait(); });
  EXPECT_EQ(error.status(), Status::cancelled);
  EXPECT_GT(figure(error, "work"), 0);
}

TEST_P(Stopping, CancelsInsideAnEndlessElementFromAnotherThread) {
  if (is_gpu()) GTEST_SKIP() << "a GPU sees a cancel between slices";
  const Kernel kernel = runtime.compile(churn_source);
  // Until one lands after the element has started.
  for (std::uint64_t work = 0; work == 0;) {
    const std::stop_source stop;
    const std::jthread canceller([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      stop.request_stop();
    });
    const Error error =
        failure_of([&] { runtime.run(kernel, churn(1, endless), on_device({.cancel = stop.get_token()})); });
    ASSERT_EQ(error.status(), Status::cancelled);
    work = figure(error, "work");
  }
}

TEST_P(Stopping, LeavesTheHostsArraysAsTheyWereIfAllOrNothing) {
  const Kernel kernel = runtime.compile(R"(
    let n = param(i32)
    let state = inout(i32)
    let o = output(i32)
    let rows = output(i32, 2)
    let bins = scatter(i64, sum, 4)
    let total = reduce(i64, sum)
    fn element(i) { state[i] += 1
      o[i] = i
      rows[i, i % 2] = 1
      total.add(1)
      bins[i % n].add(1) })");
  std::vector<std::int32_t> state(1000, 7), o(1000, 7), rows(2000, 7);
  std::vector<std::int64_t> bins(4, 7);
  std::int64_t total = 7;
  const auto run = [&](std::int64_t n, std::optional<std::uint64_t> budget) {
    Arguments arguments = spin(1000, n).output("state", state).output("o", o).output("bins", bins);
    arguments.outputs["rows"] = {rows.data(), DataType::i32, {1000, 2}};
    arguments.outputs["total"] = {&total, DataType::i64};
    return status_of(
        [&] { runtime.run(kernel, arguments, on_device({.budget = budget, .all_or_nothing = true})); });
  };
  EXPECT_EQ(run(5, {}), "out_of_bounds");
  EXPECT_EQ(run(4, 9000), "over_budget");
  for (const auto& array : {state, o, rows}) EXPECT_THAT(array, Each(7));
  EXPECT_THAT(bins, Each(7));
  EXPECT_EQ(total, 7);

  EXPECT_EQ(run(4, {}), "ok");
  EXPECT_THAT(state, Each(8));
  EXPECT_EQ(o.back(), 999);
  EXPECT_EQ(std::reduce(rows.begin(), rows.end()), 1000);
  EXPECT_THAT(bins, Each(250));
  EXPECT_EQ(total, 1000);
}

}  // namespace
}  // namespace bridle
