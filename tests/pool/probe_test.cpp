#include "pool/helpers.hpp"

namespace bridle::test {
namespace {

// So that its buffers are the smallest.
constexpr std::uint64_t budget = 256 * mib;

void expect_measured(const Probe& probe) {
  EXPECT_GE(probe.buffer_bytes, 64 * mib);
  EXPECT_EQ(probe.read_bytes_per_second, 2 * probe.write_bytes_per_second);
  // An interval across a wrap that was not masked would be centuries.
  EXPECT_THAT(probe.spread, testing::AllOf(testing::Ge(0), testing::Lt(1e6)));
  for (const double figure : {probe.write_bytes_per_second, probe.upload_bytes_per_second,
                              probe.download_bytes_per_second, probe.launch_seconds, probe.ops_per_second})
    EXPECT_GT(figure, 0);
}

TEST(Probe, UsesTheDevicesClockThoughItWraps) {
  const Probe probe = runtime_on({.clock_bits = 36}, budget).probe("gpu").at(0);
  EXPECT_EQ(probe.device, "gpu:0");
  EXPECT_EQ(probe.clock, "device");
  expect_measured(probe);
}

TEST(Probe, UsesTheHostsClockIfThereIsNoOther) {
  const std::vector<Probe> probes = runtime_on({.discrete = true, .clock_bits = 0}, budget).probe();
  ASSERT_EQ(probes.size(), 2);
  EXPECT_EQ(probes[1].device, "cpu");
  for (const Probe& probe : probes) {
    EXPECT_EQ(probe.clock, "host");
    expect_measured(probe);
  }
  EXPECT_EQ(count_calls("GetQueryPoolResults"), 0);
}

TEST(Probe, SubmitsOneRecordingOnceForEachPass) {
  runtime_on({}, budget).probe("gpu");
  EXPECT_EQ(count_calls("QueueSubmit") - count_calls("EndCommandBuffer"), 4 + 32 - 1);
}

TEST(Probe, SaysWhenItsBuffersDoNotFit) {
  const Error error = failure_of([] { runtime_on({}, 100 * mib).probe("gpu"); });
  EXPECT_EQ(error.status(), Status::device_error);
  EXPECT_THAT(error.what(), testing::HasSubstr("budget"));
}

}  // namespace
}  // namespace bridle::test
