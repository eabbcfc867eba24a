// Jobs that press on a GPU's limits, through the public API.
#include "gpu/helpers.hpp"
#include "gpu/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <thread>

namespace bridle::test {
namespace {

// An odd limit keeps a loop from being unrolled, so each of its turns is one of the device's.
constexpr const char* two_loops = R"(
let n = input(i32)
let o = output(i32)
fn element(i) {
  for k in 0..n[i] limit 2000000001 { o[i] = o[i] * 3 + k }
  for k in 0..n[i] limit 2000000001 { o[i] = o[i] * 5 + k }
})";

TEST(Loops, ALargeLimitIsNoReasonToDecline) {
  const std::vector<int> turns{0, 1, 30'000, 7};
  expect_as_interpreted(two_loops, Arguments().input("n", turns));
}

// lavapipe's cap is 65,535 for all loops together, so these lie on both sides of it.
TEST(Loops, NearTheCapAJobIsRightOrDeclined) {
  int declined = 0;
  for (int most = 32'758; most <= 32'770; ++most) {
    const std::vector<int> turns{3, most, 0};
    try {
      expect_as_interpreted(two_loops, Arguments().input("n", turns));
      EXPECT_EQ(declined, 0) << "a shorter job was declined";
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::unsupported);
      EXPECT_THAT(error.what(), testing::HasSubstr("reached the cap"));
      ++declined;
    }
  }
  EXPECT_EQ(declined > 0, gpu_caps_loops());
  EXPECT_LT(declined, 13);
}

// Cut short, the first loop leaves `k` too small, and the element takes a dear path that is not its own.
TEST(Loops, WorkDonePastTheCapIsNotHeldAgainstTheBudget) {
  std::string source = "let n = input(i32)\nlet o = output(f32)\nfn element(i) {\n let k = 0\n";
  source += " while k < n[i] limit 2000000001 { k += 1 }\n if k < n[i] {\n";
  for (int k = 0; k < 40; ++k) source += "  o[i] = exp(o[i])\n";
  source += " }\n}";
  const std::vector<int> turns{65'540};
  const Arguments arguments = Arguments().input("n", turns);
  const RunOptions exactly{.device = "gpu", .budget = run(source, arguments, {.device = "interp"}).work};
  if (gpu_caps_loops()) {
    EXPECT_THAT([&] { run(source, arguments, exactly); }, fails_with(Status::unsupported, "reached the cap"));
  } else {
    EXPECT_EQ(run(source, arguments, exactly).work, exactly.budget);
  }
}

constexpr const char* endless = R"(
let o = output(i32)
fn element(i) {
  for a in 0..1073741824 { for b in 0..1073741824 { o[i] = o[i] * 3 + (a ^ b) } }
})";

TEST(Budget, StopsAnElementOf2To60Turns) {
  EXPECT_THAT([] { run(endless, {.shape = Shape{1}}, {.device = "gpu", .budget = 100'000}); },
              fails_with(Status::over_budget));
}

// Only their sum can pass this budget before they reach lavapipe's cap.
TEST(Budget, StopsManySuchElementsByTheirSum) {
  EXPECT_THAT([] { run(endless, {.shape = Shape{1'000'000}}, {.device = "gpu", .budget = 20'000'000}); },
              fails_with(Status::over_budget));
}

TEST(Work, IsExactPast32Bits) {
  // Reads far from the own index cost much, and take little time.
  std::string source =
      "let a = input(i32)\nlet o = output(i32)\nfn element(i) {\n for k in 0..a[0] limit 900 {\n";
  for (int k = 0; k < 16; ++k) source += "  o[i] = o[i] / (a[(i & 0) + 1] + 1) + a[(i & 0) + 1]\n";
  source += " }\n}";
  const std::vector<int> a{800, 1};
  Arguments arguments = Arguments().input("a", a);
  arguments.shape = {1};
  const std::uint64_t each = run(source, arguments, {.device = "interp"}).work;
  const std::uint64_t elements = (std::uint64_t{1} << 32) / each + 1;
  arguments.shape = {static_cast<std::int64_t>(elements)};
  EXPECT_EQ(run(source, arguments).work, each * elements);
}

// More than 65,535 workgroups of 1,024 elements, in arrays larger than lavapipe could bind.
TEST(Sizes, TheLastOfManyElementsIsRunAndItsFaultFound) {
  constexpr int count = 67'200'003;
  const std::string source =
      "let a = input(i32)\nlet o = output(bool)\nfn element(i) { o[i] = a[a[i]] == i }";
  std::vector<int> a(count);
  std::iota(a.begin(), a.end(), 0);
  const Report report = run(source, Arguments().input("a", a));
  EXPECT_EQ(std::ranges::count(report["o"].values<bool>(), true), count);
  EXPECT_GT(report.seconds.device, 0);

  a[count - 2] = -5;
  a[count - 1] = -1;
  try {
    run(source, Arguments().input("a", a));
    FAIL() << "no fault was found";
  } catch (const Error& error) {
    EXPECT_EQ(error.facts().at("element"), Error::Fact(std::int64_t{count - 2}));
    EXPECT_EQ(error.facts().at("index"), Error::Fact(std::int64_t{-5}));
  }
}

TEST(Sizes, AnEmptyInputIsFineWhileNothingReadsIt) {
  const std::vector<int> nothing;
  Arguments arguments = Arguments().input("a", nothing);
  arguments.shape = {3};
  const Report report = run(
      "let a = input(i32)\nlet o = output(i32)\nfn element(i) { o[i] = if i < len(a) { a[i] } else { 7 } }",
      arguments);
  EXPECT_THAT(result<int>(report), testing::ElementsAre(7, 7, 7));
}

TEST(Sizes, ArraysAndParamsNeedNotFitThePushConstants) {
  std::string declarations = "let o = output(i32)\n";
  std::string body;
  std::vector<std::vector<int>> inputs;
  Arguments arguments;
  std::vector<int> expected(2);
  for (int k = 0; k < 60; ++k) {
    declarations += fmt::format("let a{0} = input(i32)\nlet p{0} = param(i32)\n", k);
    body += fmt::format("o[i] += a{0}[i] * p{0}\n", k);
    arguments.input(fmt::format("a{}", k), inputs.emplace_back(std::vector{k, 1}));
    arguments.param(fmt::format("p{}", k), std::int64_t{k + 2});
    expected[0] += k * (k + 2);
    expected[1] += k + 2;
  }
  EXPECT_EQ(result<int>(run(declarations + "fn element(i) {\n" + body + "}", arguments)), expected);
}

// lavapipe ignores conditions that are nested too deep.
TEST(Nesting, DeepBranchesAreRightOrDeclined) {
  for (const int depth : {70, 76, 77, 78, 79, 80, 81, 100}) {
    std::string source = "let o = output(i32)\nfn element(i) {\n";
    for (int k = 0; k < depth; ++k) source += fmt::format("if i != {0} {{ o[i] = o[i] * 3 + {0}\n", k);
    source += "for k in 0..i { o[i] += k }\n" + std::string(depth + 1, '}');
    try {
      expect_as_interpreted(source, {.shape = Shape{depth + 3}});
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::unsupported);
      EXPECT_THAT(error.what(), testing::StartsWith("llvmpipe"));
      EXPECT_GT(depth, 70);
    }
  }
}

TEST(Threads, ManyRunOneKernelAtOnce) {
  const Kernel kernel = shared_runtime().compile(
      "let p = param(i32)\nlet o = output(i32)\nfn element(i) { for k in 0..i % 5 { o[i] += p } }");
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int p = 0; p < 6; ++p) {
    threads.emplace_back([&kernel, p] {
      Arguments arguments{.params = {{"p", std::int64_t{p}}}, .shape = Shape{1000 + p}};
      std::vector<int> expected(1000 + p);
      for (int i = 0; i < 1000 + p; ++i) expected[i] = i % 5 * p;
      for (int round = 0; round < 10; ++round) {
        EXPECT_EQ(result<int>(shared_runtime().run(kernel, arguments, {.device = "gpu"})), expected);
      }
    });
  }
}

}  // namespace
}  // namespace bridle::test
