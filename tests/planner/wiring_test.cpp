// What a pipeline takes and gives, whatever its plan.
#include "planner/helpers.hpp"

#include <thread>

namespace bridle::test {
namespace {

const std::string doubler = map("a", "b", "2 * x");
const std::string adder = map("b", "c", "x + 1");
const std::string counter = "let s = inout(i32); fn element(i) { s[i] += i }";

std::vector<std::string> names_in(const Kernel& kernel) {
  std::vector<std::string> names;
  for (const Declaration& declared : kernel.declarations()) names.push_back(declared.name);
  return names;
}

TEST(Wiring, DeclaresWhatNoStageGivesAndWhatNoneTakes) {
  const Runtime& runtime = shared_runtime();
  EXPECT_THAT(names_in(pipeline_of(runtime, {doubler, adder})), ElementsAre("a", "c"));
  EXPECT_THAT(names_in(pipeline_of(runtime, {doubler, adder}, {.keep = {"b"}})), ElementsAre("a", "b", "c"));
  const Kernel circle = pipeline_of(runtime, {doubler, map("b", "a", "x")});
  ASSERT_THAT(names_in(circle), ElementsAre("a"));
  EXPECT_EQ(circle.declarations()[0].kind, Declaration::Kind::inout);
}

TEST(Wiring, RefusesWhatCannotBeJoined) {
  const auto refusal = [](const std::vector<std::string>& sources, const PipelineOptions& options = {}) {
    const Error error = failure_of([&] { pipeline_of(shared_runtime(), sources, options); });
    EXPECT_EQ(error.status(), Status::bad_input);
    return describe(error);
  };
  EXPECT_THAT(refusal({}), HasSubstr("from 1 to 1024 stages"));
  EXPECT_THAT(refusal({doubler}, {.repeat = 0}), HasSubstr("at least once"));
  EXPECT_THAT(refusal({doubler, doubler}), HasSubstr("stages 1 and 2 both give `b`"));
  EXPECT_THAT(refusal({doubler, map("b", "c", "x", "f32")}),
              HasSubstr("the input `b` is f32, but takes the output `b`, which is i32"));
  EXPECT_THAT(refusal({doubler, map("a", "c", "x", "f32")}), HasSubstr("gives `a` another type"));
  EXPECT_THAT(refusal({doubler, "let b = param(i32); let c = output(i32); fn element(i) { c[i] = b }"}),
              HasSubstr("only a reduce"));
  EXPECT_THAT(refusal({doubler}, {.feeds = {{"bb", "a"}}}), HasSubstr("no result named `bb`"));
  EXPECT_THAT(refusal({doubler}, {.feeds = {{"b", "z"}}}), HasSubstr("no input or param named `z`"));
  EXPECT_THAT(refusal({doubler}, {.feeds = {{"b", "a"}, {"b", "a"}}}), HasSubstr("fed twice"));
  EXPECT_THAT(refusal({doubler, "let b = input(i32); let a = emit(i32); fn element(i) { a.add(b[i]) }"}),
              HasSubstr("cannot update"));
  const Kernel inner = pipeline_of(shared_runtime(), {doubler});
  EXPECT_THAT(failure_of([&] { Kernel::pipeline({inner}); }).what(), HasSubstr("a pipeline itself"));
}

TEST(Wiring, CountsTheSumOfItsStagesUnderOneBudget) {
  Runtime& runtime = shared_runtime();
  const std::vector<std::int32_t> a = {1, 2, 3};
  const std::uint64_t work = runtime.run(runtime.compile(doubler), Arguments().input("a", a)).work +
                             runtime.run(runtime.compile(adder), Arguments().input("b", a)).work;
  const Kernel kernel = pipeline_of(runtime, {doubler, adder}, {.repeat = 3, .feeds = {{"c", "a"}}});
  EXPECT_EQ(runtime.check(kernel, Arguments().input("a", a)).worst_case, 3 * work);
  for (RunOptions way : every_way()) {
    SCOPED_TRACE(name_of(way));
    way.budget = 3 * work;
    const Report report = runtime.run(kernel, Arguments().input("a", a), way);
    EXPECT_THAT(values_of<std::int32_t>(report["c"]), ElementsAre(15, 23, 31));
    EXPECT_EQ(report.work, 3 * work);
    way.budget = 3 * work - 1;
    const Error error = failure_of([&] { runtime.run(kernel, Arguments().input("a", a), way); });
    EXPECT_EQ(error.status(), Status::over_budget);
    EXPECT_EQ(error.facts().at("limit"), Error::Fact(3 * work - 1));
  }
}

TEST(Wiring, AReduceSetsALaterParamAndCanBeFed) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel = pipeline_of(runtime,
                                    {"let a = input(i32); let bias = param(i32, 0); let top = reduce(i32, "
                                     "max); fn element(i) { top.add(a[i] + bias) }",
                                     "let a = input(i32); let top = param(i32, 99); let o = output(i32); fn "
                                     "element(i) { o[i] = top - a[i] }"},
                                    {.repeat = 2, .feeds = {{"top", "bias"}}});
  const std::vector<std::int32_t> a = {1, 5, 3};
  for (const RunOptions& way : every_way())
    EXPECT_THAT(values_of<std::int32_t>(runtime.run(kernel, Arguments().input("a", a), way)["o"]),
                ElementsAre(9, 5, 7))
        << name_of(way);
}

TEST(Wiring, AMultiplyAndAnAddAreRoundedTwice) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel =
      pipeline_of(runtime, {map("a", "b", "x * x", "f32"), map("b", "c", "x - 1.00048828125", "f32")});
  // The square of 1 + 2^-12 is 1 + 2^-11 + 2^-24, which ties, and rounds down to even.
  const std::vector<float> a = {1.000244140625F};
  for (const RunOptions& way : every_way())
    EXPECT_THAT(values_of<float>(runtime.run(kernel, Arguments().input("a", a), way)["c"]), ElementsAre(0.0F))
        << name_of(way);
}

