// What a kernel declares, and how a caller's params, shapes and modules meet it.
#include "api/helpers.hpp"

#include <cmath>
#include <numeric>

namespace bridle {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = Declaration::Kind;

TEST(Declarations, GiveEachFieldItsTypeAndAxes) {
  const Kernel kernel = Runtime().compile(R"(
    struct Pose { turn: mat3, id: u16 }
    struct Body { pos: vec3, pose: Pose }
    let image = input([u8; 3])
    let gain = param(vec2)
    let bodies = inout(Body)
    let o = output(f16, 5)
    let total = reduce(u32, sum)
    let best = reduce(vec3, argmax)
    let peaks = scatter(u8, max, 4, 4)
    let running = scan(f16, sum)
    let kept = emit(bool)
    fn element(i) {})");
  const auto plain = [](const char* name, Kind kind, DataType type, const Shape& shape = {}) {
    return FieldsAre(name, kind, ElementsAre(FieldsAre(name, type, shape)));
  };
  using enum DataType;
  EXPECT_THAT(kernel.declarations(),
              ElementsAre(plain("image", Kind::input, u8, {3}), plain("gain", Kind::param, f32, {2}),
                          FieldsAre("bodies", Kind::inout,
                                    ElementsAre(FieldsAre("bodies.pos", f32, Shape{3}),
                                                FieldsAre("bodies.pose.turn", f32, Shape{3, 3}),
                                                FieldsAre("bodies.pose.id", u16, Shape{}))),
                          plain("o", Kind::output, f16), plain("total", Kind::reduce, u64),
                          plain("best", Kind::reduce, i64, {3}), plain("peaks", Kind::scatter, u8),
                          plain("running", Kind::scan, f32), plain("kept", Kind::emit, boolean)));
}

TEST(Params, MayBeVectorsRecordsAndTables) {
  Runtime runtime;
  const Kernel kernel = runtime.compile(R"(
    struct Line { slope: i64, lift: u8 }
    let v = param(vec3, vec3(1.0))
    let line = param(Line)
    let table = param([i16; 100])
    let o = output(f64)
    fn element(i) { o[i] = f64(line.slope * i + line.lift + table[99 - i]) + v[i] })");
  const Array table(DataType::i32, {100});
  std::iota(table.values<int>().begin(), table.values<int>().end(), -100);
  Arguments arguments{.shape = Shape{3}};
  arguments.param("line.slope", 1000).param("line.lift", 200).param("table", table);
  for (const char* device : {"interp", "cpu", "gpu"}) {
    arguments.params.erase("v");
    EXPECT_THAT(values_of<double>(runtime.run(kernel, arguments, {device})["o"]),
                ElementsAre(200, 1199, 2198));
    arguments.param("v", {0.5, 0.25, -1});
    EXPECT_THAT(values_of<double>(runtime.run(kernel, arguments, {device})["o"]),
                ElementsAre(199.5, 1198.25, 2196));
  }
}

TEST(Params, MustHaveTheirShapeAndLieInTheirRange) {
  constexpr std::string_view source = R"(
    let gain = param(f32, 1.0, min: -0.1, max: 2.0)
    let steps = param(i64, 0, min: -3)
    let level = param(u8, 0)
    let v = param(vec2, vec2(0.0))
    fn element(i) {})";
  const auto with = [](const std::string& name, const ParamValue& value) {
    return Arguments{.params = {{name, value}}, .shape = Shape{1}};
  };
  Runtime runtime;
  const Kernel kernel = runtime.compile(source);
  for (const Arguments& allowed :
       {with("gain", -0.1), with("gain", 2), with("steps", -3), with("level", 255)})
    EXPECT_EQ(runtime.run(kernel, allowed).elements, 1);
  EXPECT_THAT(refusal_of(source, with("gain", 2.5)), HasSubstr("`gain` is 2.5, and the most allowed is 2"));
  EXPECT_THAT(refusal_of(source, with("gain", NAN)), HasSubstr("`gain` is nan"));
  EXPECT_THAT(refusal_of(source, with("steps", -4)), HasSubstr("is -4, and the least allowed is -3"));
  EXPECT_THAT(refusal_of(source, with("level", 256)), HasSubstr("u8 cannot hold"));
  EXPECT_THAT(refusal_of(source, with("v", 1.0)),
              HasSubstr("takes values of the shape 2, but is given a single value"));
  EXPECT_THAT(refusal_of(source, with("level", 0).param("gain", {1, 2})), HasSubstr("takes a single value"));
}

constexpr std::string_view sized = R"(
  let a = input(i32)
  let n = param(i64)
  domain(len(a) / 2)
  let o = output(vec2, n)
  let h = scatter(vec3, max, extent(0), 5)
  fn element(i) {})";

