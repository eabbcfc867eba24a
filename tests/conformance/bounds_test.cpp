// The passes drop what cannot act within a value's bounds. Each case stands at the very end of its bounds.
#include "conformance/fixture.hpp"

#include <algorithm>
#include <cmath>

namespace bridle::test {
namespace {

using Bounds = Conformance;
BRIDLE_ON_EACH_DEVICE(Bounds);

using std::int32_t;
using std::int64_t;
using std::uint32_t;

Values every_byte() {
  std::vector<Bits> bits(256);
  for (std::size_t k = 0; k < bits.size(); ++k) bits[k] = k;
  return array_of(DataType::u8, std::move(bits));
}

template <class Function>
Row for_bytes(const char* expression, Function value) {
  return {expression, tabulate(256, value)};
}

TEST_P(Bounds, AClampActsOneStepPastThem) {
  expect_rows({for_bytes("min(b[i], 255) + max(b[i], 0)", [](int b) { return 2 * b; }),
               for_bytes("min(b[i], 254)", [](int b) { return std::min(b, 254); }),
               for_bytes("max(b[i] - 1, 0)", [](int b) { return std::max(b - 1, 0); }),
               for_bytes("abs(b[i] - 1)", [](int b) { return std::abs(b - 1); }),
               for_bytes("int(b[i] < 255) + 2 * int(b[i] <= 255)", [](int b) { return b < 255 ? 3 : 2; }),
               for_bytes("max(b[i] + 2147483393, 0)", [](int b) { return b < 255 ? b + 2147483393 : 0; }),
               for_bytes("int(u32(b[i] - 1) < u32(b[i]))", [](int b) { return b > 0 ? 1 : 0; }),
               for_bytes("min(float(b[i]) * 0.5, 127.0)",
                         [](int b) { return std::min(static_cast<float>(b) * 0.5F, 127.0F); })},
              {.inputs = {{"b", every_byte()}}});
}

TEST_P(Bounds, ACastSaturatesOneStepPastThem) {
  expect_rows(
      {for_bytes("int(float(b[i] + 1) * 8388608.0)", [](int b) { return b < 255 ? (b + 1) << 23 : highest; }),
       for_bytes("int(float(b[i] + 2) * -8388608.0)",
                 [](int b) { return b < 254 ? -((b + 2) << 23) : lowest; }),
       for_bytes("u32(float(b[i] - 1))", [](int b) { return static_cast<uint32_t>(std::max(b - 1, 0)); }),
       for_bytes("u32(float(b[i] + 1) * 8388608.0)",
                 [](int b) { return static_cast<uint32_t>(b + 1) << 23; }),
       for_bytes("i64(float(b[i] + 1) * 8388608.0)", [](int b) { return int64_t{b + 1} << 23; }),
       for_bytes("float(u32(b[i] + 1) << 23)", [](int b) { return static_cast<float>(b + 1) * 0x1p23F; }),
       for_bytes("int(float(b[i]) / float(b[i]))", [](int b) { return b > 0 ? 1 : 0; }),
       for_bytes("to_bits(sqrt(float(b[i] - 1))) >> 22 == 0x1FF", [](int b) { return b == 0; })},
      {.inputs = {{"b", every_byte()}}});
}

TEST_P(Bounds, ASmallDividendGivesTheSameQuotient) {
  const auto row = [](const char* expression, auto value) { return Row{expression, tabulate(65536, value)}; };
  expect_rows({row("(i & 65535) / 255", [](int i) { return i / 255; }),
               row("(i & 65535) % 7", [](int i) { return i % 7; }),
               row("(i & 4095) / 9", [](int i) { return (i & 4095) / 9; }),
               row("((i & 255) - 1) / 2", [](int i) { return ((i & 255) - 1) / 2; }),
               row("(i & 255) / minus", [](int i) { return (i & 255) / -3; }),
               row("(i & 255) / none + (i & 255) % none", [](int i) { return i & 255; })},
              {}, "let minus = param(i32, -3); let none = param(i32, 0)");
}

TEST_P(Bounds, AFailedTestLeavesANaNAndBothZeros) {
  const Values x = f32s({not_a_number, -0.0F, 0.0F, -1e-30F, 1.5F, 3e9F, -infinity});
  const float nan = not_a_number;
  expect_rows({{"if x[i] < 0.0 || x[i] > 2.0 { 7 } else { int(x[i]) + far(i) }", i32s({0, 0, 0, 7, 1, 7, 7})},
               {"if x[i] >= 0.0 { abs(x[i]) + float(far(i)) * -1.0 } else { 7.0 }",
                f32s({7, 0, 0, 7, 1.5F, 3e9F, 7})},
               {"if x[i] <= -0.0 { min(x[i], -0.0) + float(far(i)) * -1.0 } else { 7.0 }",
                f32s({7, -0.0F, -0.0F, -1e-30F, 7, 7, -infinity})},
               {"int(clamp(x[i], -5.0, 5.0))", i32s({0, 0, 0, 0, 1, 5, -5})},
               {"max(-0.0, abs(x[i]))", f32s({nan, 0, 0, 1e-30F, 1.5F, 3e9F, infinity})},
               {"min(x[i] - floor(x[i]), 0.99999994)", f32s({nan, 0, 0, 0.99999994F, 0.5F, 0, nan})},
               {"x[i] - 0.0", x},
               {"x[i] - -0.0", f32s({nan, 0, 0, -1e-30F, 1.5F, 3e9F, -infinity})},
               {"x[i] / 1073741824.0", f32s({nan, -0.0F, 0, -0.0F, 0x1.8p-30F, 3e9F * 0x1p-30F, -infinity})}},
              // The loop keeps each `if` a branch. It gives 0.
              {.inputs = {{"x", x}}}, "fn far(n) { let t = n; while t > 0 { t -= 1 }; t }");
}

TEST_P(Bounds, HoldInEveryTurnOfALoop) {
  expect_rows({for_bytes("grown(b[i], 4)", [](int b) { return std::min(b * 16, 4000); }),
               for_bytes("grown(b[i], 20)", [](int b) { return std::min(b << 20, 4000); }),
               for_bytes("wrapped(b[i])", [](int) { return 3; })},
              {.inputs = {{"b", every_byte()}}}, R"(
    fn grown(n, turns) {
      let x = float(n)
      let least = 0
      for k in 0..turns { x *= 2.0; least = min(int(x), 4000) }
      least
    }
    fn wrapped(n) {
      let k = 2147483645
      let negative = 0
      for turn in 0..6 + (n >> 8) limit 9 { negative += int(k < 0); k += 1 }
      negative
    })");
}

TEST_P(Bounds, ATestedIndexStillFaultsWhereItIsNegative) {
  const Kernel kernel = compile(R"(
    let a = input(i32); let k = input(i32); let from = param(i32, 0); let past = param(i32, 0)
    let o = output(i32)
    domain(len(k))
    fn element(i) {
      if k[i] < len(a) { o[i] = a[k[i]] + a[k[i]] }
      for j in from..len(a) + past { o[i] += a[j] }
    })");
  const auto job = [](int32_t index, int from, int past) {
    return Job{.inputs = {{"a", i32s({1, 20, 300})}, {"k", i32s({3, index})}},
               .params = {{"from", from}, {"past", past}}};
  };
  EXPECT_EQ(result(kernel, job(2, 0, 0)), i32s({321, 921}));
  EXPECT_TRUE(failed_with(run(kernel, job(-1, 0, 0)), Status::out_of_bounds, {{"element", 1}, {"line", 6}}));
  EXPECT_TRUE(failed_with(run(kernel, job(2, -1, 0)), Status::out_of_bounds, {{"element", 0}, {"line", 7}}));
  EXPECT_TRUE(failed_with(run(kernel, job(2, 0, 1)), Status::out_of_bounds, {{"element", 0}, {"line", 7}}));
}

// No guard stands between it and a driver's rewriting of addresses.
TEST_P(Bounds, ARemainderIsAnIndexAsItStands) {
  const Kernel kernel = compile(R"(let a = input(i32); let o = output(i32); let h = scatter(i32, sum, 9)
    fn element(i) {
      let pairs = [[a[i], a[i]]; 9]
      for k in 0..9 { pairs[k][1] = k + 1 }
      pairs[(i + 1) % 9][0] = 100
      o[i] = pairs[i % 9][1] + pairs[1][0]
      h[i % 9].add(1)
    })");
  constexpr int count = 90;
  const Outcome outcome = run(kernel, {.inputs = {{"a", tabulate(count, [](int i) { return i; })}}});
  EXPECT_EQ(outcome.outputs.at("o"),
            tabulate(count, [](int i) { return i % 9 + 1 + (i % 9 == 0 ? 100 : i); }));
  EXPECT_EQ(outcome.outputs.at("h"), tabulate(9, [](int) { return int64_t{count / 9}; }));
}

TEST_P(Bounds, ATableOneShortOfAByteFaults) {
  const Job job{.inputs = {{"b", every_byte()}}};
  EXPECT_TRUE(failed_with(
      run("let b = input(u8); let h = scatter(i32, sum, 255); fn element(i) { h[b[i]].add(1) }", job),
      Status::out_of_bounds, {{"element", 255}}));
}

}  // namespace
}  // namespace bridle::test