TEST(Wiring, ANarrowIntermediateSaturates) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel =
      pipeline_of(runtime, {"let a = input(i32); let b = output(i8); fn element(i) { b[i] = a[i] }",
                            "let b = input(i8); let c = output(i32); fn element(i) { c[i] = b[i] }"});
  const std::vector<std::int32_t> a = {-300, -5, 300};
  for (const RunOptions& way : every_way())
    EXPECT_THAT(values_of<std::int32_t>(runtime.run(kernel, Arguments().input("a", a), way)["c"]),
                ElementsAre(-128, -5, 127))
        << name_of(way);
}

TEST(Wiring, AFaultNamesItsStageAndStep) {
  Runtime& runtime = shared_runtime();
  // Both fault in the third step: the second stage in element 0, and the first in element 2.
  const Kernel kernel = pipeline_of(runtime,
                                    {"let a = input(i32); let b = output(i32)\nfn element(i) { let t = [0, "
                                     "0, 0, 0]; b[i] = a[i] + 1 + t[a[i]] }",
                                     "let b = input(i32); let c = output(i32)\nfn element(i) { let t = [0, "
                                     "0, 0]; c[i] = b[i] + t[b[i] - i] }"},
                                    {.repeat = 5, .feeds = {{"c", "a"}}});
  const std::vector<std::int32_t> a = counting(3);
  for (const RunOptions& way : every_way()) {
    const Error error = failure_of([&] { runtime.run(kernel, Arguments().input("a", a), way); });
    ASSERT_EQ(error.status(), Status::out_of_bounds) << name_of(way);
    EXPECT_THAT(describe(error), HasSubstr("stage1:2:"));
    EXPECT_THAT(error.what(), HasSubstr("in stage 1 of step 3: element 2"));
    EXPECT_EQ(fact(error, "stage"), 1);
    EXPECT_EQ(fact(error, "step"), 3);
  }
}

