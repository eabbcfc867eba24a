// The resident worker. The conformance suite holds it to the language too.
#include "planner/helpers.hpp"

#include <thread>

namespace bridle::test {
namespace {

class Worker : public testing::Test {
 protected:
  void TearDown() override { pretend::plan({}); }

  Report add(int addend, std::size_t count = 100, const RunOptions& options = {.device = "gpu"}) {
    const std::vector<std::int32_t> a = counting(count);
    Report report = runtime.run(runtime.compile(map("a", "o", "x + " + std::to_string(addend))),
                                Arguments().input("a", a), options);
    EXPECT_EQ(report["o"].values<std::int32_t>()[count - 1], a.back() + addend);
    return report;
  }

  Runtime runtime = runtime_on({});
  const RunOptions resident{.device = "gpu", .force = {{"dispatch", "persistent_runtime"}}};
};

TEST_F(Worker, SmallJobsBuildNoPipeline) {
  add(0);
  pretend::plan({});
  for (int k = 1; k < 20; ++k) EXPECT_EQ(add(k).plan().dispatch.choice, "persistent_runtime");
  EXPECT_EQ(count_calls("CreateComputePipelines"), 0U);
  EXPECT_EQ(
      add(1, 100, {.device = "gpu", .force = {{"dispatch", "compiled_pipeline"}}}).plan().dispatch.choice,
      "compiled_pipeline");
  EXPECT_EQ(add(1, 100'000).plan().dispatch.choice, "compiled_pipeline");
  EXPECT_EQ(count_calls("CreateComputePipelines"), 2U);
}

TEST_F(Worker, LeavesWhenIdleAndComesBack) {
  add(0);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  pretend::plan({});
  add(1);
  EXPECT_EQ(count_calls("QueueSubmit"), 1U);
}

TEST_F(Worker, IsNotBuiltAgainForAJobThatComesWhileItStarts) {
  add(0);
  pretend::plan({});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int k = 0; k < 150; ++k) {
        add(1, 16, resident);
        std::this_thread::sleep_for(std::chrono::microseconds(k * 997 % 3000));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(count_calls("CreateComputePipelines"), 0U);
}

TEST_F(Worker, ServesManyThreadsBesideCompiledJobs) {
  std::vector<std::jthread> threads;
  threads.reserve(12);
  for (int thread = 0; thread < 12; ++thread) {
    threads.emplace_back([&, thread] {
      for (int k = 0; k < (thread == 0 ? 3 : 40); ++k) add(100 * thread + k, thread == 0 ? 50'000 : 1 + k);
    });
  }
}

TEST_F(Worker, RunsEveryCollector) {
  EXPECT_EQ(run_as_interpreted(runtime, all_collectors(100), resident).plan().dispatch.choice,
            "persistent_runtime");
}

TEST_F(Worker, CountsBudgetsAndFaults) {
  const Kernel kernel = runtime.compile(
      "let a = input(i32); let o = output(i32); fn element(i) { for k in 0..a[i] limit 9 { o[i] += k } }");
  const std::vector<std::int32_t> fits = counting(10);
  const std::vector<std::int32_t> passes = counting(12);
  RunOptions options = resident;
  options.budget = runtime.run(kernel, Arguments().input("a", fits), {.device = "interp"}).work;
  EXPECT_EQ(runtime.run(kernel, Arguments().input("a", fits), options).work, options.budget);
  --*options.budget;
  EXPECT_EQ(failure_of([&] { runtime.run(kernel, Arguments().input("a", fits), options); }).status(),
            Status::over_budget);
  const Error error = failure_of([&] { runtime.run(kernel, Arguments().input("a", passes), resident); });
  EXPECT_EQ(error.status(), Status::loop_limit);
  EXPECT_EQ(fact(error, "element"), 10);
}

TEST_F(Worker, LeavesALongElementToAPipeline) {
  const Kernel kernel =
      runtime.compile("let o = output(i32); fn element(i) { for k in 0..50000 { o[i] += k & 1 } }");
  const Report report = runtime.run(kernel, {.shape = Shape{2}}, resident);
  EXPECT_THAT(values_of<std::int32_t>(report["o"]), ElementsAre(25'000, 25'000));
  EXPECT_EQ(report.plan().dispatch.choice, "compiled_pipeline");
}

TEST_F(Worker, IsCancelled) {
  std::vector<std::int32_t> s = counting(8);
  const Kernel endless = pipeline_of(runtime, {"let s = inout(i32); fn element(i) { s[i] += 1 }"},
                                     {.repeat = std::uint64_t{1} << 40});
  const JobHandle job = runtime.submit(endless, Arguments().output("s", s), resident);
  while (job.progress().elements_done < 80) std::this_thread::yield();
  job.cancel();
  EXPECT_EQ(failure_of([&] { job.wait(); }).status(), Status::cancelled);
  add(1);
}

TEST_F(Worker, FailsLikeAnyGpu) {
  runtime.devices();
  pretend::plan(pretend::Failure{"QueueSubmit", 0, VK_ERROR_DEVICE_LOST, true});
  EXPECT_EQ(failure_of([&] { add(1); }).status(), Status::device_error);
  EXPECT_EQ(add(1, 100, {.device = "gpu", .fallback = true}).device, "cpu");
}

}  // namespace
}  // namespace bridle::test
