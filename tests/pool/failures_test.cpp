// Vulkan's calls fail, each in its turn.
#include "pool/helpers.hpp"

namespace bridle::test {
namespace {

using testing::HasSubstr;

const RunOptions strictly{.device = "gpu", .threads = 2, .device_memory = 256 * kib};
const RunOptions leniently{.device = "gpu", .threads = 2, .fallback = true, .device_memory = 256 * kib};

bool has_error(const Report& report) {
  return std::ranges::any_of(report.batches, [](const Batch& batch) { return !batch.error.empty(); });
}

// A pipeline that cannot be made is tried again in another form.
bool is_retried(const std::string& function) {
  return function == "CreatePipelineLayout" || function == "CreateShaderModule" ||
         function == "CreateComputePipelines";
}

void expect_strict_failure(Runtime& runtime, const Example& example, const Ran& expected) {
  try {
    expect_same(run(runtime, example, strictly), expected);
    EXPECT_TRUE(pretend::struck().empty() || is_retried(pretend::struck())) << pretend::struck();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::device_error) << error.what();
    EXPECT_NE(pretend::struck(), "") << error.what();
  }
}

void expect_recovery(Runtime& runtime, const Example& example, const Ran& expected) {
  const Ran actual = run(runtime, example, leniently);
  SCOPED_TRACE(pretend::struck());
  expect_same(actual, expected);
  if (!is_retried(pretend::struck())) {
    EXPECT_EQ(has_error(actual.report), !pretend::struck().empty());
  }
}

class EachCall : public testing::TestWithParam<Example> {};

TEST_P(EachCall, OfAJobFailsInTurn) {
  Runtime runtime = runtime_on({.discrete = true});
  const Ran expected = run(runtime, GetParam(), {.device = "interp"});
  unsigned turn = 0;
  do {
    for (const auto expect : {expect_strict_failure, expect_recovery}) {
      SCOPED_TRACE(turn);
      pretend::plan(std::nullopt);
      runtime.devices();  // Opens it again if it was given up.
      pretend::plan(pretend::Failure{.after = turn});
      expect(runtime, GetParam(), expected);
    }
    ++turn;
  } while (!pretend::struck().empty());
  EXPECT_GT(turn, 20);
}

INSTANTIATE_TEST_SUITE_P(, EachCall, testing::Values(update(20'000), all_collectors(4000), filter(9000)));

// These make the memory and the streams that later jobs reuse.
TEST(EachFunction, FailsInAFirstJobOrWhileTheDeviceOpens) {
  const Example example = update(20'000);
  Runtime sound = runtime_on({.discrete = true});
  const Ran expected = run(sound, example, {.device = "interp"});
  run(sound, example, strictly);
  const std::vector<std::string> calls = pretend::calls();
  const std::set<std::string> functions(calls.begin(), calls.end());
  EXPECT_EQ(functions.size(), 21);
  for (const std::string& function : functions) {
    SCOPED_TRACE(function);
    Runtime runtime = runtime_on({.discrete = true});
    pretend::plan(pretend::Failure{.function = function, .lasts = true});
    EXPECT_EQ(failure_of([&] { run(runtime, example, strictly); }).status(), Status::device_error);
    const Ran actual = run(runtime, example, leniently);
    expect_same(actual, expected);
    EXPECT_EQ(actual.report.device, "cpu");
  }
  for (const std::string function : {"CreateBuffer", "AllocateMemory", "BindBufferMemory", "MapMemory"}) {
    SCOPED_TRACE(function);
    pretend::plan(pretend::Failure{.function = function});
    RunOptions roomier = leniently;
    roomier.device_memory.reset();
    const Ran actual = run(sound, update(2'000'000), roomier);
    EXPECT_EQ(pretend::struck(), function);
    expect_same(actual, run(sound, update(2'000'000), {.device = "cpu"}));
  }
}

TEST(ALostDevice, LeavesOnlyItsUnfinishedBatchesAndOpensAgain) {
  Runtime runtime = runtime_on({});
  runtime.devices();
  pretend::plan(pretend::Failure{"QueueSubmit", 5, VK_ERROR_DEVICE_LOST});
  const Report report = run_as_interpreted(runtime, update(300'000), leniently);
  EXPECT_THAT(elements_by_device(report), testing::ElementsAre(testing::Key("cpu"), testing::Key("gpu:0")));
  EXPECT_THAT(report.batches,
              testing::Contains(testing::Field(&Batch::error, HasSubstr("the device was lost"))));
  EXPECT_THAT(report.plan().device.reason, HasSubstr("gpu:0 could not do the job"));
  EXPECT_EQ(run_as_interpreted(runtime, update(300'000), strictly).device, "gpu:0");
  EXPECT_EQ(count_calls("CreateDevice"), 1);
}

TEST(ALostDevice, LeavesASlotsOfferStanding) {
  Runtime runtime = runtime_on({});
  runtime.devices();
  Slot slot(runtime);
  slot.offer(runtime.compile("let s = inout(i32)\nfn element(i) { s[i] += 3 }"));
  std::vector<std::int32_t> state(1000);
  const auto frame = [&] { slot.run(Arguments().output("s", state), strictly); };

  pretend::plan(pretend::Failure{"QueueSubmit", 0, VK_ERROR_DEVICE_LOST});
  EXPECT_EQ(failure_of(frame).status(), Status::device_error);
  EXPECT_FALSE(slot.failure());
  frame();
  EXPECT_THAT(state, testing::Each(3));
}

TEST(AHungDevice, TimesOut) {
  Runtime runtime = runtime_on({});
  for (const bool falls_back : {false, true}) {
    pretend::plan(std::nullopt);
    runtime.devices();
    pretend::plan(pretend::Failure{"WaitForFences", 3, VK_TIMEOUT, true});
    if (falls_back) {
      EXPECT_EQ(run_as_interpreted(runtime, all_collectors(50'000), leniently).device, "cpu");
      continue;
    }
    const Error error = failure_of([&] { run(runtime, all_collectors(50'000), strictly); });
    EXPECT_EQ(error.status(), Status::device_error);
    EXPECT_THAT(error.what(), HasSubstr("timed out"));
  }
  EXPECT_EQ(runtime.ledger().stats().all.jobs, 0);
}

}  // namespace
}  // namespace bridle::test
