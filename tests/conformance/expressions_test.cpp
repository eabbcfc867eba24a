// What the source's form means: precedence, order, the types of literals, scopes and statement ends.
#include "conformance/fixture.hpp"

namespace bridle::test {
namespace {

using Expressions = Conformance;
BRIDLE_ON_EACH_DEVICE(Expressions);

/// `one`, `two` and so on are read from an array, so that nothing folds.
const std::string numbers = R"(
  fn one() { n[1] }
  fn two() { n[2] }
  fn three() { n[3] }
  fn yes() { n[1] == 1 }
  fn no() { n[1] == 0 })";

Job with_numbers() { return {.inputs = {{"n", i32s({0, 1, 2, 3})}}}; }

TEST_P(Expressions, Precedence) {
  expect_rows({{"-one() + two()", i32s({1})},
               {"~one() * two()", i32s({-4})},
               {"- -one()", i32s({1})},
               {"one() + two() * three()", i32s({7})},
               {"10 - 7 % three()", i32s({9})},
               {"one() << two() + one()", i32s({8})},
               {"three() & one() << one()", i32s({2})},
               {"three() ^ one() & two()", i32s({3})},
               {"one() | three() ^ one()", i32s({3})},
               {"two() | one() == three()", bools({1})},
               {"three() & one() == one()", bools({1})},
               {"!no() && no()", bools({0})},
               {"yes() || yes() && no()", bools({1})},
               {"one() < two() && two() < three()", bools({1})},
               {"(one() + two()) * three()", i32s({9})},
               {"10 - three() - two()", i32s({5})},
               {"36 / three() / two()", i32s({6})},
               {"7 * three() % 4", i32s({1})},
               {"7 / two() * two()", i32s({6})},
               {"64 >> two() << one()", i32s({32})},
               {"1 + 2 * 3 << 1 & 12 ^ 5 | 16", i32s({25})}},
              with_numbers(), numbers);
}

TEST_P(Expressions, OperandsGoLeftToRight) {
  expect_rows({{"{ let v = one(); v + { v = 10; v } }", i32s({11})},
               {"{ let v = one(); ({ v = 10; v }) + v }", i32s({20})},
               {"{ let v = one(); v > { v = 0; v } }", bools({1})},
               {"{ let v = one(); digits(v, { v += 1; v }, { v *= 3; v }) }", i32s({126})},
               {"{ let v = one(); clamp({ v += 4; v }, v - 4, { v -= 2; v }) }", i32s({3})},
               {"{ let v = one(); let at = n[{ v += 1; v }]; at * 10 + v }", i32s({22})},
               {"{ let v = one(); v = v * 10 + { v = 7; v }; v }", i32s({17})}},
              with_numbers(), numbers + "\nfn digits(a, b, c) { a * 100 + b * 10 + c }");
}

TEST_P(Expressions, OnlyAndOrAndIfSkipOperands) {
  expect_rows({{"{ let v = 0; let c = i > 1 && { v = 1; i > 2 }; v * 10 + i32(c) }", i32s({0, 0, 10, 11})},
               {"{ let v = 0; let c = i > 1 || { v = 1; i > 0 }; v * 10 + i32(c) }", i32s({10, 11, 1, 1})},
               {"{ let v = 0; let c = false && { v = 1; true }; v + i32(c) }", i32s({0, 0, 0, 0})},
               {"{ let v = 0; let c = (i > 1) & { v = 1; true }; v + i32(c) }", i32s({1, 1, 2, 2})},
               {"{ let v = 0; let c = select(i > 1, { v += 1; 5 }, { v += 2; 6 }); v * 10 + c }",
                i32s({36, 36, 35, 35})},
               {"{ let v = 0; let c = if i > 1 { v += 1; 5 } else { v += 2; 6 }; v * 10 + c }",
                i32s({26, 26, 15, 15})}});
}

TEST_P(Expressions, ALiteralTakesTheTypeThatItMeets) {
  expect_rows({{"7 / 2", i32s({3})},
               {"7.0 / 2", f32s({3.5F})},
               {"f[i] / 2", f32s({1.5F})},
               {"n[3] / 2", i32s({1})},
               {"n[3] / 2.0", f32s({1.5F})},
               {"n[3] * f[i]", f32s({9})},
               {"u[i] + f[i]", f32s({0x1p32F})},
               {"u[i] / 2", u32s({0x7FFFFFFF})},
               {"u[i] > 1", bools({1})},
               {"u[i] - 4000000000", u32s({294967295})},
               {"min(u[i], 0x80000000)", u32s({0x80000000})},
               {"u32(0xFFFFFFFF) >> 28", u32s({15})},
               {"-2147483648", i32s({lowest})},
               {"1_000 + 0xFF + 0x1f", i32s({1286})},
               {"2e-3", f32s({2e-3F})},
               {"1.5e3 + 1E2", f32s({1600})},
               {"PI", f32_bits({0x40490FDB})},
               {"TAU", f32_bits({0x40C90FDB})},
               {"E", f32_bits({0x402DF854})},
               {"-INF", f32s({-infinity})},
               {"NAN", f32s({not_a_number})},
               {"1e-40 * 1e30", f32s({0})},
               {"f[i] / TWO + f32(u[i] / TWO & 1) + f32(n[3] / TWO)", f32s({3.5F})},
               {"{ let k = 2; f[i] / k + f32(u[i] / k & 1) + f32(n[3] / k) }", f32s({3.5F})},
               {"{ let v: f32 = 3; v / 2 }", f32s({1.5F})},
               {"{ let v = 3; v += 0; v / 2 }", i32s({1})},
               {"{ let v = 0.5; v = n[3]; v / 2 }", f32s({1.5F})},
               {"f32(50331651 / 3)", f32s({16777216})},
               {"f32(16777217 - 16777216)", f32s({1})},
               {"f[i] * (1 << 30)", f32s({0x3p30F})},
               {"THREE / 2", f32s({1.5F})},
               {"(1 << 33) + (-8 >> 33) + 9 / 0 + 9 % 0", i32s({7})}},
              {.inputs = {{"n", i32s({0, 1, 2, 3})}, {"f", f32s({3})}, {"u", u32s({0xFFFFFFFF})}}},
              "const THREE: f32 = TWO + 1\nconst TWO = 2");
}

TEST_P(Expressions, CompoundAssignments) {
  const auto row = [](const std::string& assignment, std::int32_t expected) {
    return Row{"{ let v = -n[3] * 9; v " + assignment + "; v }", i32s({expected})};
  };
  expect_rows({row("+= 5", -22), row("-= 5 - 1", -31), row("*= 1 + 1", -54), row("/= 5", -5), row("%= 5", -2),
               row("&= 12", 4), row("|= 3", -25), row("^= -1", 26), row("<<= 33", -54), row(">>= 2", -7)},
              with_numbers());
}

TEST_P(Expressions, NamesAreScopedAndMayShadow) {
  expect_rows({{"{ let v = one(); let v = v + 1; let v = v * 1.5; v }", f32s({3})},
               {"{ let v = one(); { let v = 5; v += 1 }; v }", i32s({1})},
               {"{ let v = one(); { v += 1; let v = 5; v += 1 }; v }", i32s({2})},
               {"{ let k = 7; for k in 0..3 { let k = k + 1 }; k }", i32s({7})},
               {"{ let s = 0; for k in 0..3 { let v = one(); v += k; s += v }; s }", i32s({6})},
               {"{ let i = i + 2; n[i] }", i32s({2})},
               {"{ let n = 4; n + LIMIT }", i32s({13})},
               {"{ let LIMIT = 1; LIMIT + limit_plus(0) }", i32s({10})},
               {"{ let max = three(); max + 1 }", i32s({4})},
               {"min(one(), two())", i32s({3})},
               {"{ let v = one(); let w = doubled(v); v * 10 + w }", i32s({12})},
               {"doubled(three()) + doubled(0.25)", f32s({6.5F})},
               {"halved(three())", f32s({1.5F})}},
              with_numbers(), numbers + R"(
    const LIMIT = 9
    fn limit_plus(v) { LIMIT + v }
    fn min(a, b) { a + b }
    fn doubled(v) { v += v; v }
    fn halved(v: f32) -> f32 { v / 2 })");
}

TEST_P(Expressions, WhereStatementsEnd) {
  expect_rows({{"one() +\n two() *\n three()", i32s({7})},
               {"(one()\n + two())", i32s({3})},
               {"n[\n 1\n + 1\n]", i32s({2})},
               {"max(\n one(),\n two(),\n)", i32s({2})},
               {"{ let v = three()\n -one() }", i32s({-1})},
               {"{ let v = three(); let w = v\n (w + 1) }", i32s({4})},
               {"if no() { 1 }\n else if yes() { 2 }\n\n else { 3 }", i32s({2})},
               {"one() /* + 5 */ + /* 6 +\n */ 1 // + 7", i32s({2})},
               {"{ let v = one(); v += 1; v += 1\r\n v += 1\r v }", i32s({4})},
               {"if yes()\n && no() { 1 } else { 2 }", i32s({2})},
               {"yes() &&\n no() ||\n yes()", bools({1})}},
              with_numbers(), "\xEF\xBB\xBF// Caf\xC3\xA9\n" + numbers);
}

}  // namespace
}  // namespace bridle::test
