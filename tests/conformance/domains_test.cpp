// Which elements a job has, and what they see of it.
#include "conformance/fixture.hpp"

namespace bridle::test {
namespace {

using Domains = Conformance;
BRIDLE_ON_EACH_DEVICE(Domains);

Values counting(const Shape& shape) {
  return tabulate(static_cast<int>(count_of(shape)), [](int i) { return i; }).shaped(shape);
}

const std::string adding = R"(
  let a = input(i32)
  let b = input(i32)
  let table = input(i32)
  let o = output(i32)
  fn element(i) { o[i] = a[i] + b[i] + table[0] })";

TEST_P(Domains, ComeFromTheCallerOrElseTheFirstInput) {
  const Kernel kernel = compile(adding);
  Job job{.inputs = {{"a", counting({2, 2})}, {"b", counting({2, 2})}, {"table", i32s({10})}}};
  EXPECT_EQ(result(kernel, job), i32s({10, 12, 14, 16}).shaped({2, 2}));
  job.inputs["b"] = counting({5});
  EXPECT_TRUE(failed_with(run(kernel, job), Status::bad_input));
  job.shape = Shape{3};
  EXPECT_EQ(result(kernel, job), i32s({10, 12, 14}));
  job.shape = Shape{5};
  EXPECT_TRUE(failed_with(run(kernel, job), Status::out_of_bounds, {{"element", 4}, {"buffer", "a"}}));
}

TEST_P(Domains, ABoundOutputComesBeforeTheFirstInput) {
  const Kernel kernel = compile("let a = input(i32)\nlet o = output(i32)\nfn element(i) { o[i] = a[i / 2] }");
  const std::vector<int> a = {4, 5, 6};
  std::vector<int> o(5);
  const Report report =
      shared_runtime().run(kernel, Arguments().input("a", a).output("o", o), options_for({}, device()));
  EXPECT_EQ(report.elements, 5U);
  EXPECT_EQ(o, (std::vector{4, 4, 5, 5, 6}));
}

TEST_P(Domains, MayBeEmpty) {
  const Values none = i32s({}).shaped({0, 5});
  const Outcome outcome =
      run(adding, {.inputs = {{"a", none}, {"b", none}, {"table", i32s({})}}, .budget = 0});
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_EQ(outcome.outputs.at("o"), none);
  EXPECT_EQ(outcome.work, 0U);
}

TEST_P(Domains, ThatMakeNoSenseAreBadInput) {
  const Kernel flat = compile("let o = output(i32)\nfn element(i) { o[i] = i }");
  const Kernel grid =
      compile("let a = input(i32)\nlet o = output(i32)\nfn element(y, x) { o[y, x] = a[x, y] }");
  const auto status = [&](const Shape& shape) {
    try {
      shared_runtime().run(flat, {.shape = shape}, options_for({}, device()));
      return Status::ok;
    } catch (const Error& error) {
      return error.status();
    }
  };
  EXPECT_EQ(status({-1}), Status::bad_input);
  EXPECT_EQ(status({std::int64_t{1} << 31}), Status::bad_input);
  EXPECT_EQ(status({std::int64_t{1} << 32, std::int64_t{1} << 32}), Status::bad_input);
  EXPECT_TRUE(failed_with(run(flat, {}), Status::bad_input));
  EXPECT_TRUE(
      failed_with(run(grid, {.inputs = {{"a", counting({2, 2})}}, .shape = Shape{4}}), Status::bad_input));
  EXPECT_TRUE(
      failed_with(run(grid, {.inputs = {{"a", counting({4})}}, .shape = Shape{2, 2}}), Status::bad_input));
  EXPECT_TRUE(failed_with(run(grid, {.shape = Shape{2, 2}}), Status::bad_input));
  EXPECT_TRUE(failed_with(run(flat, {.inputs = {{"b", i32s({1})}}, .shape = Shape{1}}), Status::bad_input));
  EXPECT_TRUE(failed_with(run(flat, {.params = {{"p", 1.0}}, .shape = Shape{1}}), Status::bad_input));
}

TEST_P(Domains, TwoAxesOfAnyShape) {
  const Kernel kernel = compile(R"(
    let same = input(i32)
    let wider = input(i32)
    let turned = input(i32)
    let place = output(i32)
    let own = output(i32)
    let inner = output(i32)
    let across = output(i32)
    fn element(y, x) {
      place[y, x] = y * 1000 + x
      own[y, x] = same[y, x] + same[y * extent(1) + x]
      inner[y, x] = wider[y, x] + wider[y + 1, x + 2]
      across[y, x] = turned[x, y]
    })");
  const std::pair<int, int> shapes[] = {{1, 1},  {1, 67}, {67, 1},    {5, 3}, {7, 16},
                                        {9, 17}, {3, 64}, {211, 301}, {4, 0}};
  for (const auto& [height, width] : shapes) {
    const int rows = height;
    const int columns = width;
    const Job job{.inputs = {{"same", counting({rows, columns})},
                             {"wider", counting({rows + 1, columns + 2})},
                             {"turned", counting({columns, rows})}}};
    const auto grid = [&](auto value) {
      return tabulate(rows * columns, [&](int i) { return value(i / columns, i % columns); })
          .shaped({rows, columns});
    };
    Job sized = job;
    sized.shape = Shape{rows, columns};
    Outcome outcome = run(kernel, sized);
    SCOPED_TRACE(summary(sized));
    ASSERT_TRUE(succeeded(outcome));
    EXPECT_EQ(outcome.outputs["place"], grid([](int y, int x) { return y * 1000 + x; }));
    EXPECT_EQ(outcome.outputs["own"], grid([&](int y, int x) { return 2 * (y * columns + x); }));
    EXPECT_EQ(outcome.outputs["inner"],
              grid([&](int y, int x) { return (2 * y + 1) * (columns + 2) + 2 * x + 2; }));
    EXPECT_EQ(outcome.outputs["across"], grid([&](int y, int x) { return x * rows + y; }));
    EXPECT_EQ(difference(outcome, run(kernel, job)), std::nullopt);
  }
}

TEST_P(Domains, TakeTheLeadingAxesOfAnImage) {
  const std::string source = R"(
    let image = input(i32)
    let o = output(i32)
    fn element(y, x) { for c in 0..dim(image, 2) { o[y, x] += image[y, x, c] } })";
  EXPECT_EQ(result(source, {.inputs = {{"image", counting({2, 2, 3})}}}),
            i32s({3, 12, 21, 30}).shaped({2, 2}));
}

