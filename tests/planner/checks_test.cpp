// Accuracy, autotune and provenance.
#include "planner/helpers.hpp"

namespace bridle::test {
namespace {

const Example sines{map("a", "o", "sin(x)", "f32"), {100'000}};

RunOptions on(const std::string& device, std::map<std::string, std::string, std::less<>> force = {}) {
  return {.device = device, .force = std::move(force)};
}

Report run_plainly(Runtime& runtime, const Kernel& kernel, const Array& a, const RunOptions& options) {
  return runtime.run(kernel, {.inputs = {{"a", a.view()}}}, options);
}

TEST(Accuracy, OnlyTheFirstRunOfAKernelWithMathsIsSampled) {
  Runtime runtime = runtime_on({});
  const Array a = varied(sines.shape);
  const Kernel kernel = runtime.compile(sines.source);
  const Report expected = run_plainly(runtime, kernel, a, on("interp"));
  for (const char* device : {"cpu", "gpu"}) {
    const Report first = run_plainly(runtime, kernel, a, on(device));
    EXPECT_EQ(first.plan().accuracy.choice, "shadow_reference");
    EXPECT_THAT(figure(first.plan().accuracy, "checked_elements"),
                testing::AllOf(testing::Gt(0U), testing::Lt(10'000U)));
    EXPECT_TRUE(bits_of(first["o"]) == bits_of(expected["o"]));
    EXPECT_EQ(first.work, expected.work);
    EXPECT_EQ(figure(run_plainly(runtime, kernel, a, on(device)).plan().accuracy, "checked_elements"), 0U);
  }
  const std::vector<std::int32_t> whole = counting(9);
  EXPECT_EQ(runtime.run(runtime.compile(map("a", "o", "x + 1")), Arguments().input("a", whole), on("cpu"))
                .plan()
                .accuracy.choice,
            "direct");
}

TEST(Accuracy, ARunThatFaultsIsNoCheck) {
  Runtime runtime = runtime_on({});
  const Kernel kernel = runtime.compile(
      "let a = input(f32); let k = param(i32); let o = output(f32); fn element(i) { o[i] = sin(a[k]) }");
  const std::vector<float> a = {1};
  EXPECT_EQ(
      failure_of([&] { runtime.run(kernel, Arguments().input("a", a).param("k", 5.0), on("cpu")); }).status(),
      Status::out_of_bounds);
  EXPECT_EQ(runtime.run(kernel, Arguments().input("a", a).param("k", 0.0), on("cpu")).plan().accuracy.choice,
            "shadow_reference");
}

TEST(Accuracy, AWrongDeviceIsCaughtAndTakenOutOfUse) {
  Runtime runtime = runtime_on({});
  runtime.devices();
  pretend::miscompile(true);
  const Array a = varied(sines.shape);
  const Kernel kernel = runtime.compile(sines.source);
  const std::string right = bits_of(run_plainly(runtime, kernel, a, on("interp"))["o"]);
  const std::string wrong =
      bits_of(run_plainly(runtime, kernel, a, on("gpu", {{"accuracy", "direct"}}))["o"]);

  const Error error = failure_of([&] { run_plainly(runtime, kernel, a, on("gpu")); });
  EXPECT_EQ(error.status(), Status::device_error);
  // The sample's blocks are checked side by side, so any of them may be the first to differ.
  const auto element = static_cast<std::size_t>(fact(error, "element"));
  EXPECT_NE(wrong.substr(4 * element, 4), right.substr(4 * element, 4));
  pretend::miscompile(false);
  EXPECT_THAT(runtime.devices().back().problem, testing::EndsWith("element " + std::to_string(element)));
  const Report next =
      run_plainly(runtime, runtime.compile(sines.source), a, {.device = "gpu", .fallback = true});
  EXPECT_EQ(next.device, "cpu");
  EXPECT_TRUE(bits_of(next["o"]) == right);
}

TEST(Accuracy, VerifyingFindsTheOneWrongElement) {
  const Example one{
      "let a = input(f32); let s = inout(f32); fn element(i) { s[i] += if i == 54321 { a[i] * a[i] } else { "
      "1.0 } }",
      {100'000}};
  for (const bool falls_back : {false, true}) {
    Runtime runtime = runtime_on({});
    runtime.devices();
    pretend::miscompile(true);
    const RunOptions options{.device = "gpu", .fallback = falls_back, .verify = true};
    if (falls_back) {
      run_as_interpreted(runtime, one, options);
    } else {
      EXPECT_EQ(fact(failure_of([&] { run(runtime, one, options); }), "element"), 54321);
    }
  }
}

TEST(Accuracy, VerifyingCoversEveryElementOfEveryCollector) {
  Runtime runtime = staged_runtime();
  for (const char* device : {"cpu", "gpu"}) {
    const Report report =
        run_as_interpreted(runtime, all_collectors(70'001), {.device = device, .verify = true});
    EXPECT_EQ(figure(report.plan().accuracy, "checked_elements"), 70'001U);
  }
}

TEST(Autotune, TimesVariantsOnTheJobsOwnSlicesAndRemembersTheWinner) {
  Runtime runtime = runtime_on({});
  runtime.devices();
  const Example example = update(1 << 20);
  const Kernel kernel = runtime.compile(example.source);
  const Ran expected = run(runtime, kernel, example.shape, on("interp"));
  for (const std::string device : {"cpu", "gpu"}) {
    SCOPED_TRACE(device);
    const Ran plain = run(runtime, kernel, example.shape, on(device, {{"autotune", "declared_shape"}}));
    EXPECT_EQ(figure(plain.report.plan().autotune, "variants_timed"), 0U);
    pretend::plan({});
    const Ran tuned = run(runtime, kernel, example.shape, on(device, {{"autotune", "measure_variants"}}));
    expect_same(tuned, expected);
    const Decision first = tuned.report.plan().autotune;
    ASSERT_GE(figure(first, "variants_timed"), 2U);
    if (device == "gpu") {
      EXPECT_GE(count_calls("CreateComputePipelines"), figure(first, "variants_timed") - 1);
    }
    const Decision later = run(runtime, kernel, example.shape, on(device)).report.plan().autotune;
    EXPECT_EQ(figure(later, "variants_timed"), 0U);
    EXPECT_EQ(later.figures.at("winner"), first.figures.at("winner"));
  }
}

TEST(Provenance, ATraceIsTheSameOnEveryDevice) {
  Runtime runtime = runtime_on({});
  const Kernel kernel = runtime.compile(
      "let a = input(i32); let o = output(i32)\nfn element(i) {\n  let x = a[i] * 7\n  o[i] = x - 1\n}", "k");
  const std::vector<std::int32_t> a = counting(50);
  const Report report = runtime.run(kernel, Arguments().input("a", a), {.device = "interp", .trace = 6});
  const std::vector<Trace::Step>& steps = report.trace.steps;
  const auto product = std::ranges::find(steps, "mul", &Trace::Step::operation);
  const auto difference = std::ranges::find(steps, "sub", &Trace::Step::operation);
  ASSERT_TRUE(product < difference && difference < steps.end());
  EXPECT_EQ(std::tuple(product->source, product->line, std::get<std::int64_t>(product->value)),
            std::tuple("k", 3, 42));
  EXPECT_EQ(std::tuple(difference->line, std::get<std::int64_t>(difference->value), difference->work),
            std::tuple(4, 41, product->work + 1));
  EXPECT_EQ(steps.back().work, report.work / 50);
  for (const char* device : {"cpu", "gpu"}) {
    const Report other = runtime.run(kernel, Arguments().input("a", a), {.device = device, .trace = 6});
    EXPECT_EQ(describe(other.trace), describe(report.trace)) << device;
    EXPECT_EQ(other.work, report.work);
  }
  EXPECT_EQ(failure_of([&] { runtime.run(kernel, Arguments().input("a", a), {.trace = 50}); }).status(),
            Status::bad_input);
}

TEST(Provenance, ATraceIsMadeOnTheDeviceItself) {
  Runtime runtime = runtime_on({});
  runtime.devices();
  pretend::miscompile(true);
  const Example squares{map("a", "o", "x * x", "f32"), {9}};
  EXPECT_NE(describe(run(runtime, squares, {.device = "gpu", .trace = 3}).report.trace),
            describe(run(runtime, squares, {.device = "interp", .trace = 3}).report.trace));
}

TEST(Provenance, ATraceIsBoundedAndComesWithAFault) {
  Runtime runtime;
  const Kernel loop =
      runtime.compile("let o = output(i32); fn element(i) { for k in 0..100000 { o[i] += k } }");
  const Trace trace = runtime.run(loop, {.shape = Shape{1}}, {.trace = 0}).trace;
  EXPECT_EQ(trace.steps.size(), Trace::most_steps);
  EXPECT_FALSE(trace.is_whole);
  const std::vector<std::int32_t> a = counting(3);
  const Error error = failure_of([&] {
    runtime.run(runtime.compile(map("a", "o", "a[x + 1]")), Arguments().input("a", a), {.trace = 2});
  });
  EXPECT_THAT(std::get<std::string>(error.facts().at("trace")), HasSubstr("fault"));
}

TEST(Provenance, ATraceShowsOneNaN) {
  Runtime runtime = runtime_on({});
  const std::vector<float> a{0};
  for (const std::string made : {"x * INF", "-(x * INF)"}) {
    const Kernel kernel =
        runtime.compile(map("a", "o", "{ let t = [0.0; 17]; t[i] = " + made + "; t[i] }", "f32"));
    for (const char* device : {"interp", "cpu", "gpu"}) {
      const Trace trace =
          runtime.run(kernel, Arguments().input("a", a), {.device = device, .trace = 0}).trace;
      const auto read = std::ranges::find(trace.steps, "get_local", &Trace::Step::operation);
      ASSERT_NE(read, trace.steps.end());
      EXPECT_THAT(describe(Trace{{*read}}), HasSubstr(std::to_string(0x7FC00000)))
          << made << " on " << device;
    }
  }
}

TEST(Provenance, ByDefaultItIsTheSourcesHash) {
  Runtime runtime;
  const auto provenance = [&](const char* source) {
    return runtime.run(runtime.compile(source), {.shape = Shape{1}}).plan().provenance;
  };
  const Decision one = provenance("let o = output(i32); fn element(i) { o[i] = 1 }");
  EXPECT_EQ(one.choice, "minimal");
  EXPECT_EQ(figure(one, "rules"), 1U);
  EXPECT_NE(one.figures.at("source_hash"),
            provenance("let o = output(i32); fn element(i) { o[i] = 2 }").figures.at("source_hash"));
}

}  // namespace
}  // namespace bridle::test
