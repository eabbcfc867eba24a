#include "pool/helpers.hpp"

namespace bridle::test {
namespace {

constexpr std::int64_t count = 300'001;

constexpr std::string_view step_source = R"(let a = input(f32, edge: wrap); let o = output(f32)
fn element(i) { o[i] = 0.5 * (a[i - 1] + a[i + 1]) })";

class DeviceArrays : public testing::Test {
 protected:
  std::string stepped_on_host(int steps) {
    Array values = varied({count});
    for (int k = 0; k < steps; ++k)
      values = runtime_.run(step_, {.inputs = {{"a", values.view()}}}, {.device = "interp"})["o"];
    return bits_of(values);
  }

  Report step(const DeviceArray& from, const DeviceArray& to, const RunOptions& options) {
    return runtime_.run(step_, {.inputs = {{"a", from.view()}}, .outputs = {{"o", to.mutable_view()}}},
                        options);
  }

  Runtime runtime_ = runtime_on({.devices = 2, .discrete = true}, 16 * mib);
  const Kernel step_ = runtime_.compile(step_source);
  DeviceArray now_ = runtime_.device_array(varied({count}).view());
  DeviceArray next_ = runtime_.device_array(DataType::f32, {count});
};

TEST_F(DeviceArrays, StayOnTheirGpuBetweenRuns) {
  EXPECT_EQ(next_.device(), "gpu:0");
  EXPECT_EQ(bits_of(next_.to_host()), std::string(count * 4, 0));
  for (int k = 0; k < 5; ++k, std::swap(now_, next_)) {
    for (const Batch& batch : step(now_, next_, {.device = "gpu", .force = {{"accuracy", "direct"}}}).batches)
      EXPECT_EQ(batch.bytes, 0);
  }
  EXPECT_TRUE(bits_of(now_.to_host()) == stepped_on_host(5));
}

TEST_F(DeviceArrays, ServeAnyDeviceAndOption) {
  for (const RunOptions& options : {RunOptions{.device = "gpu"},
                                    {.device = "cpu"},
                                    {.device = "gpu:1"},
                                    {.device = "gpu:0"},
                                    {.device = "gpu:all"},
                                    {.device = "gpu", .all_or_nothing = true},
                                    {.device = "interp"}}) {
    step(now_, next_, options);
    std::swap(now_, next_);
  }
  step(now_, now_, {.device = "gpu"});
  EXPECT_TRUE(bits_of(now_.to_host()) == stepped_on_host(8));
}

TEST_F(DeviceArrays, HoldInoutsRowsAndCollectors) {
  const Example example = all_collectors(count);
  const Ran expected = run(runtime_, example, {.device = "interp"});
  const std::map<std::string, DeviceArray> results{{"s", runtime_.device_array(varied({count}).view())},
                                                   {"rows", runtime_.device_array(DataType::i32, {count, 2})},
                                                   {"running", next_},
                                                   {"h", runtime_.device_array(DataType::i64, {64})},
                                                   {"top", runtime_.device_array(DataType::i64, {})}};
  Arguments arguments{.inputs = {{"a", now_.view()}}};
  for (const auto& [name, array] : results) arguments.outputs[name] = array.mutable_view();
  const Report report = runtime_.run(runtime_.compile(example.source), arguments, {.device = "gpu"});
  EXPECT_TRUE(bits_of(report["e"]) == expected.bits.at("e"));
  for (const auto& [name, array] : results)
    EXPECT_TRUE(bits_of(array.to_host()) == expected.bits.at(name)) << name;
}

TEST_F(DeviceArrays, CountAgainstTheBudgetUntilTheyGo) {
  const auto make = [&] { return runtime_.device_array(DataType::u8, {8 * mib}); };
  std::optional<DeviceArray> first = make();
  EXPECT_EQ(failure_of(make).status(), Status::device_error);
  run_as_interpreted(runtime_, update(3'000'000), {.device = "gpu"});
  first.reset();
  EXPECT_NO_THROW(make());
  EXPECT_LE(pretend::peak_bytes(), 16 * mib);
  EXPECT_EQ(failure_of([&] { runtime_.device_array(DataType::u8, {1}, "cpu"); }).status(), Status::bad_input);
}

TEST_F(DeviceArrays, OutliveTheirRuntime) {
  step(now_, next_, {.device = "gpu"});
  const std::string expected = stepped_on_host(1);
  runtime_ = Runtime();
  EXPECT_TRUE(bits_of(next_.to_host()) == expected);
}

TEST_F(DeviceArrays, ThatWentWithTheirDeviceAreAnErrorAndNeverZeros) {
  pretend::plan(pretend::Failure{"QueueSubmit", 0, VK_ERROR_DEVICE_LOST});
  EXPECT_EQ(failure_of([&] { step(now_, next_, {.device = "gpu", .fallback = true}); }).status(),
            Status::device_error);
  EXPECT_EQ(failure_of([&] { now_.to_host(); }).status(), Status::device_error);
}

}  // namespace
}  // namespace bridle::test
