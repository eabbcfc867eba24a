// Fusion, layout and readback, seen in what a GPU is asked to do.
#include "planner/helpers.hpp"

namespace bridle::test {
namespace {

constexpr std::size_t count = 1 << 16;
constexpr std::uint64_t bytes = count * sizeof(std::int32_t);
constexpr std::uint64_t slack = 20 * kib;  // For arguments, counts and faults.

const std::vector<std::string> maps = {map("a", "b", "x + 1"), map("b", "c", "x * 3"), map("c", "d", "x - 2"),
                                       map("d", "e", "x ^ 5")};

struct Seen {
  Report report;
  std::size_t pipelines;
  std::uint64_t dispatches;
  std::uint64_t copied_bytes;
};

class Memory : public testing::Test {
 protected:
  void SetUp() override { runtime.devices(); }
  void TearDown() override { pretend::plan({}); }

  Seen run(const Kernel& kernel, std::map<std::string, std::string, std::less<>> force = {},
           std::optional<Rows> rows = {}) {
    Arguments arguments = Arguments().input("a", a);
    arguments.rows = rows;
    pretend::plan({});
    Report report = runtime.run(kernel, arguments, {.device = "gpu", .force = std::move(force)});
    return {std::move(report), count_calls("CreateComputePipelines"), pretend::dispatches(),
            pretend::copied_bytes()};
  }

