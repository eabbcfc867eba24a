// Kernels, their arguments and their reports, from C.
#include "capi/helpers.hpp"

#include <cstddef>
#include <limits>

namespace capi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Running = Fixture;

TEST_F(Running, ReportsWorkAndUnboundResults) {
  const Kernel kernel = roots();
  int32_t gain = 2;
  set(bridle_set_param, "gain", &gain, BRIDLE_I32);
  gain = 100;  // It was copied.
  ASSERT_OK(run(kernel, {.device = "interp"}));
  EXPECT_THAT(result<float>("o"), ElementsAre(2, 4, 6));
  EXPECT_EQ(text("status"), "ok");
  EXPECT_EQ(number("work"), 27);
  EXPECT_EQ(number("elements"), 3);
  EXPECT_EQ(text("device"), "interp");
  EXPECT_EQ(bridle_report_kind(part("seconds"), "run"), BRIDLE_KIND_F64);
  EXPECT_STREQ(bridle_report_text(bridle_report_get(part("plan"), "device"), "choice"), "interp");
}

TEST_F(Running, RunsAPipelineByAForcedPlan) {
  const Kernel first = roots();
  const Kernel second =
      compile("let o = input(f32); let p = output(f32); fn element(i) { p[i] = o[i] * 4.0 }");
  const bridle_kernel* const stages[] = {first, second};
  const bridle_pair feed{"p", "a"};
  const char* const keep = "o";
  const bridle_pipeline_options wiring{sizeof wiring, 2, &feed, 1, &keep, 1};
  Kernel pipeline;
  ASSERT_OK(bridle_pipeline(stages, 2, &wiring, pipeline.out(), report.out()));
  ASSERT_OK(bridle_set_rows(arguments, 0, 1, report.out()));
  const bridle_pair isolated{"fusion", "isolated"};
  const uint64_t traced = 0;
  ASSERT_OK(
      run(pipeline,
          {.device = "cpu", .flags = BRIDLE_VERIFY, .force = &isolated, .force_count = 1, .trace = &traced}));
  EXPECT_THAT(result<float>("o"), ElementsAre(2));
  EXPECT_THAT(result<float>("p"), ElementsAre(8));
  EXPECT_EQ(bridle_report_u64(bridle_report_get(part("plan"), "fusion"), "kernels", 0), 2U);
  EXPECT_EQ(bridle_report_u64(bridle_report_get(part("plan"), "accuracy"), "checked_elements", 0), 12U);
  EXPECT_GT(bridle_report_count(part("trace"), "steps"), 0U);
  EXPECT_EQ(bridle_pipeline(nullptr, 2, nullptr, pipeline.out(), report.out()), BRIDLE_BAD_INPUT);
}

TEST_F(Running, NeedsNoReportOrOptions) {
  const Kernel kernel = roots();
  float o[3] = {};
  set(bridle_set_output, "o", o, BRIDLE_F32, {3});
  ASSERT_OK(bridle_run(runtime, kernel, arguments, nullptr, nullptr));
  EXPECT_THAT(o, ElementsAre(1, 2, 3));
  EXPECT_EQ(bridle_run(runtime, kernel, nullptr, nullptr, nullptr), BRIDLE_BAD_INPUT);
}

TEST_F(Running, HonoursStridesAndByteOrder) {
  const unsigned char big_endian[] = {1, 0, 0, 4, 0, 9};
  const int64_t shape[] = {3};
  const int64_t backwards[] = {-2};
  const bridle_view view{big_endian + 4, BRIDLE_U16, 1, shape, backwards, BRIDLE_BYTE_SWAPPED};
  ASSERT_OK(bridle_set_input(arguments, "a", &view, report.out()));
  ASSERT_OK(run(compile(roots_source)));
  EXPECT_THAT(result<float>("o"), ElementsAre(3, 2, 16));
}

TEST_F(Running, UpdatesTheCallersStructs) {
  struct Particle {
    float pos[3];
    uint32_t colour;
    float age;
  } particles[] = {{{1, 2, 3}, 7, 0.5F}, {{4, 5, 6}, 8, 1.5F}};
  const float wind[] = {10, 20, 30};
  set(bridle_set_output, "p.pos", particles[0].pos, BRIDLE_F32, {2, 3}, {sizeof(Particle), sizeof(float)});
  set(bridle_set_output, "p.age", &particles[0].age, BRIDLE_F32, {2}, {sizeof(Particle)});
  set(bridle_set_param, "wind", wind, BRIDLE_F32, {3});
  const Kernel kernel = compile(R"(struct P { pos: vec3, age: f32 }
    let p = inout(P); let wind = param(vec3)
    fn element(i) { p[i].pos += wind; p[i].age += 1.0 })");
  ASSERT_OK(run(kernel));
  EXPECT_THAT(particles[1].pos, ElementsAre(14, 25, 36));
  EXPECT_EQ(particles[1].age, 2.5F);
  EXPECT_EQ(particles[1].colour, 8U);

  ASSERT_OK(bridle_kernel_describe(kernel, report.out()));
  const bridle_report* record = bridle_report_at(report, "declarations", 0);
  EXPECT_STREQ(bridle_report_text(record, "kind"), "inout");
  EXPECT_EQ(bridle_report_count(record, "fields"), 2U);
  const bridle_report* field = bridle_report_at(record, "fields", 0);
  EXPECT_STREQ(bridle_report_text(field, "name"), "p.pos");
  EXPECT_STREQ(bridle_report_text(field, "type"), "f32");
  EXPECT_EQ(bridle_report_i64(field, "type", 0), BRIDLE_F32);
  EXPECT_EQ(bridle_report_i64(bridle_report_at(field, "shape", 0), nullptr, 0), 3);
}

