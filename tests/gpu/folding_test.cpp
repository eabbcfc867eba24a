// Floats whose few possible values a driver can see tempt it to rewrite their uses, and to lose a NaN or the
// sign of a zero on the way. NVIDIA's turns the negation of `float(a < b)` into a conversion of -1 or 0.
#include "support/devices.hpp"
#include "support/job.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

namespace bridle::test {
namespace {

constexpr const char* float_uses[] = {
    "-v",
    "abs(v)",
    "-abs(v)",
    "v * x",
    "x * -v",
    "v + x",
    "x - v",
    "v - x",
    "x / v",
    "v / x",
    "min(v, x)",
    "max(x, v)",
    "max(v, 0.0)",
    "min(-v, 0.0)",
    "sqrt(-v)",
    "floor(-v)",
    "round(v)",
    "ceil(v)",
    "trunc(-v)",
    "fma(v, x, x)",
    "fma(x, x, v)",
    "0.0 - v",
    "v * -1.0",
    "v * x + x",
    "copysign(x, -v)",
    "select(x < v, x, v)",
    "select(v < x, x, v)",
    "select(x == v, x, v)",
    "select(x != v, v, x)",
    "select(x < v, -x, x)",
    "select(x <= v, v, x)",
    "clamp(x, v, 1.0)",
    "float(abs(x) > v)",
    "float(v <= x * x)",
    "float(-abs(x) < -v)",
    "float(abs(x) != v)",
    "float(sqrt(x) >= v)",
    "float(abs(x) >= -abs(v))",
    "float(x * x > -(v * v))",
    "float(x <= x + abs(v))",
    "float(x - x == v)",
    "float(!(abs(x) < v))",
};

class Folding : public testing::TestWithParam<const char*> {};

TEST_P(Folding, KeepsEveryBit) {
  // Each use has inputs of its own, since a driver leaves a value alone if it has several.
  constexpr std::size_t count = std::size(float_uses);
  const std::vector<float> values{0.0F, -0.0F, 1.0F, -1.0F, 0.25F, -3.5F, INFINITY, -INFINITY, NAN};
  std::vector<float> xs;
  std::vector<int> ns;
  for (const float x : values) {
    for (const int n : {0, 1, -1, 6}) {
      xs.push_back(x);
      ns.push_back(n);
    }
  }
  Job job;
  std::string declarations;
  std::string body;
  for (std::size_t k = 0; k < count; ++k) {
    declarations += fmt::format("let x{0} = input(f32)\nlet n{0} = input(i32)\nlet o{0} = output(f32)\n", k);
    body += fmt::format("o{0}[i] = {{ let x = x{0}[i]; let n = n{0}[i]; let v: f32 = {1}; {2} }}\n", k,
                        GetParam(), float_uses[k]);
    job.inputs[fmt::format("x{}", k)] = array_of(xs);
    job.inputs[fmt::format("n{}", k)] = array_of(ns);
  }
  const Kernel kernel = shared_runtime().compile(declarations + "fn element(i) {\n" + body + "}");
  const Outcome expected = run_job(kernel, job, "interp");
  const Outcome actual = run_job(kernel, job, "gpu");
  ASSERT_EQ(expected.status, Status::ok) << expected.message;
  ASSERT_EQ(actual.status, Status::ok) << actual.message;
  for (std::size_t k = 0; k < count; ++k) {
    const std::string name = fmt::format("o{}", k);
    EXPECT_EQ(actual.outputs.at(name), expected.outputs.at(name))
        << float_uses[k] << " where v = " << GetParam();
  }
}

INSTANTIATE_TEST_SUITE_P(
    OfVisibleValues, Folding,
    testing::Values("0.0", "-0.0", "1.0", "float(n > 0)", "float(x > 0.0)", "float(int(n > 0))",
                    "float(-int(n > 0))", "float(n)", "float(n & 1)", "select(n > 0, 0.0, -0.0)",
                    "select(n > 0, -1.0, 0.0)", "select(n > 0, x, 0.0)", "select(n > 0, 1.0, -1.0)",
                    "from_bits(select(n > 0, u32(0xBF800000), u32(0)))", "from_bits(u32(n > 0) << 31)", "2.0",
                    "-0.5", "INF", "NAN", "x", "-x"));

void expect_body_as_interpreted(const std::string& body) {
  const Kernel kernel = shared_runtime().compile(
      "let a = input(i32)\nlet b = input(i32)\nlet o = output(i32)\nfn element(i) {\n" + body + "\n}");
  Job job;
  job.inputs["a"] = array_of(std::vector<int>{0, 1, -1, 7, -90'001, 1 << 30, INT32_MIN, 123'456'789});
  job.inputs["b"] =
      array_of(std::vector<int>{3, -5, 2, -2'000'000'001, 77'777'777, 9, INT32_MAX, -987'654'321});
  const Outcome expected = run_job(kernel, job, "interp");
  ASSERT_EQ(expected.status, Status::ok) << expected.message;
  EXPECT_EQ(difference(expected, run_job(kernel, job, "gpu")), std::nullopt) << body;
}

// These are cut down from random kernels that NVIDIA's driver 580 got wrong or failed to compile.
TEST(Rewriting, ALoopThatCrossesZeroMakesEveryTurn) {
  const Kernel kernel = shared_runtime().compile(R"(
    let a = input(i32)
    let t = input(bool)
    let u = input(bool)
    let p = param(i32, 2)
    let sum = output(f32)
    let root = output(f32)
    fn element(i) {
      let unused = 0.0
      for j in -3..1 {
        for k in -3..0 limit 3 { unused += E }
        sum[i] += 1.75
      }
      let also_unused = u32(t[mod(a[mod(p / -8, len(a))], len(t))])
      root[i] *= sqrt(-f32(u[i]))
    })");
  Job job{.shape = Shape{2}};
  job.inputs["a"] = array_of(std::vector<int>{4, 5});
  job.inputs["t"] = job.inputs["u"] = array_of(std::vector<bool>{true, false});
  EXPECT_EQ(run_job(kernel, job, "gpu").outputs.at("sum"), array_of(std::vector<float>{7, 7}));
}

TEST(Rewriting, AKernelThatTheOptimiserFailsOnStillRuns) {
  expect_body_as_interpreted(R"(
    let v = a[mod(b[0], len(a))]
    let w = float(b[len(b) - 1])
    for j in 0..min(len(a), 5) {
      for k in 1..u32(len(b)) {
        if select(v > 2, i > 2, w > 2) {
          if mul_hi((i | int(float(b[j]))) * 0x3779B1, j * 0x1EBCA77) > sign(~v) {
            if int(if i + 2 >= 0 && i + 2 < len(a) { float(a[i + 2]) } else { 3.25 }) <= v { continue }
          }
        }
      }
    }
    o[i] = int(sign(tan(w))))");
}

TEST(Rewriting, ALaneThatLeavesALoopKeepsItsValues) {
  expect_body_as_interpreted(R"(
    let left = 1
    let seen = 0
    while left > 0 && i % 4 <= 1 limit 7 {
      seen += left * 3
      left -= 1
      if i % 2 == 0 { break }
      for k in 0..16 {}
    }
    o[i] = seen)");
}

TEST(Rewriting, TheBitsOfANarrowValueAreCounted) {
  const Kernel kernel = shared_runtime().compile(R"(
    let byte = input(u8)
    let half = input(u16)
    let n = param(i32, 5)
    let o = output(i32)
    fn element(i) {
      o[i] = popcount(byte[len(byte) - 1 - i]) % n + 10 * int(mod(popcount(i64(half[len(half) - 1 - i])), n)) +
        100 * leading_zeros(byte[0]) + 10000 * trailing_zeros(half[0])
    })");
  Job job{.shape = Shape{2}};
  job.inputs["byte"] = array_of(std::vector<std::uint8_t>{0x7F, 0x81});
  job.inputs["half"] = array_of(std::vector<std::uint16_t>{0xFF80, 0x8003});
  EXPECT_EQ(run_job(kernel, job, "gpu").outputs.at("o"), array_of(std::vector<int>{72532, 72542}));
}

TEST(Rewriting, AWidenedIntegerKeepsItsOrderWithAConstant) {
  for (const char* constant : {"1", "-7", "0x100000001", "-0x80000000"}) {
    std::string body = fmt::format("let C: i64 = {}\nlet v = i64(a[i])\n", constant);
    for (const char* use :
         {"v < C", "v <= C", "v > C", "v >= C", "v == C", "min(v, C) >> 1", "max(v, C) >> 1"}) {
      body += fmt::format("o[i] = o[i] * 3 + int({})\n", use);
    }
    expect_body_as_interpreted(body);
  }
}

TEST(Rewriting, AHighProductMayBeScaledAndSummed) {
  for (const char* type : {"i32", "u32"}) {
    const std::string high = fmt::format("i32(mul_hi({0}(a[i]), {0}(b[i])))", type);
    expect_body_as_interpreted("o[i] = a[i]\nfor k in 0..4 { o[i] += " + high + " }");
    expect_body_as_interpreted("o[i] = b[i] - 4 * " + high);
    expect_body_as_interpreted("o[i] = b[i] + (" + high + " << 1)");
    expect_body_as_interpreted("o[i] = int(" + high + " > sign(~b[i]))");
  }
}

}  // namespace
}  // namespace bridle::test
