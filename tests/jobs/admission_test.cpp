// What the limits refuse of a job that is alone.
#include "jobs/helpers.hpp"

namespace bridle {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class Admission : public testing::Test {
 protected:
  void limit(const Ledger::Limits& limits) { runtime.ledger().set_limits(limits); }

  Error refusal(const Kernel& kernel, const Arguments& arguments,
                const RunOptions& options = {.origin = Origin::ai}) {
    return failure_of([&] { (void)runtime.admit(kernel, arguments, options); });
  }

  std::uint64_t bytes(std::string_view source, const Arguments& arguments, const RunOptions& options = {}) {
    return runtime.check(runtime.compile(source), arguments, options).bytes.value();
  }

  void TearDown() override { EXPECT_EQ(runtime.ledger().stats(), Ledger::Stats{}); }

  Runtime runtime;
  Kernel spinner = runtime.compile(spin_source);
};

TEST_F(Admission, HasTheDocumentedDefaults) {
  EXPECT_THAT(Ledger().limits(), FieldsAre(2'097'152, 1'099'511'627'776, 4'294'967'296, 1'073'741'824,
                                           4'294'967'296, 4096, 1024, 68'719'476'736, 17'179'869'184));
}

TEST_F(Admission, RefusesAHeavyElementOfEveryUntrustedOrigin) {
  for (const Origin origin : {Origin::ai, Origin::store, Origin::lan, Origin::livecode}) {
    const Error error = refusal(spinner, spin(1, 3'000'000), {.origin = origin});
    EXPECT_EQ(error.status(), Status::element_too_heavy);
    EXPECT_EQ(figure(error, "asked"), 6'000'003);
    EXPECT_EQ(figure(error, "limit"), 1 << 21);
    EXPECT_EQ(figure(error, "line"), 4);
    EXPECT_THAT(describe(error), HasSubstr("element_work"));
  }
  EXPECT_EQ(refusal(spinner, spin(1, 3'000'000), {}).status(), Status::ok);
}

TEST_F(Admission, PassesWhatIsExactlyAtALimit) {
  limit({.element_work = 23, .untrusted_worst_case = 230, .untrusted_job_memory = 44});
  EXPECT_EQ(refusal(spinner, spin(10, 10)).status(), Status::ok);
  EXPECT_EQ(refusal(spinner, spin(11, 1)).status(), Status::ok);
  EXPECT_EQ(refusal(spinner, spin(12, 1)).status(), Status::over_memory);
  limit({.element_work = 22});
  EXPECT_EQ(refusal(spinner, spin(10, 10)).status(), Status::element_too_heavy);
  limit({.untrusted_worst_case = 229});
  const Error error = refusal(spinner, spin(10, 10));
  EXPECT_EQ(error.status(), Status::over_ceiling);
  EXPECT_EQ(figure(error, "asked"), 230);
}

TEST_F(Admission, RefusesInTheDocumentedOrder) {
  Ledger::Limits limits{1, 1, 1000, 1, 1, 0, 0, 1, 1};
  const auto after_raising = [&](std::uint64_t& raised) {
    raised = 1000;
    limit(limits);
    return name(refusal(spinner, spin(10, 10)).status());
  };
  EXPECT_EQ(after_raising(limits.untrusted_job_work), "element_too_heavy");
  EXPECT_EQ(after_raising(limits.element_work), "over_ceiling");
  EXPECT_EQ(after_raising(limits.untrusted_worst_case), "over_memory");
  EXPECT_EQ(after_raising(limits.untrusted_job_memory), "over_memory");
  EXPECT_EQ(after_raising(limits.untrusted_memory), "too_many_jobs");
  EXPECT_EQ(after_raising(limits.max_jobs), "too_many_jobs");
  EXPECT_EQ(after_raising(limits.max_untrusted_jobs), "device_busy");
  EXPECT_EQ(after_raising(limits.max_in_flight), "device_busy");
  EXPECT_EQ(after_raising(limits.max_untrusted_in_flight), "ok");
}

TEST_F(Admission, GuardsEveryWayOfRunning) {
  const Arguments heavy = spin(1, 3'000'000);
  const RunOptions options{.origin = Origin::lan};
  Slot slot(runtime);
  slot.offer(spinner);
  EXPECT_EQ(status_of([&] { runtime.run(spinner, heavy, options); }), "element_too_heavy");
  EXPECT_EQ(status_of([&] { (void)runtime.submit(spinner, heavy, options); }), "element_too_heavy");
  EXPECT_EQ(status_of([&] { slot.run(heavy, options); }), "element_too_heavy");
  EXPECT_EQ(runtime.check(spinner, heavy, options).refusal.value().status(), Status::element_too_heavy);
}

TEST_F(Admission, ComesBeforeDevicesNativeCodeAndResults) {
  const Kernel wide = runtime.compile("let o = output(f64)\nfn element(i: i64) { o[i] = 1.0 }");
  const Error error = failure_of([&] {
    runtime.run(wide, {.shape = Shape{100'000'000'000}}, {.device = "gpu:99", .origin = Origin::ai});
  });
  EXPECT_EQ(error.status(), Status::over_memory);
  EXPECT_EQ(figure(error, "asked"), 800'000'000'000);
  EXPECT_EQ(figure(error, "limit"), 1 << 30);

  limit({.element_work = 1});
  EXPECT_EQ(status_of([&] { runtime.run(spinner, spin(1, 1), {.device = "cpu", .origin = Origin::ai}); }),
            "element_too_heavy");
  EXPECT_EQ(runtime.explain(spinner, spin(1, 1)).device.choice, "interp") << "it has native code";
}

TEST_F(Admission, CapsOnlyAnUntrustedBudgetAndChargesTheLesser) {
  limit({.untrusted_job_work = 1000});
  const auto terms = [&](std::int64_t elements, Origin origin, std::optional<std::uint64_t> budget) {
    const Ticket ticket = runtime.admit(spinner, spin(elements, 1), {.budget = budget, .origin = origin});
    EXPECT_EQ(ticket.estimate().work_limit, ticket.work_limit());
    EXPECT_EQ(ticket.estimate().worst_case, 5 * elements);
    return std::pair(ticket.work_limit(), ticket.charge().ops);
  };
  EXPECT_THAT(terms(10, Origin::ai, {}), FieldsAre(1000, 50));
  EXPECT_THAT(terms(900, Origin::ai, {}), FieldsAre(1000, 1000));
  EXPECT_THAT(terms(900, Origin::ai, 2000), FieldsAre(1000, 1000));
  EXPECT_THAT(terms(900, Origin::ai, 70), FieldsAre(70, 70));
  EXPECT_THAT(terms(900, Origin::host, 2000), FieldsAre(2000, 2000));
  EXPECT_THAT(terms(900, Origin::host, {}), FieldsAre(std::nullopt, 4500));

  const Error error = failure_of([&] { runtime.run(spinner, spin(201, 1), {.origin = Origin::ai}); });
  EXPECT_EQ(error.status(), Status::over_budget);
  EXPECT_EQ(figure(error, "limit"), 1000);
  EXPECT_EQ(runtime.run(spinner, spin(200, 1), {.origin = Origin::ai}).work, 1000);
}

TEST_F(Admission, NeverRefusesTheHostForSizeAndNeverQueuesWhatCannotFit) {
  limit({.max_in_flight = 1600, .max_untrusted_in_flight = 800});
  EXPECT_EQ(runtime.admit(spinner, spin(1000, 1)).charge().ops, 100);
  EXPECT_EQ(runtime.run(spinner, spin(1000, 1)).work, 5000);
  EXPECT_EQ(runtime.run(spinner, spin(1000, 1), {.budget = 5000, .when_busy = WhenBusy::refuse}).work, 5000);
  EXPECT_EQ(status_of([&] { runtime.run(spinner, spin(161, 1), {.origin = Origin::ai}); }), "device_busy");
  limit({});
  EXPECT_EQ(runtime.admit(spinner, spin(1000, 1'000'000)).charge().ops, 1 << 28);
}

TEST_F(Admission, CountsResultsCopiesCollectorsAndLocals) {
  constexpr std::string_view copy = "let a = input(f32)\nlet o = output(f32)\nfn element(i) { o[i] = a[i] }";
  std::vector<float> a(100), o(100);
  const std::vector<double> wide(100);
  EXPECT_EQ(bytes(copy, Arguments().input("a", a).output("o", o)), 0);
  EXPECT_EQ(bytes(copy, Arguments().input("a", a)), 400);
  EXPECT_EQ(bytes(copy, Arguments().input("a", wide).output("o", o)), 400);
  EXPECT_EQ(bytes(copy, Arguments().input("a", o).output("o", o)), 400);
  EXPECT_EQ(bytes(copy, Arguments().input("a", a).output("o", o), {.all_or_nothing = true}), 400);

  // A slot is 104 bytes of exact sum and 4 of result.
  const Kernel sums = runtime.compile("let t = scatter(f32, sum, 10000000)\nfn element(i) { t[i].add(1.0) }");
  EXPECT_EQ(figure(refusal(sums, {.shape = Shape{1}}), "asked"), 1'080'000'000);

  limit({.untrusted_job_memory = 1 << 20});
  const Kernel locals = runtime.compile(
      "let o = output(i32)\nfn element(i) { let t = [0; 8192]\n t[i] = 1\n o[i] = t[i / 2] }");
  EXPECT_EQ(refusal(locals, {.shape = Shape{1000}}).status(), Status::over_memory);
}

TEST_F(Admission, FitsAnEmitIntoTheJobsMemory) {
  const Kernel emitter =
      runtime.compile("let n = param(i32)\nlet e = emit(i32)\nfn element(i) { if i < n { e.add(i) } }");
  limit({.untrusted_job_memory = 8000});
  EXPECT_EQ(runtime.admit(emitter, spin(10, 0), {.origin = Origin::ai}).charge().bytes, 80);
  EXPECT_EQ(runtime.run(emitter, spin(100'000, 1000), {.origin = Origin::ai})["e"].size(), 1000);
  const Error error = failure_of([&] { runtime.run(emitter, spin(100'000, 1001), {.origin = Origin::ai}); });
  EXPECT_EQ(error.status(), Status::over_output);
  EXPECT_EQ(figure(error, "limit"), 4000);
}

TEST_F(Admission, GivesTheCostByLineAndTheDearestLoop) {
  const Kernel kernel = runtime.compile(R"(use tools
let o = output(f32, 3)
fn element(i) {
  let x = float(i)
  for k in 0..10 { x += 1.0 }
  if x > 2.0 {
    for k in 0..100 {
      x = tools.wave(x)
    }
  } else {
    x = sqrt(x)
  }
  while x > 1.0 limit 5 { x *= 0.5 }
  o[i, 0] = tools.wave(x)
})",
                                        "main", {.modules = {{"tools", "\nfn wave(x) { sin(x) }"}}});
  const Estimate estimate = runtime.check(kernel, {.shape = Shape{2}});
  EXPECT_THAT(estimate.lines,
              ElementsAre(FieldsAre("main", 2, 3), FieldsAre("main", 3, 1), FieldsAre("main", 4, 1),
                          FieldsAre("main", 5, 21), FieldsAre("main", 6, 2), FieldsAre("main", 7, 101),
                          FieldsAre("main", 8, 100), FieldsAre("main", 13, 1 + 6 + 5 + 5),
                          FieldsAre("main", 14, 2), FieldsAre("tools", 2, 101 * 16)));
  std::uint64_t total = 0;
  for (const Estimate::LineCost& line : estimate.lines) total += line.ops;
  EXPECT_EQ(total, estimate.element_worst_case);
  EXPECT_THAT(estimate.results.at("o"), ElementsAre(2, 3));

  limit({.element_work = 100});
  EXPECT_EQ(figure(refusal(kernel, {.shape = Shape{2}}), "line"), 7);
}

TEST_F(Admission, JudgesWhatItCanWhenArgumentsAreLeftOut) {
  const RunOptions options{.origin = Origin::ai};
  EXPECT_FALSE(runtime.check(spinner, {}, options).refusal);
  const Estimate estimate = runtime.check(spinner, {.params = {{"n", std::int64_t{3'000'000}}}}, options);
  EXPECT_EQ(estimate.refusal.value().status(), Status::element_too_heavy);
  EXPECT_FALSE(estimate.bytes);
}

TEST_F(Admission, TakesAWrongCallAsBadInput) {
  EXPECT_EQ(refusal(spinner, spin(1, 3'000'000), {.device = "tpu", .origin = Origin::ai}).status(),
            Status::bad_input);
  EXPECT_EQ(refusal(spinner, spin(1, 1), {.origin = Origin{9}}).status(), Status::bad_input);
  EXPECT_EQ(refusal(spinner, spin(1, 1), {.priority = Priority{4}}).status(), Status::bad_input);
  EXPECT_EQ(refusal(spinner, spin(1, 1), {.when_busy = WhenBusy{2}}).status(), Status::bad_input);
  EXPECT_EQ(status_of([] { Array(DataType{12}, {1}); }), "bad_input");
  EXPECT_EQ(refusal(spinner, {}).status(), Status::bad_input);
  EXPECT_EQ(status_of([&] { Runtime().run(runtime.admit(spinner, spin(1, 1))); }), "bad_input");
}

}  // namespace
}  // namespace bridle