TEST_F(Running, TakesAShapeAndGivesCollectors) {
  const int64_t shape[] = {2, 3};
  ASSERT_OK(bridle_set_shape(arguments, 2, shape, report.out()));
  const Kernel kernel = compile(R"(let total = reduce(i32, sum); let found = emit(i32)
    fn element(y, x) { total.add(10 * y + x); if x == 2 { found.add(y) } })");
  ASSERT_OK(run(kernel));
  EXPECT_THAT(result<int64_t>("total"), ElementsAre(36));
  EXPECT_THAT(result<int32_t>("found"), ElementsAre(0, 1));
  const uint64_t one_value = 4;
  EXPECT_EQ(run(kernel, {.emit_limit = &one_value}), BRIDLE_OVER_OUTPUT);
}

TEST_F(Running, BringsInModules) {
  const char* source = "use mine\nlet o = output(i32)\ndomain(2)\nfn element(i) { o[i] = mine.twice(i + 1) }";
  const bridle_module twice{"mine", "fn twice(x: i32) -> i32 { return 2 * x }"};
  const bridle_module modules[] = {twice, twice};
  bridle_compile_options options{.size = sizeof options, .modules = modules, .module_count = 1};
  Kernel kernel;
  ASSERT_OK(bridle_compile(runtime, source, &options, kernel.out(), report.out()));
  ASSERT_OK(run(kernel));
  EXPECT_THAT(result<int32_t>("o"), ElementsAre(2, 4));

  options.module_count = 2;
  EXPECT_EQ(bridle_compile(runtime, source, &options, kernel.out(), report.out()), BRIDLE_BAD_INPUT);
  EXPECT_EQ(text("message"), "two modules are named `mine`");
}

TEST_F(Running, GivesACompileErrorWithItsPlace) {
  const bridle_compile_options options{.size = sizeof options, .name = "mine.bridle"};
  Kernel kernel;
  EXPECT_EQ(bridle_compile(runtime, "let o = output(f32)\nfn element(i) { o[i] = nothing }", &options,
                           kernel.out(), report.out()),
            BRIDLE_COMPILE_ERROR);
  EXPECT_EQ(text("status"), "compile_error");
  EXPECT_EQ(number("status"), BRIDLE_COMPILE_ERROR);
  EXPECT_EQ(number("line"), 2);
  EXPECT_EQ(number("column"), 24);
  EXPECT_THAT(text("description"), AllOf(HasSubstr("mine.bridle:2:24"), HasSubstr("^^^")));
}

TEST_F(Running, TakesABudgetOfZeroAtItsWord) {
  const Kernel kernel = roots();
  for (const uint64_t budget : {0, 26}) {
    EXPECT_EQ(run(kernel, {.budget = &budget}), BRIDLE_OVER_BUDGET);
    EXPECT_EQ(number("limit"), budget);
  }
  const uint64_t enough = 27;
  ASSERT_OK(run(kernel, {.budget = &enough}));
}

TEST_F(Running, LeavesTheArraysOfAFailedRunIfAsked) {
  const Kernel kernel = compile("let a = input(f32); let o = output(f32); fn element(i) { o[i] = a[i + 1] }");
  float o[] = {7, 7, 7};
  set(bridle_set_input, "a", squares, BRIDLE_F32, {3});
  set(bridle_set_output, "o", o, BRIDLE_F32, {3});
  EXPECT_EQ(run(kernel, {.flags = BRIDLE_ALL_OR_NOTHING}), BRIDLE_OUT_OF_BOUNDS);
  EXPECT_EQ(number("element"), 2);
  EXPECT_EQ(number("index"), 3);
  EXPECT_EQ(text("buffer"), "a");
  EXPECT_THAT(o, ElementsAre(7, 7, 7));
}

TEST_F(Running, ChecksWithWhatItIsGiven) {
  const Kernel kernel = roots();
  ASSERT_OK(bridle_check(runtime, kernel, nullptr, nullptr, report.out()));
  EXPECT_EQ(number("element_worst_case"), 9);
  EXPECT_EQ(bridle_report_kind(report, "worst_case"), BRIDLE_KIND_ABSENT);
  EXPECT_STREQ(bridle_report_text(bridle_report_at(report, "missing", 0), nullptr), "a");

  ASSERT_OK(bridle_ledger_set_limit(ledger, "element_work", 8, report.out()));
  const bridle_run_options options{.size = sizeof options, .origin = BRIDLE_ORIGIN_AI};
  ASSERT_OK(bridle_check(runtime, kernel, arguments, &options, report.out()));
  EXPECT_EQ(number("worst_case"), 27);
  EXPECT_EQ(bridle_report_i64(bridle_report_at(part("results"), "o", 0), nullptr, 0), 3);
  EXPECT_EQ(bridle_report_i64(part("refusal"), "status", 0), BRIDLE_ELEMENT_TOO_HEAVY);
  int64_t ops = 0;
  for (size_t k = 0; k < bridle_report_count(report, "lines"); ++k)
    ops += bridle_report_i64(bridle_report_at(report, "lines", k), "ops", 0);
  EXPECT_EQ(ops, 9);
}

