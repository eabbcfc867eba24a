// Several logical devices on one physical device.
#include "pool/helpers.hpp"

namespace bridle::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Key;

TEST(Pool, OpensOnlyWhatIsChosenAndNothingForAWrongList) {
  Runtime runtime = runtime_on({.devices = 3});
  run(runtime, update(100), {});
  run(runtime, update(100), {.device = "cpu"});
  EXPECT_THAT(pretend::calls(), testing::IsEmpty());
  for (const char* device : {"gpu:3", "gpu:0,3", "gpu:1,1", "gpu:0,", "gpu:-1"}) {
    EXPECT_EQ(failure_of([&] { run(runtime, update(100), {.device = device, .fallback = true}); }).status(),
              Status::bad_input)
        << device;
  }
  EXPECT_EQ(count_calls("CreateDevice"), 0);
  EXPECT_EQ(run_as_interpreted(runtime, update(100'000), {.device = "gpu:2,0"}).device, "gpu:2,0");
  EXPECT_EQ(count_calls("CreateDevice"), 2);
}

TEST(Pool, OneBrokenDeviceHidesNoOther) {
  Runtime runtime = runtime_on({.devices = 2});
  pretend::plan(pretend::Failure{"EnumerateDeviceExtensionProperties", 0, VK_ERROR_INITIALIZATION_FAILED});
  const std::vector<DeviceInfo> devices = runtime.devices();
  EXPECT_THAT(devices.end()[-2].problem, testing::HasSubstr("the driver failed to start"));
  EXPECT_EQ(devices.back().problem, "");
  for (const char* device : {"gpu", "gpu:all"})
    EXPECT_EQ(run_as_interpreted(runtime, update(1000), {.device = device}).device, "gpu:1");
  EXPECT_EQ(failure_of([&] { run(runtime, update(1000), {.device = "gpu:0,1"}); }).status(),
            Status::device_error);
}

TEST(Sharing, KeepsEveryBit) {
  Runtime runtime = runtime_on({.devices = 2});
  for (const Example& example : {update(400'001), all_collectors(200'003), filter(300'001)}) {
    const Report report = run_as_interpreted(runtime, example, {.device = "gpu:all"});
    EXPECT_THAT(elements_by_device(report), ElementsAre(Key("gpu:0"), Key("gpu:1")));
  }
  for (const std::int64_t elements : {0, 1, 17})
    run_as_interpreted(runtime, all_collectors(elements), {.device = "gpu:all"});
}

TEST(Sharing, GivesTheFasterDeviceMore) {
  Runtime runtime = runtime_on({.devices = 2, .first_devices_delay = 100ms});
  run(runtime, update(1), {.device = "gpu:1"});
  for (const unsigned threads : {1, 4}) {
    const auto elements = elements_by_device(run_as_interpreted(
        runtime, update(1'000'000), {.device = "gpu:all", .threads = threads, .device_memory = 512 * kib}));
    EXPECT_GT(elements.at("gpu:0"), 2 * elements.at("gpu:1"));
  }
}

TEST(Sharing, MovesALostDevicesBatchesToTheOther) {
  Runtime runtime = runtime_on({.devices = 2});
  for (const Example& example : {update(400'001), all_collectors(200'003), filter(300'001)}) {
    pretend::plan(std::nullopt);
    runtime.devices();
    pretend::plan(pretend::Failure{"WaitForFences", 6, VK_ERROR_DEVICE_LOST});
    const Report report = run_as_interpreted(runtime, example, {.device = "gpu:0,1", .fallback = true});
    EXPECT_THAT(report.device, testing::AnyOf("gpu:0", "gpu:1"));
    EXPECT_FALSE(elements_by_device(report).contains("cpu"));
  }
}

}  // namespace
}  // namespace bridle::test