TEST_P(Domains, AnOwnIndexPastANarrowerInputFaults) {
  const std::string source =
      "let a = input(i32)\nlet o = output(i32)\nfn element(y, x) { o[y, x] = a[y, x] }";
  EXPECT_TRUE(failed_with(run(source, {.inputs = {{"a", counting({6, 2})}}, .shape = Shape{4, 3}}),
                          Status::out_of_bounds, {{"element", 2}, {"axis", 1}, {"index", 2}}));
}

TEST_P(Domains, SizesAreVisible) {
  expect_rows({{"len(a)", i32s({24, 24})},
               {"dim(a, 0) * 100 + dim(a, 1) * 10 + dim(a, 2)", i32s({234, 234})},
               {"extent(0)", i32s({2, 2})},
               {"a[len(a) - 1 - i]", i32s({23, 22})}},
              {.inputs = {{"a", counting({2, 3, 4})}}});
}

TEST_P(Domains, ParamsChangeFromRunToRun) {
  const Kernel kernel = compile(R"(
    let gain = param(f32, 1.5)
    let negate = param(bool, false)
    let offset = param(u32)
    let o = output(f32)
    fn element(i) { o[i] = select(negate, -gain, gain) * f32(u32(i) + offset) })");
  const auto with = [](decltype(Job::params) params) {
    return Job{.params = std::move(params), .shape = Shape{2}};
  };
  EXPECT_EQ(result(kernel, with({{"offset", std::int64_t{2}}})), f32s({3, 4.5F}));
  EXPECT_EQ(result(kernel, with({{"offset", 1.0}, {"gain", std::int64_t{4}}, {"negate", true}})),
            f32s({-4, -8}));
  EXPECT_EQ(result(kernel, with({{"offset", std::int64_t{0}}})), f32s({0, 1.5F}));
  EXPECT_TRUE(failed_with(run(kernel, with({})), Status::bad_input));
  EXPECT_TRUE(failed_with(run(kernel, with({{"offset", std::int64_t{-1}}})), Status::bad_input));
  EXPECT_TRUE(failed_with(run(kernel, with({{"offset", 0.5}})), Status::bad_input));
}

}  // namespace
}  // namespace bridle::test