TEST_F(Running, ExplainsEmitsAndListsDevices) {
  const Kernel kernel = roots();
  ASSERT_OK(bridle_explain(runtime, kernel, arguments, nullptr, report.out()));
  EXPECT_STRNE(bridle_report_text(bridle_report_get(part("plan"), "device"), "reason"), "");
  ASSERT_OK(bridle_emit(runtime, kernel, "ir", nullptr, nullptr, report.out()));
  EXPECT_THAT(text("text"), HasSubstr("sqrt"));
  ASSERT_OK(bridle_devices(runtime, report.out()));
  EXPECT_STREQ(bridle_report_text(bridle_report_at(report, "devices", 0), "device"), "interp");
}

TEST_F(Running, ConvertsOnlyWhatKeepsItsValue) {
  const double numbers[] = {1, 255, 256};
  int64_t length = 2;
  const bridle_view view{numbers, BRIDLE_F64, 1, &length};
  ASSERT_OK(bridle_convert(&view, BRIDLE_U8, report.out()));
  EXPECT_THAT(values<uint8_t>(bridle_report_view(report, "result")), ElementsAre(1, 255));
  length = 3;
  EXPECT_EQ(bridle_convert(&view, BRIDLE_U8, report.out()), BRIDLE_BAD_INPUT);
  EXPECT_THAT(text("message"), HasSubstr("256"));
}

TEST_F(Running, ReadsAReportWithoutFailing) {
  const uint64_t most = std::numeric_limits<uint64_t>::max();
  const bridle_run_options options{.size = sizeof options, .budget = &most};
  const Kernel kernel = roots();
  ASSERT_OK(bridle_check(runtime, kernel, arguments, &options, report.out()));
  EXPECT_EQ(bridle_report_u64(report, "work_limit", 0), most);
  EXPECT_EQ(bridle_report_i64(report, "work_limit", -5), -5);
  EXPECT_EQ(bridle_report_f64(report, "elements", 0), 3);
  EXPECT_EQ(bridle_report_u64(report, "lines", 5), 5U);
  EXPECT_STREQ(bridle_report_key(bridle_report_at(report, "results", 0)), "o");
  EXPECT_EQ(bridle_report_at(report, "results", 1), nullptr);
  EXPECT_EQ(bridle_report_get(part("lines"), ""), nullptr);
  EXPECT_EQ(bridle_report_view(report, "elements"), nullptr);
  EXPECT_STREQ(bridle_report_text(part("nothing"), "deeper"), "");
  EXPECT_EQ(bridle_report_count(nullptr, nullptr), 0U);
}

TEST_F(Running, KeepsResultsAndKernelsPastTheirRuntime) {
  const Kernel kernel = roots();
  ASSERT_OK(run(kernel));
  runtime.reset();
  EXPECT_THAT(result<float>("o"), ElementsAre(1, 2, 3));
  ASSERT_OK(bridle_runtime_new(nullptr, runtime.out(), report.out()));
  ASSERT_OK(run(kernel));
}

TEST_F(Running, BindsAFormula) {
  Formula formula;
  EXPECT_EQ(bridle_formula_new("a +", formula.out(), report.out()), BRIDLE_COMPILE_ERROR);
  ASSERT_OK(bridle_formula_new("sum(a * k, axis=1)", formula.out(), report.out()));
  ASSERT_OK(bridle_formula_describe(formula, report.out()));
  EXPECT_STREQ(bridle_report_text(bridle_report_at(report, "names", 1), nullptr), "k");

  const double a[] = {1, 2, 3, 4, 5, 6};
  const double k = 0.5;
  set(bridle_set_input, "a", a, BRIDLE_F64, {2, 3});
  Kernel kernel;
  Arguments bound;
  EXPECT_EQ(bridle_formula_bind(formula, runtime, arguments, kernel.out(), bound.out(), report.out()),
            BRIDLE_BAD_INPUT);
  set(bridle_set_param, "k", &k, BRIDLE_F64);
  ASSERT_OK(bridle_formula_bind(formula, runtime, arguments, kernel.out(), bound.out(), report.out()));
  EXPECT_EQ(number("type"), BRIDLE_F64);
  formula.reset();
  arguments.reset();
  ASSERT_OK(bridle_run(runtime, kernel, bound, nullptr, report.out()));
  EXPECT_THAT(result<double>("result"), ElementsAre(3, 7.5));
}

}  // namespace
}  // namespace capi