TEST(Wiring, UpdatesTheCallersArrayOnlyIfItIsAnOutput) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel =
      pipeline_of(runtime, {counter, "let s = inout(i32); fn element(i) { s[i] *= 2 }"}, {.repeat = 2});
  for (RunOptions way : every_way()) {
    SCOPED_TRACE(name_of(way));
    std::vector<std::int32_t> s = {1, 1, 1};
    EXPECT_THAT(values_of<std::int32_t>(runtime.run(kernel, Arguments().input("s", s), way)["s"]),
                ElementsAre(4, 10, 16));
    EXPECT_THAT(s, ElementsAre(1, 1, 1));
    way.budget = runtime.run(kernel, Arguments().output("s", s), way).work - 1;
    EXPECT_THAT(s, ElementsAre(4, 10, 16));
    way.all_or_nothing = true;
    EXPECT_EQ(failure_of([&] { runtime.run(kernel, Arguments().output("s", s), way); }).status(),
              Status::over_budget);
    EXPECT_THAT(s, ElementsAre(4, 10, 16));
  }
}

TEST(Wiring, FeedsAreMadeAtOnceAndInputsBehaveAsIfCopied) {
  Runtime& runtime = shared_runtime();
  const Kernel swapping = pipeline_of(
      runtime, {"let x = inout(i32); let y = inout(i32); fn element(i) { x[i] += 1; y[i] *= 10 }"},
      {.repeat = 2, .feeds = {{"x", "y"}, {"y", "x"}}});
  const Kernel reversing = pipeline_of(runtime,
                                       {doubler,
                                        "let b = input(i32); let a = input(i32); let c = output(i32); fn "
                                        "element(i) { c[i] = b[2 - i] + a[2 - i] }"},
                                       {.keep = {"b"}});
  for (const RunOptions& way : every_way()) {
    SCOPED_TRACE(name_of(way));
    std::vector<std::int32_t> x = {1};
    std::vector<std::int32_t> y = {5};
    runtime.run(swapping, Arguments().output("x", x).output("y", y), way);
    EXPECT_EQ(std::pair(x[0], y[0]), std::pair(51, 20));
    std::vector<std::int32_t> a = {1, 2, 3};
    EXPECT_THAT(
        values_of<std::int32_t>(runtime.run(reversing, Arguments().input("a", a).output("b", a), way)["c"]),
        ElementsAre(9, 6, 3));
    EXPECT_THAT(a, ElementsAre(2, 4, 6));
  }
}

const std::string splitter =
    "let a = input(i32); let b = emit(i32); fn element(i) { if a[i] > 0 { b.add(a[i] - 1); b.add(a[i] - 1) } "
    "}";

TEST(Wiring, WhatIsEmittedSetsALaterDomain) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel =
      pipeline_of(runtime, {splitter, map("b", "c", "x")}, {.repeat = 2, .feeds = {{"c", "a"}}});
  const std::vector<std::int32_t> a = {1, 3, 0};
  EXPECT_EQ(runtime.check(kernel, Arguments().input("a", a)).worst_case, std::nullopt);
  for (RunOptions way : every_way()) {
    way.origin = Origin::ai;
    const Report report = runtime.run(kernel, Arguments().input("a", a), way);
    EXPECT_THAT(values_of<std::int32_t>(report["c"]), ElementsAre(1, 1, 1, 1)) << name_of(way);
    EXPECT_EQ(report.plan().layout.choice, "dynamic");
  }
}