TEST(Sizes, AreCheckedBeforeAnythingRuns) {
  const std::vector<int> a(8);
  const auto with = [&](std::int64_t n) { return Arguments().input("a", a).param("n", n); };
  EXPECT_THAT(refusal_of(sized, with(-2)), HasSubstr("kernel:5:24: bad_input: this size is negative, -2"));
  EXPECT_THAT(refusal_of(sized, with(1LL << 32)), HasSubstr("this size is 4294967296"));
  EXPECT_THAT(refusal_of(sized, with(1 << 29)), HasSubstr("`o` has the shape 4x536870912"));
  std::vector<float> o(24);
  Arguments bound = with(3);
  bound.outputs["o"] = {o.data(), DataType::f32, {3, 4, 2}};
  EXPECT_THAT(refusal_of(sized, bound), HasSubstr("the shape 3x4x2, but needs 4x3x2"));
}

TEST(Sizes, CountAsWorkBeforeTheyTakeMemory) {
  Runtime runtime;
  const Kernel kernel = runtime.compile(sized);
  const std::vector<int> a(8);
  const Report report = runtime.run(kernel, Arguments().input("a", a).param("n", 3));
  EXPECT_EQ(report["o"].shape(), (Shape{4, 3, 2}));
  EXPECT_EQ(report["h"].shape(), (Shape{4, 5, 3}));
  EXPECT_EQ(report.work, 4 * (1 + 3 * 2) + 4 * 5 * 3);

  const Kernel huge = runtime.compile("let h = scatter(f64, sum, 1000000000000000)\nfn element(i: i64) {}");
  EXPECT_EQ(failure_of([&] { runtime.run(huge, {.shape = Shape{1}}, {.budget = 1000}); }).status(),
            Status::over_budget);
  EXPECT_EQ(failure_of([&] { runtime.run(huge, {.shape = Shape{1}}); }).status(), Status::over_memory);
}

TEST(Check, GivesWhatFollowsFromWhatIsGiven) {
  Runtime runtime;
  const Kernel kernel = runtime.compile(sized);
  const std::vector<int> a(8);
  const Estimate bare = runtime.check(kernel);
  EXPECT_THAT(bare.missing, ElementsAre("a", "n"));
  EXPECT_FALSE(bare.shape || bare.element_worst_case || bare.worst_case);

  const Estimate shaped = runtime.check(kernel, Arguments().input("a", a));
  EXPECT_EQ(shaped.shape, Shape{4});
  EXPECT_FALSE(shaped.element_worst_case || shaped.worst_case);

  const Estimate rows = runtime.check(kernel, Arguments().param("n", 3));
  EXPECT_EQ(rows.element_worst_case, 1 + 3 * 2);
  EXPECT_FALSE(rows.worst_case);

  const Estimate whole = runtime.check(kernel, Arguments().input("a", a).param("n", 3));
  EXPECT_THAT(whole.missing, IsEmpty());
  EXPECT_EQ(whole.worst_case, 4 * (1 + 3 * 2) + 4 * 5 * 3);
}

TEST(Check, TakesAHugeDomainOnlyWithAWideIndex) {
  const Arguments arguments{.shape = Shape{10'000'000'000}};
  EXPECT_THAT(refusal_of("fn element(i) {}", arguments), HasSubstr("fix: give the entry 64-bit indices"));
  Runtime runtime;
  const Kernel wide = runtime.compile("fn element(i: i64) {}");
  EXPECT_EQ(runtime.check(wide, arguments).worst_case, 10'000'000'000);
  EXPECT_EQ(failure_of([&] { runtime.check(wide, {.shape = Shape{1LL << 32, 1LL << 31}}); }).status(),
            Status::bad_input);
}

TEST(Modules, ComeFromTheHostAndAreNamedInFaults) {
  const CompileOptions options{{{"game.tables", "const T = [3, 5]\nfn pick(k) { T[k] }"}}};
  constexpr std::string_view source =
      "use game.tables\nlet o = output(i32)\nfn element(i) { o[i] = tables.pick(i) }";
  Runtime runtime;
  const Kernel kernel = runtime.compile(source, "kernel", options);
  EXPECT_THAT(values_of<int>(runtime.run(kernel, {.shape = Shape{2}})["o"]), ElementsAre(3, 5));
  EXPECT_THAT(describe(failure_of([&] { runtime.run(kernel, {.shape = Shape{3}}); })),
              testing::StartsWith("game.tables:2:14: out_of_bounds: element 2 reads `T` at index 2"));
  EXPECT_EQ(failure_of([&] { runtime.compile(source); }).status(), Status::compile_error);
}

}  // namespace
}  // namespace bridle
