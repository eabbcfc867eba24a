// How data and zeros get to a device.
#include "pool/helpers.hpp"
#include "support/guarded_array.hpp"

namespace bridle::test {
namespace {

constexpr std::int64_t elements = 3'000'001;

// Its halo starts each piece inside a page.
const Example neighbours{
    "let a = input(f32, edge: wrap); let o = output(f32)\nfn element(i) { o[i] = a[i - 3] - a[i + 1] }",
    {elements}};

void expect_differences(const Report& report) {
  const Array input = varied({elements});
  const std::span<float> a = input.values<float>();
  const std::span<float> o = report["o"].values<float>();
  for (std::int64_t i = 0; i < elements; ++i)
    ASSERT_EQ(o[i], a[(i + elements - 3) % elements] - a[(i + 1) % elements]) << i;
}

TEST(Uploads, TryBothStagingAndTheCallersPages) {
  Runtime runtime = runtime_on({.discrete = true});
  expect_differences(run(runtime, neighbours, {.device = "gpu"}).report);
  EXPECT_GT(pretend::imported_bytes(), 0);
  EXPECT_LT(pretend::imported_bytes(), elements * sizeof(float) - mib);
}

TEST(Uploads, NeverOfferTheDriverPagesThatAreReadOnly) {
  Runtime runtime = runtime_on({.discrete = true});
  const GuardedArray a(values_in(varied({elements}).view()), Guard::after);
  expect_differences(
      runtime.run(runtime.compile(neighbours.source), {.inputs = {{"a", a.view()}}}, {.device = "gpu"}));
  EXPECT_EQ(pretend::imported_bytes(), 0);
}

TEST(Uploads, AreStagedWhereTheDriverRefusesThePages) {
  for (const auto& machine : {pretend::Machine{.discrete = true, .refuses_imports = true},
                              {.discrete = true, .offers_imports = false}}) {
    Runtime runtime = runtime_on(machine);
    expect_differences(run(runtime, neighbours, {.device = "gpu"}).report);
    EXPECT_EQ(pretend::imported_bytes(), 0);
  }
}

TEST(Zeroing, ALargeArrayTakesSeveralSubmissions) {
  constexpr std::int64_t bytes = 320 * mib;  // Past the first submission of any kind of GPU.
  Runtime runtime = runtime_on({});
  const Array zeros = runtime.device_array(DataType::u8, {bytes}, "gpu").to_host();
  EXPECT_EQ(std::ranges::count(zeros.values<std::uint8_t>(), 0), bytes);
  EXPECT_THAT(pretend::largest_fill(), testing::AllOf(testing::Gt(mib), testing::Lt(bytes)));
}

}  // namespace
}  // namespace bridle::test
