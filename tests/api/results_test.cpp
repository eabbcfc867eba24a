// Where results go, and how much may be emitted.
#include "api/helpers.hpp"

#include <cmath>

namespace bridle {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Results : public testing::TestWithParam<const char*> {
 protected:
  static Report run(std::string_view source, const Arguments& arguments, RunOptions options = {}) {
    static Runtime runtime;  // Opening a GPU is slow.
    options.device = GetParam();
    return runtime.run(runtime.compile(source), arguments, options);
  }
};

INSTANTIATE_TEST_SUITE_P(, Results, testing::Values("interp", "cpu", "gpu"),
                         [](const auto& each) { return each.param; });

TEST_P(Results, AnInputIsReadAsItWasBeforeTheRun) {
  std::vector<int> a{1, 2, 3, 4};
  const Arguments in_place = Arguments().input("a", a).output("o", a);
  run("let a = input(i32)\nlet o = output(i32)\nfn element(i) { o[i] = a[3 - i] }", in_place);
  EXPECT_THAT(a, ElementsAre(4, 3, 2, 1));
  run("let a = input(i32)\nlet o = inout(i32)\nfn element(i) { o[i] += 10 * a[3 - i] }", in_place);
  EXPECT_THAT(a, ElementsAre(14, 23, 32, 41));
  run("let a = input(i32)\nlet o = scatter(i32, max, 4)\nfn element(i) { o[i / 2].add(a[i]) }", in_place);
  EXPECT_THAT(a, ElementsAre(23, 41, INT32_MIN, INT32_MIN));
}

TEST_P(Results, RowsStartAsZerosOrAsTheCallers) {
  std::vector<int> o(6, 7);
  const Arguments arguments{.outputs = {{"o", {o.data(), DataType::i32, {2, 3}}}}};
  run("let o = inout(i32, 3)\nfn element(i) { o[i, i] += 1 }", arguments);
  EXPECT_THAT(o, ElementsAre(8, 7, 7, 7, 8, 7));
  run("let o = output(i32, 3)\nfn element(i) { o[i, i] += 1 }", arguments);
  EXPECT_THAT(o, ElementsAre(1, 0, 0, 0, 1, 0));
}

constexpr std::string_view collecting = R"(
  let a = input(u8)
  let total = reduce(u8, sum)
  let least = reduce(u8, min)
  let where = reduce(f32, argmax)
  let product = reduce(f64, prod)
  let counts = scatter(i32, sum, 2)
  let sums = scatter(f32, sum, 2)
  let peaks = scatter(f16, max, 2)
  let lowest = scan(u8, min)
  let running = scan(f32, sum)
  let kept = emit(vec2)
  fn element(i) {
    let v = a[i]
    total.add(v); least.add(v); where.add(v); product.add(v)
    counts[v % 2].add(1); sums[v % 2].add(v); peaks[0].add(v)
    lowest.add(v); running.add(v); kept.add(vec2(v))
  })";

TEST_P(Results, CollectorsFillTheCallersArrays) {
  const std::vector<std::uint8_t> a{5, 8, 3};
  std::uint64_t total = 99;
  std::vector<std::int64_t> counts(2, -1);
  std::vector<float> sums(4, -1);
  std::vector<std::uint8_t> lowest(3, 99);
  std::vector<float> running(3, -1);
  Arguments arguments =
      Arguments().input("a", a).output("counts", counts).output("lowest", lowest).output("running", running);
  arguments.outputs["total"] = {&total, DataType::u64};
  arguments.outputs["sums"] = {sums.data(), DataType::f32, {2}, {2 * sizeof(float)}};
  const Report report = run(collecting, arguments);
  EXPECT_EQ(total, 16);
  EXPECT_THAT(counts, ElementsAre(1, 2));
  EXPECT_THAT(sums, ElementsAre(8, -1, 8, -1));
  EXPECT_THAT(lowest, ElementsAre(5, 5, 3));
  EXPECT_THAT(running, ElementsAre(5, 13, 16));
  EXPECT_EQ(report.results.size(), 5);
  EXPECT_THAT(refusal_of(collecting, arguments.output("kept", sums)),
              HasSubstr("the emit `kept` cannot be given"));
}

TEST_P(Results, AnEmptyDomainGivesEachCollectorsEmptyResult) {
  const std::vector<std::uint8_t> none;
  const Report report = run(collecting, Arguments().input("a", none));
  EXPECT_THAT(values_of<std::uint64_t>(report["total"]), ElementsAre(0));
  EXPECT_THAT(values_of<std::uint8_t>(report["least"]), ElementsAre(255));
  EXPECT_THAT(values_of<std::int64_t>(report["where"]), ElementsAre(-1));
  EXPECT_THAT(values_of<double>(report["product"]), ElementsAre(1));
  EXPECT_THAT(values_of<float>(report["sums"]), ElementsAre(0, 0));
  EXPECT_THAT(values_of<float>(Array::converted(report["peaks"].view(), DataType::f32)), Each(-INFINITY));
  EXPECT_EQ(report["running"].shape(), Shape{0});
  EXPECT_EQ(report["kept"].shape(), (Shape{0, 2}));
  EXPECT_EQ(report.work, 3 * 2);
}

TEST_P(Results, EmitsShareOneLimitThatRanksBetweenTheBudgetAndAFault) {
  constexpr std::string_view source = R"(
    let faulty = param(bool, false)
    let wide = emit(i64)
    let narrow = emit(u8)
    fn element(i) {
      wide.add(i)
      if i % 2 == 0 { narrow.add([1, 2][if faulty { 2 } else { 0 }]) }
    })";
  constexpr std::uint64_t count = 200'000;
  constexpr std::uint64_t bytes = 8 * count + count / 2;
  Arguments arguments{.shape = Shape{count}};
  const Report report = run(source, arguments, {.emit_limit = bytes});
  EXPECT_EQ(report["wide"].values<std::int64_t>().back(), count - 1);
  EXPECT_EQ(report.batches.at(0).bytes / 1000, bytes / 1000);

  const auto verdict = [&](std::uint64_t emit_limit, std::optional<std::uint64_t> budget = {}) {
    return failure_of([&] { run(source, arguments, {.budget = budget, .emit_limit = emit_limit}); });
  };
  EXPECT_EQ(verdict(bytes - 1).status(), Status::over_output);
  EXPECT_EQ(verdict(bytes - 1).facts().at("limit"), Error::Fact(bytes - 1));
  arguments.param("faulty", true);
  EXPECT_EQ(verdict(bytes).status(), Status::out_of_bounds);
  EXPECT_EQ(verdict(0, report.work).status(), Status::over_output);
  EXPECT_EQ(verdict(0, report.work - 1).status(), Status::over_budget);
}

}  // namespace
}  // namespace bridle
