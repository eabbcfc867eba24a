// Work counted by hand from the manual's price table, and the budgets and worst cases that rest on it.
#include "conformance/fixture.hpp"

#include <fmt/format.h>

namespace bridle::test {
namespace {

using enum Status;

/// An element, and the value of its one output.
constexpr std::uint64_t base = 1 + 1;

struct Priced {
  std::string statements;
  std::uint64_t work;  ///< In all of the job's elements together.
};

class Work : public Conformance {
 protected:
  /// One kernel holds all the rows, and a param picks one for each run.
  static void expect_prices(const std::string& top_level, const std::string& indices, Job job,
                            const std::vector<Priced>& rows) {
    std::string body;
    for (std::size_t k = 0; k < rows.size(); ++k)
      body += fmt::format("if row == {} {{ {} }}\n", k, rows[k].statements);
    const Kernel kernel = compile(fmt::format(
        "let row = param(i32)\nlet o = output(i32)\n{}\nfn element({}) {{\n{}}}", top_level, indices, body));
    const std::uint64_t picking = count_of(*job.shape) * (base + 2 * rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k) {
      job.params["row"] = static_cast<std::int64_t>(k);
      const Outcome outcome = run(kernel, job);
      ASSERT_TRUE(succeeded(outcome)) << rows[k].statements;
      EXPECT_EQ(outcome.work - picking, rows[k].work) << rows[k].statements;
    }
  }

  static std::uint64_t worst_case(const Kernel& kernel, const Shape& shape) {
    return shared_runtime().check(kernel, {.shape = shape}).worst_case.value();
  }
};

BRIDLE_ON_EACH_DEVICE(Work);

TEST_P(Work, OfAWholeKernel) {
  const Values three = f32s({1, 2, 3});
  const Outcome outcome = run(R"(
    let a = input(f32)
    let b = input(f32)
    let o = output(f32)
    let untouched = output(bool)
    fn element(i) { o[i] = a[i] + 2.0 * b[i] })",
                              {.inputs = {{"a", three}, {"b", three}}});
  // The element, two outputs, two reads, two operators and an assignment.
  EXPECT_EQ(outcome.work, 3U * (1 + 2 + 2 + 2 + 1));
}

// No result is used, and the operands are params: neither changes a price.
TEST_P(Work, OfEachOperation) {
  const std::pair<std::uint64_t, std::vector<const char*>> prices[] = {
      {0, {"n", "1.5", "len(a)", "dim(a, 0)", "extent(0)", "PI", "SUM", "o[i]", "i32(n)", "sqrt(SUM * 2.0)"}},
      {1, {"n + n",        "f - f",           "f * f",        "-f",      "~n",       "!b",
           "n & n",        "n | n",           "n ^ n",        "n << n",  "n >> n",   "n == n",
           "f != f",       "f < f",           "n <= n",       "n > n",   "f >= f",   "abs(n)",
           "min(f, f)",    "max(n, n)",       "floor(f)",     "ceil(f)", "trunc(f)", "round(f)",
           "fma(f, f, f)", "select(b, n, n)", "i32(f)",       "f32(n)",  "u32(n)",   "to_bits(f)",
           "from_bits(u)", "is_nan(f)",       "is_finite(f)", "n * 1"}},
      {2,
       {"mul_hi(n, n)", "popcount(n)", "leading_zeros(n)", "trailing_zeros(n)", "rotl(n, n)", "rotr(n, n)",
        "sign(f)", "clamp(n, n, n)", "copysign(f, f)", "fract(f)", "mix(f, f, f)", "step(f, f)", "n * f"}},
      {4, {"n / n", "n % n", "f / f", "n / 2", "sqrt(f)"}},
      {8, {"mod(n, n)", "smoothstep(f, f, f)"}},
      {16, {"sin(f)", "cos(f)", "exp(f)", "exp2(f)", "log(f)", "log2(f)", "log10(f)", "hypot(f, f)"}},
      {32,
       {"tan(f)", "asin(f)", "acos(f)", "atan(f)", "atan2(f, f)", "sinh(f)", "cosh(f)", "tanh(f)", "asinh(f)",
        "acosh(f)", "atanh(f)", "expm1(f)", "log1p(f)", "cbrt(f)", "erf(f)"}},
      {64, {"pow(f, f)", "f % f", "mod(f, f)"}}};
  std::vector<Priced> rows;
  for (const auto& [price, expressions] : prices) {
    for (const char* expression : expressions) rows.push_back({std::string("let v = ") + expression, price});
  }
  expect_prices(R"(
    let a = input(i32)
    let b = param(bool, true)
    let n = param(i32, 3)
    let u = param(u32, 3)
    let f = param(f32, 1e30)
    const SUM = sin(1.0) + 2.0)",
                "i", {.inputs = {{"a", i32s({1})}}, .shape = Shape{1}}, rows);
}

