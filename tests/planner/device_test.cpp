// Which device `auto` picks: the planner alone, and then its effect.
#include "plan/placement.hpp"
#include "planner/helpers.hpp"

namespace bridle::test {
namespace {

using Kind = plan::Device::Kind;

plan::JobFacts job_of(std::uint64_t elements, std::uint64_t ops, std::uint64_t bytes) {
  return {.worst_case = elements * ops,
          .element_worst_case = ops,
          .elements = elements,
          .threads = 8,
          .operations = 20,
          .weight = 40,
          .touched_bytes = 2 * elements * bytes,
          .sent_bytes = elements * bytes,
          .fetched_bytes = elements * bytes};
}

TEST(Placement, CountsCompilingOpeningAndCopies) {
  const plan::Machine cold{.gpus = {{.index = 1}}};
  const plan::Machine warm{.cpu = {.has_code = true},
                           .gpus = {{.index = 1, .is_open = true, .experience = {.has_code = true}}}};
  const plan::Placement tiny = place(job_of(10, 10, 4), cold);
  EXPECT_TRUE(tiny.device.kind == Kind::interp && !tiny.compiles_meanwhile);
  EXPECT_TRUE(place(job_of(1 << 24, 10, 4), cold).compiles_meanwhile);
  EXPECT_EQ(place(job_of(1 << 28, 4, 4), warm).device.kind, Kind::cpu);
  EXPECT_EQ(place(job_of(1 << 20, 10'000, 4), warm).device.name(), "gpu:1");
  EXPECT_NE(place(job_of(1 << 20, 10'000, 4), cold).device.kind, Kind::gpu);
  EXPECT_EQ(place(job_of(1 << 28, 10'000, 4), cold).device.kind, Kind::gpu);
}

TEST(Placement, FollowsWhatWasMeasured) {
  plan::Machine machine{.cpu = {.has_code = true},
                        .gpus = {{.is_open = true, .experience = {.has_code = true}}}};
  machine.gpus[0].probe = Probe{.read_bytes_per_second = 1e12,
                                .write_bytes_per_second = 1e12,
                                .upload_bytes_per_second = 4e11,
                                .download_bytes_per_second = 4e11,
                                .launch_seconds = 1e-5,
                                .ops_per_second = 1e13};
  EXPECT_EQ(place(job_of(1 << 28, 4, 4), machine).device.kind, Kind::gpu);
  machine.gpus[0].experience.seconds_per_op = 1e-9;
  EXPECT_EQ(place(job_of(1 << 28, 4, 4), machine).device.kind, Kind::cpu);
}

TEST(Auto, ATinyJobAsksNothingOfLlvmOrVulkan) {
  pretend::become({.discrete = true});
  unsigned tasks = 0;
  Runtime runtime({.executor = [&](const std::function<void()>& /*task*/, Priority /*priority*/) { ++tasks; },
                   .use_cache = false});
  const std::vector<std::int32_t> a = counting(10);
  const Report report = runtime.run(runtime.compile(map("a", "o", "x + 1")), Arguments().input("a", a));
  EXPECT_EQ(report.device, "interp");
  EXPECT_EQ(tasks, 0U);
  EXPECT_THAT(pretend::calls(), testing::IsEmpty());
}

TEST(Auto, ARepeatedJobMovesToNativeCode) {
  Runtime runtime = runtime_on({});
  const Kernel kernel = runtime.compile(map("a", "o", "x + 1"));
  const std::vector<std::int32_t> a = counting(1000);
  int runs = 0;
  while (runs < 5'000'000 && runtime.run(kernel, Arguments().input("a", a)).device == "interp") ++runs;
  EXPECT_GT(runs, 0);
  EXPECT_EQ(runtime.run(kernel, Arguments().input("a", a)).device, "cpu");
}

TEST(Auto, ALongJobStartsOnInterpAndMoves) {
  Runtime runtime = runtime_on({});
  const Kernel kernel = runtime.compile(
      "let t = reduce(i64, sum); let h = scatter(i32, sum, 2); fn element(i) { t.add(i); h[i & 1].add(1) }");
  constexpr std::int64_t count = 2'000'000'000;
  const Report report = runtime.run(kernel, {.shape = Shape{count}});
  EXPECT_EQ(report["t"].values<std::int64_t>()[0], count * (count - 1) / 2);
  EXPECT_THAT(values_of<std::int64_t>(report["h"]), ElementsAre(count / 2, count / 2));
  EXPECT_EQ(report.batches.front().device, "interp");
  EXPECT_GT(elements_by_device(report)["cpu"], 0U);
}

TEST(Repeating, ASmallJobStillFollowsItsDataParamsAndLimits) {
  Runtime runtime = runtime_on({});
  const Kernel kernel = runtime.compile(R"(let a = input(i32); let k = param(i32); let s = inout(i32)
    let t = reduce(i32, sum); let h = scatter(i32, sum, 4); let r = scan(i32, sum)
    fn element(i) { s[i] += k; t.add(s[i]); h[a[i]].add(1); r.add(a[i]) })");
  for (const char* device : {"cpu", "gpu"}) {
    std::vector<std::int32_t> a = {1, 3};
    std::vector<std::int32_t> s = {0, 0};
    const auto step = [&](std::int64_t k, RunOptions options = {}) {
      options.device = device;
      return runtime.run(kernel, Arguments().input("a", a).param("k", k).output("s", s), options);
    };
    const std::uint64_t work = step(1).work;
    step(2);
    a[0] = 3;
    const Report report = step(4, {.origin = Origin::ai});
    EXPECT_EQ(report.work, work);
    EXPECT_THAT(values_of<std::int64_t>(report["t"]), ElementsAre(14));
    EXPECT_THAT(values_of<std::int64_t>(report["h"]), ElementsAre(0, 0, 0, 2));
    EXPECT_THAT(values_of<std::int64_t>(report["r"]), ElementsAre(3, 6));
    EXPECT_EQ(report.plan().device.choice, report.batches.at(0).device);
    EXPECT_EQ(failure_of([&] { step(1, {.budget = work - 1, .all_or_nothing = true}); }).status(),
              Status::over_budget);
    a[1] = 4;
    EXPECT_EQ(fact(failure_of([&] { step(1, {.all_or_nothing = true}); }), "element"), 1);
    EXPECT_THAT(s, ElementsAre(7, 7));
    runtime.ledger().set_limits({.element_work = 1});
    EXPECT_EQ(failure_of([&] { step(1, {.origin = Origin::ai}); }).status(), Status::element_too_heavy);
    EXPECT_EQ(runtime.ledger().stats().all.jobs, 0U);
    runtime.ledger().set_limits({});
  }
}

TEST(Forcing, RefusesWhatIsNoChoice) {
  const auto refusal = [](const RunOptions& options) {
    return refusal_of("let o = output(i32); fn element(i) { o[i] = i }", {.shape = Shape{1}}, options);
  };
  EXPECT_THAT(refusal({.force = {{"fusing", "fused"}}}), HasSubstr("no key `fusing`"));
  EXPECT_THAT(refusal({.force = {{"fusion", "yes"}}}), HasSubstr("fused and isolated"));
  EXPECT_THAT(refusal({.force = {{"accuracy", "direct"}}, .verify = true}), HasSubstr("cannot be verified"));
}

}  // namespace
}  // namespace bridle::test
