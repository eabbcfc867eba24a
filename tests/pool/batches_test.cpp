// Jobs that are larger than the memory that they may hold, with direct access and with staging.
#include "pool/helpers.hpp"

#include <thread>

namespace bridle::test {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t limit = 512 * kib;

class Batches : public testing::TestWithParam<bool> {
 protected:
  Report run_in_batches(const Example& example) {
    Report report = run_as_interpreted(runtime_, example, {.device = "gpu"});
    EXPECT_GT(report.batches.size(), 4);
    EXPECT_LE(pretend::peak_bytes(), limit);
    return report;
  }

  Runtime runtime_ = runtime_on({.discrete = GetParam()}, limit);
};

TEST_P(Batches, SliceWhatIsReadAtTheOwnIndex) {
  const Report report = run_in_batches(
      {"let a = input(f32); let o = output(f32)\nfn element(i) { o[i] = a[i] * 3.0 }", {500'003}});
  for (const Batch& batch : report.batches) {
    EXPECT_EQ(batch.bytes, batch.elements * 8);
    EXPECT_EQ(batch.device, "gpu:0");
    EXPECT_GT(batch.seconds.pack, 0);
    EXPECT_GT(batch.seconds.merge, 0);
  }
  EXPECT_GT(report.seconds.device, 0);
}

TEST_P(Batches, CarryTheirHalos) {
  for (const std::string edge : {"clamp", "wrap", "zero"}) {
    const Report report = run_in_batches({"let a = input(f32, edge: " + edge + R"(); let o = output(f32)
        fn element(y, x) { for d in -2..3 { o[y, x] += a[y + d, x - d] } })",
                                          {1001, 403}});
    for (const Batch& batch : report.batches)
      EXPECT_LE(batch.bytes, (2 * batch.elements + std::uint64_t{8} * 403) * 4);
  }
  run_in_batches(update(400'001));
  run_in_batches({R"(let a = input(f32, edge: wrap); let o = output(f32)
      fn element(z, y, x) { o[z, y, x] = a[z + 1, y, x] - a[z - 1, y + 1, x - 1] })",
                  {301, 33, 35}});
}

TEST_P(Batches, BringWhatAReversalOrAStrideReads) {
  run_in_batches({R"(let a = input(f32); let o = output(f32)
      fn element(i) { o[i] = a[len(a) - 1 - i] + a[i / 2] })",
                  {400'001}});
}

TEST_P(Batches, GiveEveryCollectorsBits) {
  run_in_batches(all_collectors(200'003));
  run_in_batches(all_collectors(40'001));  // Its scan fits whole.
  run_in_batches(filter(300'001));
}

TEST_P(Batches, KeepWhatIsReadAnywhereOrDeclineItByName) {
  const std::string source = R"(let a = input(f32); let o = output(vec4)
      fn element(i) { o[i] = vec4(a[int(a[i] * 999.0) % len(a)]) })";
  for (const Batch& batch : run_in_batches({source, {50'000}}).batches) EXPECT_GE(batch.bytes, 200'000);
  const Error error = failure_of([&] { run(runtime_, {source, {200'000}}, {.device = "gpu"}); });
  EXPECT_EQ(error.status(), Status::unsupported);
  EXPECT_THAT(error.what(), HasSubstr("input `a` must be on the GPU whole"));
  EXPECT_EQ(run_as_interpreted(runtime_, {source, {200'000}}, {.device = "gpu", .fallback = true}).device,
            "cpu");
}

TEST_P(Batches, GiveTheLowestFaultAndTheExactBudget) {
  const Example faulty{
      "let a = input(f32); let o = output(f32)\nfn element(i) { o[i] = a[i + i / 250001 * 99999] }",
      {400'000}};
  const Error error = failure_of([&] { run(runtime_, faulty, {.device = "gpu"}); });
  EXPECT_EQ(error.status(), Status::out_of_bounds);
  EXPECT_EQ(error.facts().at("element"), Error::Fact(std::int64_t{300'001}));

  const std::uint64_t work = run(runtime_, filter(300'001), {.device = "interp"}).report.work;
  EXPECT_EQ(run(runtime_, filter(300'001), {.device = "gpu", .budget = work}).report.work, work);
  EXPECT_EQ(
      failure_of([&] { run(runtime_, filter(300'001), {.device = "gpu", .budget = work - 1}); }).status(),
      Status::over_budget);
}

TEST_P(Batches, OfManyJobsTakeTurnsWithinOneBudget) {
  const Kernel kernel = runtime_.compile(update(0).source);
  const Ran expected = run(runtime_, kernel, {200'000}, {.device = "interp"});
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads)
    thread =
        std::jthread([&] { expect_same(run(runtime_, kernel, {200'000}, {.device = "gpu"}), expected); });
  threads.clear();
  EXPECT_LE(pretend::peak_bytes(), limit);
}

INSTANTIATE_TEST_SUITE_P(, Batches, testing::Bool(),
                         [](const auto& each) { return each.param ? "Staged" : "AsItIs"; });

TEST(Budget, IsMostOfWhatTheDriverGrantsOrOfTheHeap) {
  const auto gpu_of = [](Runtime runtime) { return runtime.devices().back().gpu.value(); };
  const GpuInfo told = gpu_of(runtime_on({.granted_bytes = 1000 * mib}));
  EXPECT_EQ(told.memory_budget, 950 * mib);
  EXPECT_THAT(told.extensions, testing::Contains("VK_EXT_memory_budget"));
  const GpuInfo untold = gpu_of(runtime_on({}));
  EXPECT_EQ(untold.memory_budget, untold.memory_total * 4 / 5);
  EXPECT_EQ(gpu_of(runtime_on({.granted_bytes = 1000 * mib}, 3 * mib)).memory_budget, 3 * mib);
  EXPECT_EQ(gpu_of(runtime_on({.granted_bytes = 1000 * mib}, 3000 * mib)).memory_budget, 950 * mib);
}

TEST(Budget, OfOneJobIsHeededAndBuffersAreReused) {
  Runtime runtime = runtime_on({});
  const Kernel kernel = runtime.compile(update(0).source);
  runtime.devices();
  pretend::peak_bytes();
  const RunOptions options{.device = "gpu", .threads = 1, .device_memory = mib};
  run(runtime, kernel, {1'000'000}, options);
  EXPECT_LE(pretend::peak_bytes(), mib);
  EXPECT_EQ(runtime.devices().back().gpu->memory_in_use, pretend::held_bytes());
  pretend::plan(std::nullopt);
  run(runtime, kernel, {1'000'000}, options);
  EXPECT_EQ(count_calls("AllocateMemory"), 0);
  EXPECT_GT(count_calls("QueueSubmit"), 8);
}

TEST(Budget, ALoneElementMayReadFarMoreThanItsNeighbours) {
  Runtime runtime = runtime_on({});
  const Example example{R"(let a = input(f32); let o = output(f32)
      fn element(i) { o[i] = a[i + select(i == 3000001, abs(int(a[i] * 2000.0) % 9000000), 0)] })",
                        {13'000'000}};
  const Ran expected = run(runtime, example, {.device = "cpu"});
  for (const std::uint64_t memory : {64 * mib, 1024 * mib})
    expect_same(run(runtime, example, {.device = "gpu", .device_memory = memory}), expected);
  EXPECT_THAT(failure_of([&] { run(runtime, example, {.device = "gpu", .device_memory = 4 * mib}); }).what(),
              HasSubstr("input `a` must be on the GPU whole"));
  run_as_interpreted(runtime,
                     {R"(let a = input(f32, edge: wrap); let o = output(f32)
      fn element(i) { o[i] = a[i - 5] + a[i + 100000] + a[len(a) - 1 - i] + a[i / 3] })",
                      {300'007}},
                     {.device = "gpu", .device_memory = 200 * kib});
}

TEST(Budget, AnArrayPastTheLargestAllocationOrBufferTravelsOrIsDeclined) {
  const Example table{
      "let a = input(f32); let h = scatter(i32, sum, 1000000)\nfn element(i) { h[i].add(int(a[i])) }", {9}};
  for (const auto& machine : {pretend::Machine{.largest_allocation = 2 * mib}, {.largest_buffer = 2 * mib}}) {
    Runtime runtime = runtime_on(machine);
    run_as_interpreted(runtime, update(1'000'000), {.device = "gpu"});
    EXPECT_THAT(failure_of([&] { run(runtime, table, {.device = "gpu"}); }).what(),
                testing::AllOf(HasSubstr("scatter `h`"), HasSubstr("at most 2097152 in one piece")));
  }
}

TEST(Emitters, AWideOneThatEmitsLittleTakesNoMoreRunsOfABatch) {
  Runtime runtime = runtime_on({}, limit);
  const auto dispatches_with = [&](const std::string& width) {
    pretend::plan(std::nullopt);
    run_as_interpreted(runtime,
                       {"let a = input(f32)\nlet many = emit(f32)\nlet one = emit([f32; " + width +
                            "])\nfn element(i) {\n"
                            "for k in 0..1000 { many.add(a[i] + k) }\nif i == 7 { one.add([a[i]; " +
                            width + "]) } }",
                        {512}},
                       {.device = "gpu"});
    return pretend::dispatches();
  };
  const std::uint64_t narrow = dispatches_with("1");
  EXPECT_LE(dispatches_with("200"), 2 * narrow);
}

}  // namespace
}  // namespace bridle::test