TEST_P(Work, OfReadsGoesByTheIndexsForm) {
  const Values zeros = tabulate(64, [](int) { return 0; }).shaped({8, 8});
  const std::string top_level = "let a = input(i32)\nlet n = param(i32, 1)\nfn at(k) { a[k] }";
  expect_prices(top_level, "i", {.inputs = {{"a", zeros}}, .shape = Shape{1}},
                {{"let v = a[i]", 1},
                 {"let v = a[i + n]", 1 + 1},
                 {"let v = a[3]", 1},
                 {"let v = a[a[n]]", 1 + 1},
                 {"let v = at(i)", 1},
                 {"let j = i + 2; let v = a[j - 1]", 1 + 1 + 1},
                 {"for k in 0..1 { let v = a[i + k] }", 1 + 1 + 1 + 1},
                 {"let v = a[i * 1]", 1 + 8},
                 {"let v = a[n - i]", 1 + 8},
                 {"let v = a[a[i]]", 1 + 8},
                 {"let j = i; j += 0; let v = a[j]", 1 + 8}});
  expect_prices(top_level, "y, x", {.inputs = {{"a", zeros}}, .shape = Shape{1, 1}},
                {{"let v = a[y, x]", 1},
                 {"let v = a[y + 1, x + n]", 2 + 1},
                 {"let v = a[0, x]", 1},
                 {"let v = a[x, y]", 8}});
}

// There are four elements, with i from 0 to 3.
TEST_P(Work, FollowsThePathThatEachElementTakes) {
  expect_prices("fn capped(v) { if v > 1 { return 1 }; v * v }", "i", {.shape = Shape{4}},
                {{"o[i] = i", 4},
                 {"o[i] += i", 4},
                 {"let v = i; v = 2; v *= 3", 4UL * 2},
                 {"if i < 1 { o[i] = i / 3 }", 4 * 2 + (4 + 1)},
                 {"if i < 1 { o[i] = i / 3 } else { o[i] = 1 }", 4 * 2 + (4 + 1) + 3},
                 {"let c = i < 3 && i / 2 == 0", 4 * 2 + 3 * (4 + 1)},
                 {"let c = i < 3 || i / 2 == 0", 4 * 2 + 1 * (4 + 1)},
                 {"let v = select(i < 3, i / 2, 0)", 4UL * (1 + 4 + 1)},
                 {"let v = capped(i)", 4 * 2 + 2},
                 {"for k in 0..5 { }", 4UL * (1 + 5)},
                 {"for k in 0..i { o[i] += k }", 4 + 6 * (1 + 1)},
                 {"for k in 0..i + 1 { }", 4 * (1 + 1) + 10},
                 {"while o[i] < i { o[i] += 1 }", 4 * (1 + 1) + 6 * (1 + 1 + 1)},
                 {"loop { if o[i] == i { break }; o[i] += 1 }", 4 + 10 * (1 + 2) + 6},
                 {"for k in 0..3 { if k < i { continue }; o[i] += 1 }", 4 + 12 * (1 + 2) + 6},
                 {"for j in 0..i { for k in 0..j { } }", 4 + 6 * (1 + 1) + 4},
                 {"for k in 0..3 { o[i] += 2 * if k == i { break } else { k } }", 4 + 9 * (1 + 2) + 6 * 2},
                 {"for k in 0..3 { if k == i { return } }; o[i] = 1", 4 + 9 * (1 + 2) + 1}});
}

const std::string uneven = R"(
  let o = output(i32)
  fn element(i) { for k in 0..(i & 7) limit 7 { o[i] += k } })";

/// The work of `uneven` on a multiple of eight elements: the mask and the loop, and 28 turns for every eight.
constexpr std::uint64_t uneven_work(std::uint64_t elements) {
  return elements * (base + 2) + elements / 8 * 28 * 2;
}