  Runtime runtime = staged_runtime();
  std::vector<std::int32_t> a = counting(count);
};

TEST_F(Memory, FusedStagesAreOnePipelineAndStoreNothing) {
  const Seen fused = run(pipeline_of(runtime, maps));
  const Seen isolated = run(pipeline_of(runtime, maps), {{"fusion", "isolated"}});
  for (const Seen* seen : {&fused, &isolated})
    EXPECT_EQ(seen->report["e"].values<std::int32_t>()[1000], (1001 * 3 - 2) ^ 5);
  EXPECT_EQ(fused.report.plan().fusion.choice, "fused");
  EXPECT_EQ(fused.pipelines, 1U);
  EXPECT_EQ(isolated.pipelines, 4U);
  EXPECT_GE(isolated.dispatches, fused.dispatches + 3);
  EXPECT_EQ(figure(fused.report.plan().layout, "temporary_bytes"), 0U);
  EXPECT_EQ(fused.report.work, isolated.report.work);
}

TEST_F(Memory, AMapIsFusedIntoACollector) {
  const Seen seen = run(pipeline_of(
      runtime, {maps[0], "let b = input(i32); let t = reduce(i32, sum); fn element(i) { t.add(b[i]) }"}));
  EXPECT_EQ(seen.report["t"].values<std::int64_t>()[0], std::int64_t{count} * (count + 1) / 2);
  EXPECT_EQ(figure(seen.report.plan().fusion, "kernels"), 1U);
  EXPECT_LT(seen.copied_bytes, bytes + slack);
}

TEST_F(Memory, TheReasonNamesTheHazard) {
  const auto reason = [&](const std::string& first, const std::string& second) {
    const Kernel kernel = pipeline_of(runtime, {first, second});
    const Decision foreseen = runtime.explain(kernel, Arguments().input("a", a)).fusion;
    EXPECT_EQ(foreseen.choice, "isolated");
    EXPECT_EQ(runtime.run(kernel, Arguments().input("a", a)).plan().fusion.reason, foreseen.reason);
    return foreseen.reason;
  };
  EXPECT_THAT(reason(maps[0], map("b", "c", "x + b[i / 2]")), HasSubstr("reads `b` at other indices"));
  EXPECT_THAT(reason("let a = input(i32); let b = scan(i32, max); fn element(i) { b.add(a[i]) }", maps[1]),
              HasSubstr("`b`, which is whole only"));
  EXPECT_THAT(reason(maps[0], maps[1] + "\ndomain(len(b) / 2)"), HasSubstr("another domain"));
  EXPECT_THAT(reason("let a = inout(i32); fn element(i) { let t = [1, 2]; a[i] = t[a[i] % 2] }", maps[0]),
              HasSubstr("updated in place"));
}

TEST_F(Memory, TemporariesShareMemoryUnlessTheLayoutIsDynamic) {
  const Kernel kernel = pipeline_of(runtime, maps, {.repeat = 5, .feeds = {{"e", "a"}}});
  run(kernel, {{"fusion", "isolated"}});
  const Seen shared = run(kernel, {{"fusion", "isolated"}});
  const Seen fresh = run(kernel, {{"fusion", "isolated"}, {"layout", "dynamic"}});
  EXPECT_EQ(shared.report.plan().layout.choice, "static");
  EXPECT_EQ(figure(shared.report.plan().layout, "temporary_bytes"), 3 * bytes);
  EXPECT_EQ(figure(fresh.report.plan().layout, "temporary_bytes"), 20 * bytes);
  EXPECT_EQ(bits_of(shared.report["e"]), bits_of(fresh.report["e"]));
  const Kernel arrayless = runtime.compile("let t = reduce(i32, sum); fn element(i) { t.add(i) }");
  EXPECT_EQ(runtime.explain(arrayless, {.shape = Shape{9}}).layout.choice, "empty");
}

TEST_F(Memory, DataStaysOnTheGpuBetweenStagesAndSteps) {
  const Kernel kernel = pipeline_of(runtime, maps, {.repeat = 5, .feeds = {{"e", "a"}}});
  const Seen trimmed = run(kernel, {{"fusion", "isolated"}});
  const Seen full = run(kernel, {{"fusion", "isolated"}, {"readback", "full"}});
  EXPECT_LT(trimmed.copied_bytes, 2 * bytes + 10 * slack);
  EXPECT_GE(full.copied_bytes, 21 * bytes);
  EXPECT_EQ(figure(trimmed.report.plan().readback, "visible_bytes"), bytes);
  EXPECT_EQ(figure(trimmed.report.plan().readback, "avoided_bytes"), 19 * bytes);
  EXPECT_EQ(figure(full.report.plan().readback, "avoided_bytes"), 0U);
}

TEST_F(Memory, OnlyTheRowsAskedForComeBack) {
  for (const Kernel& kernel : {runtime.compile(maps[0]), pipeline_of(runtime, {maps[0]})}) {
    const Seen trimmed = run(kernel, {}, Rows{10, 13});
    const Seen full = run(kernel, {{"readback", "full"}}, Rows{10, 13});
    for (const Seen* seen : {&trimmed, &full})
      EXPECT_THAT(values_of<std::int32_t>(seen->report["b"]), ElementsAre(11, 12, 13));
    EXPECT_LT(trimmed.copied_bytes, bytes + slack);
    EXPECT_GE(full.copied_bytes, 2 * bytes);
    EXPECT_EQ(figure(trimmed.report.plan().readback, "visible_bytes"), 12U);
    EXPECT_EQ(figure(trimmed.report.plan().readback, "avoided_bytes"), bytes - 12);
    EXPECT_EQ(failure_of([&] { run(kernel, {}, Rows{0, count + 1}); }).status(), Status::bad_input);
  }
}

TEST_F(Memory, OnlyWhatWasEmittedComesBack) {
  const Seen seen = run(runtime.compile(
      "let a = input(i32); let e = emit(i32); fn element(i) { if a[i] < 5 { e.add(a[i]) } }"));
  EXPECT_LT(seen.copied_bytes, bytes + slack);
  EXPECT_EQ(seen.report.plan().layout.choice, "dynamic");
  EXPECT_EQ(figure(seen.report.plan().readback, "visible_bytes"), 20U);
  EXPECT_EQ(figure(seen.report.plan().readback, "avoided_bytes"), bytes - 20);
}

TEST_F(Memory, APipelineKeepsToTheDevicesBudget) {
  Runtime small = runtime_on({.discrete = true}, bytes);
  const Report report = small.run(pipeline_of(small, maps), Arguments().input("a", a),
                                  {.device = "gpu", .force = {{"fusion", "isolated"}}});
  EXPECT_EQ(report["e"].values<std::int32_t>()[count - 1], (std::int32_t{count} * 3 - 2) ^ 5);
  EXPECT_LE(pretend::peak_bytes(), bytes);
}

TEST(Failure, WhereverAPipelinesGpuIsLostTheCallersArraysAreRightOrUntouched) {
  for (const bool all_or_nothing : {false, true}) {
    for (unsigned after = 0;; ++after) {
      Runtime runtime = runtime_on({.discrete = true}, 4 * mib);
      runtime.devices();
      const Kernel kernel =
          pipeline_of(runtime, {maps[0], map("b", "c", "b[i / 1]")}, {.repeat = 2, .feeds = {{"b", "a"}}});
      std::vector<std::int32_t> a = counting(100);
      std::vector<std::int32_t> c(100);
      pretend::plan(pretend::Failure{"WaitForFences", after, VK_ERROR_DEVICE_LOST, true});
      const Error error = failure_of([&] {
        runtime.run(kernel, Arguments().input("a", a).output("b", a).output("c", c),
                    {.device = "gpu", .all_or_nothing = all_or_nothing, .fallback = true});
      });
      if (error.status() == Status::ok) {
        EXPECT_EQ(std::pair(a[50], c[50]), std::pair(52, 52)) << after;
      } else {
        EXPECT_FALSE(all_or_nothing) << error.what();
      }
      const bool has_struck = !pretend::struck().empty();
      pretend::plan({});
      if (!has_struck) break;
    }
  }
}

TEST_F(Memory, APipelineOutlivesItsGpu) {
  const Kernel kernel = pipeline_of(runtime, {map("a", "b", "x + 1")}, {.repeat = 20, .feeds = {{"b", "a"}}});
  pretend::plan(pretend::Failure{"QueueSubmit", 12, VK_ERROR_DEVICE_LOST, true});
  const Report report = runtime.run(kernel, Arguments().input("a", a), {.device = "gpu", .fallback = true});
  EXPECT_EQ(pretend::struck(), "QueueSubmit");
  EXPECT_EQ(report["b"].values<std::int32_t>()[7], 27);
  EXPECT_EQ(report.work, runtime.run(kernel, Arguments().input("a", a), {.device = "interp"}).work);
}

}  // namespace
}  // namespace bridle::test