TEST(Wiring, AdmissionHoldsWhatIsKnownOnlyLater) {
  Runtime runtime({.ledger = Ledger({.element_work = 1000, .untrusted_job_memory = mib})});
  const std::vector<std::int32_t> a = {100'000};
  const Kernel heavy =
      pipeline_of(runtime, {"let a = input(i32); let n = reduce(i32, max); fn element(i) { n.add(a[i]) }",
                            "let a = input(i32); let n = param(i32, 1); let o = output(i32); fn element(i) { "
                            "for k in 0..n { o[i] += a[i] } }"});
  const Error error =
      failure_of([&] { runtime.run(heavy, Arguments().input("a", a), {.origin = Origin::ai}); });
  EXPECT_EQ(error.status(), Status::element_too_heavy);
  EXPECT_EQ(fact(error, "stage"), 2);

  const Kernel growing = pipeline_of(runtime, {splitter}, {.repeat = 60, .feeds = {{"b", "a"}}});
  EXPECT_EQ(runtime.admit(growing, Arguments().input("a", a), {.origin = Origin::ai}).charge().bytes, mib);
  EXPECT_EQ(
      failure_of([&] { runtime.run(growing, Arguments().input("a", a), {.origin = Origin::ai}); }).status(),
      Status::over_output);
  EXPECT_EQ(runtime.ledger().stats().all.bytes, 0U);
}

TEST(Wiring, IsAdmittedOnceForAllItsSteps) {
  Runtime runtime({.ledger = Ledger({.untrusted_worst_case = 1000})});
  std::vector<std::int32_t> s = {0, 0};
  const Kernel kernel = pipeline_of(runtime, {counter}, {.repeat = 1000});
  EXPECT_EQ(
      failure_of([&] { runtime.run(kernel, Arguments().output("s", s), {.origin = Origin::lan}); }).status(),
      Status::over_ceiling);
  EXPECT_THAT(s, ElementsAre(0, 0));
}

TEST(Wiring, UntrustedStepsAreBoundedThoughTheyCountNothing) {
  std::vector<std::int32_t> none;
  const Kernel kernel = pipeline_of(shared_runtime(), {counter}, {.repeat = 1'000'000'000});
  EXPECT_EQ(failure_of([&] {
              shared_runtime().run(kernel, Arguments().output("s", none), {.origin = Origin::ai});
            }).status(),
            Status::over_ceiling);
}

TEST(Wiring, UntrustedStepsPayForTheirParams) {
  const auto refusal_with = [](const std::string& length) {
    const std::string source = std::string(counter) + "\nlet p = param([f32; " + length + "], 1.0)";
    const Kernel kernel = Kernel::pipeline(std::vector{shared_runtime().compile(source)}, {.repeat = 80'000});
    std::vector<std::int32_t> s(1);
    return shared_runtime().check(kernel, Arguments().output("s", s), {.origin = Origin::ai}).refusal;
  };
  EXPECT_FALSE(refusal_with("20"));
  EXPECT_TRUE(refusal_with("16384"));
}

TEST(Wiring, KeepsTheParamsThatWereAdmitted) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel = pipeline_of(
      runtime,
      {"let n = param(i32); let o = output(i32); domain(1); fn element(i) { for k in 0..n { o[i] += 1 } }"});
  const Array turns(DataType::i32, {});
  turns.values<std::int32_t>()[0] = 3;
  Ticket ticket = runtime.admit(kernel, Arguments().param("n", turns));
  turns.values<std::int32_t>()[0] = 1000;
  EXPECT_THAT(values_of<std::int32_t>(runtime.run(std::move(ticket))["o"]), ElementsAre(3));
}

TEST(Wiring, AnEndlessOneIsCancelledEvenWithNoElements) {
  Runtime& runtime = shared_runtime();
  std::vector<std::int32_t> none;
  const JobHandle job = runtime.submit(pipeline_of(runtime, {counter}, {.repeat = ~std::uint64_t{0}}),
                                       Arguments().output("s", none));
  while (job.progress().phase == Progress::Phase::waiting) std::this_thread::yield();
  job.cancel();
  EXPECT_EQ(failure_of([&] { job.wait(); }).status(), Status::cancelled);
}

}  // namespace
}  // namespace bridle::test