TEST_P(Work, AndResultsAreTheSameOnAnyNumberOfThreads) {
  constexpr int elements = 200'008;
  const Kernel kernel = compile(uneven);
  const Outcome expected{
      .work = uneven_work(elements),
      .outputs = {{"o", tabulate(elements, [](int i) { return (i & 7) * ((i & 7) - 1) / 2; })}}};
  for (const unsigned threads : {0, 1, 2, 3, 7, 33}) {
    EXPECT_EQ(difference(expected, run(kernel, {.shape = Shape{elements}, .threads = threads})), std::nullopt)
        << threads;
  }
}

TEST_P(Work, PassesWithExactlyItsBudget) {
  const Kernel kernel = compile(uneven);
  for (const int elements : {8, 72, 200'008}) {
    for (const unsigned threads : {1, 3}) {
      const std::uint64_t work = uneven_work(static_cast<std::uint64_t>(elements));
      const auto with = [&](std::uint64_t budget) {
        return run(kernel, {.shape = Shape{elements}, .budget = budget, .threads = threads});
      };
      EXPECT_EQ(with(work).work, work);
      EXPECT_EQ(with(~std::uint64_t{0}).work, work);
      EXPECT_TRUE(failed_with(with(work - 1), over_budget, {{"limit", work - 1}}));
      EXPECT_TRUE(failed_with(with(0), over_budget));
    }
  }
}

// A fault stops neither its element nor the job, and a read outside gives zero: the work shows all three.
TEST_P(Work, OverBudgetOutranksAFault) {
  const Kernel kernel = compile(R"(
    let a = input(i32)
    let o = output(i32)
    fn element(i) { for k in 0..a[i - 1] + 2 limit 4 { o[i] += 1 } })");
  constexpr int elements = 50'000;
  // Element 0 reads outside and takes two turns. The others would take seven, and are stopped after four.
  constexpr std::uint64_t work = elements * (base + 4) + 2UL * 2 + (elements - 1UL) * 4 * 2;
  Job job{.inputs = {{"a", tabulate(elements, [](int) { return 5; })}}, .budget = work, .threads = 3};
  EXPECT_TRUE(failed_with(run(kernel, job), out_of_bounds, {{"element", 0}}));
  job.budget = work - 1;
  EXPECT_TRUE(failed_with(run(kernel, job), over_budget));
}

TEST_P(Work, ABudgetStopsAnElementThatWouldNeverEnd) {
  const Kernel kernel = compile(R"(
    let o = output(u32)
    fn element(i) {
      if i % 50 != 33 { return }
      for j in 0..2000000000 { for k in 0..2000000000 { loop limit 2000000000 { o[i] = o[i] * 5 + 1 } } }
    })");
  EXPECT_EQ(worst_case(kernel, {1}), ~std::uint64_t{0});
  EXPECT_TRUE(failed_with(run(kernel, {.shape = Shape{100}, .budget = 20'000}), over_budget));
}

TEST_P(Work, CountsPastThirtyTwoBits) {
  std::string body;
  for (int k = 0; k < 100; ++k) body += "let unused = pow(f, f)\n";
  const Kernel kernel =
      compile("let f = param(f32, 2.0)\nlet o = output(bool)\nfn element(i) {\n" + body + "}");
  constexpr std::int64_t elements = 700'000;
  if (device() == "interp")
    GTEST_SKIP() << "the interpreter really computes the unused powers, which is slow";
  EXPECT_EQ(run(kernel, {.shape = Shape{elements}, .threads = 1}).work, elements * (base + 100UL * 64));
}

TEST_P(Work, ReachesTheWorstCaseOnTheDearestPath) {
  const Kernel kernel = compile(R"(
    let dear = param(bool, true)
    let o = output(i32)
    fn element(i) {
      if dear && i < 5 { o[i] = i / 3 } else { o[i] = 0 }
      while o[i] < 9 limit 9 { o[i] += 1 }
    })");
  // The condition and its branch; the dearer side; the loop with ten tests and nine turns.
  constexpr std::uint64_t dearest = base + 3 + (4 + 1) + (1 + 10 + 9 * 2);
  EXPECT_EQ(worst_case(kernel, {3}), 3 * dearest);
  EXPECT_EQ(run(kernel, {.shape = Shape{3}}).work, 3 * dearest);
  EXPECT_LT(run(kernel, {.shape = Shape{40}}).work, worst_case(kernel, {40}));
}

}  // namespace
}  // namespace bridle::test
