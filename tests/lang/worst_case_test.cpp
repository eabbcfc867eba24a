#include "analysis/worst_case.hpp"
#include "base/saturating.hpp"
#include "lang/helpers.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace bridle::test {
namespace {

// The element and its output.
constexpr std::uint64_t base = 2;

// Every argument, which here is the param `n`, has this value.
analysis::WorstCase bound(const std::string& body, std::optional<std::int32_t> n = 10,
                          const std::string& declarations = "") {
  const FloatMode mode;
  const ir::Kernel kernel = compiled(declarations + kernel_with(body));
  const std::vector arguments(kernel.arguments.size(), n ? std::optional(ir::pack(*n)) : std::nullopt);
  return analysis::element_worst_case(kernel, arguments);
}

TEST(WorstCase, TakesTheDearerArm) {
  EXPECT_EQ(bound("if i > 0 { o[i] = i / n } else { o[i] = 1 }").ops, base + 2 + 5);
}

TEST(WorstCase, TakesEachLoopToItsLimit) {
  EXPECT_EQ(bound("for k in 2..n { o[i] += 1 }").ops, base + 1 + 8UL * 2);
  EXPECT_EQ(bound("for k in n..2 { o[i] += 1 }").ops, base + 1);
  EXPECT_EQ(bound("for k in 0..n limit 3 { o[i] += 1 }").ops, base + 1 + 3UL * 2);
  EXPECT_EQ(bound("for k in i - n..i + n + 1 { o[i] += 1 }").ops, base + 3 + 1 + 21UL * 2);
  EXPECT_EQ(bound("for k in i - i64(n)..i + 2000 {}").ops, base + 5 + 1 + 2010);
  EXPECT_EQ(bound("for k in 0..i { o[i] += 1 }").ops, base + 1 + 1024UL * 2);
  EXPECT_EQ(bound("while o[i] < i limit n { o[i] += 1 }").ops, base + 1 + 11 + 10UL * 2);
}

TEST(WorstCase, SeesStaticValuesThroughLetsHelpersAndChoices) {
  EXPECT_EQ(bound("let m = if n > 5 { max(n, 20) } else { 0 }\nloop limit m {}").ops, base + 3 + 1 + 20);
  EXPECT_EQ(bound("loop limit int(exp2(n)) {}").ops, base + 18 + 1 + 1024);
}

TEST(WorstCase, NeverWraps) {
  EXPECT_EQ(bound("for k in -n..n {}", INT32_MAX).ops, base + 2 + 2UL * INT32_MAX);
  EXPECT_EQ(bound(repeated("for k in 0..65536 { ", 4) + repeated("}", 4)).ops, saturated);
}

TEST(WorstCase, SaturatesOn64BitBounds) {
  EXPECT_EQ(bound("for k in i64(-0x7000000000000000)..0x7000000000000000 { o[i] += 1 }").ops, saturated);
  EXPECT_EQ(bound("loop limit 0xFFFFFFFFFFFFFFFF { o[i] += 1 }").ops, saturated);
  EXPECT_EQ(bound("for k in u64(5)..3 { o[i] += 1 }").ops, base + 1);
  for (const std::string limit : {"0x200000000", "1 << 33", "65536 * 131072", "(1 << 40) >> 7"})
    EXPECT_EQ(bound("loop limit " + limit + " {}").ops, base + 1 + 0x200000000) << limit;
}

TEST(WorstCase, TakesTheDearestArmOfAMatch) {
  EXPECT_EQ(bound("o[i] = match i { 0 => i / n, 1 | 2 => i * n, 3 => i % n + 1, _ => 0 }").ops,
            base + 1 + 4 + 5 + 1);
}

// Each figure is worked out from the manual's table.
TEST(Prices, OfAggregates) {
  const std::string declarations = "struct P { pos: vec3, id: i32 }\nlet ps = input(P)\nfn same(x) { x }\n";
  const std::string made =
      "let v = vec3(1.0)\nlet m = mat3(1.0)\nlet t = [0; 40]\nlet p = P { pos: vec3(0.0), id: 0 }\n"
      "v = v\nm = m\nt = t\np = p\n";
  constexpr std::uint64_t before = base + 2UL * (3 + 9 + 40 + 4);
  const std::pair<const char*, std::uint64_t> cases[] = {
      {"", 0},
      {"let w = v * 2.0 + v", 6},
      {"let w = v", 3},
      {"let w = v.x", 0},
      {"let w = vec4(v, 1.0)", 4},
      {"v.xy = v.zz", 2 + 2},
      {"let w = sin(v)", 3 * 16},
      {"let w = dot(v, v)", 3},
      {"let w = cross(v, v)", 9},
      {"let w = distance(v, v)", 3 + 3 + 4},
      {"let w = normalize(v)", 3 + 4 + 3 * 4},
      {"let w = m * v", 9},
      {"let w = m * m", 27},
      {"let w = int(v)", 3},
      {"let w = same(t)", 40 + 40},
      {"let w = if i > 0 { t } else { [1; 40] }", 2 + 40},
      {"let w = ({ t })[0]", 40},
      {"let w = t[3] + p.id", 1},
      {"let w = t[n]", 1},
      {"let w = (m[1])[i]", 8},
      {"let u = [t; 2]\nlet w = i32(u[1])[n]", 80 + 40 + 1},
      {"t[i] += 1", 8 + 1 + 8},
      {"p.pos[n] = 1.0", 1 + 1},
      {"v = ps[i].pos", 3 + 3},
      {"p = ps[i * i]", 1 + 8 + 3 + 4},
  };
  for (const auto& [statement, price] : cases)
    EXPECT_EQ(bound(made + statement, 10, declarations).ops, before + price) << statement;
}

TEST(Prices, OfVariablesThatAreOnlyPassedOn) {
  std::string lets;
  std::string sums;
  for (int k = 0; k < 70; ++k) {
    lets += "let v" + std::to_string(k) + " = i\n";
    sums += "v" + std::to_string(k) + " += 1\n";
  }
  EXPECT_EQ(bound(lets + "if i > 0 {" + sums + "}").ops, base + 2 + 70 + 2);
  // The outer loop has 11 tests and 10 turns, in each of which the inner is entered and tested.
  EXPECT_EQ(bound(lets + "for k in 0..n { for z in n..n {" + sums + "} }").ops,
            base + 1 + 11UL * 2 + 10UL * (1 + 1 + 2));
}

TEST(Prices, OfWideTypes) {
  EXPECT_EQ(bound("let x = f64(i) * 0.1").ops, base + 2);
  EXPECT_EQ(bound("let x = exp(f64(i))").ops, base + 1 + 4UL * 16);
  EXPECT_EQ(bound("let x = i64(i) / 7").ops, base + 1 + 4UL * 4);
  EXPECT_EQ(bound("let x = random(u64(i), i)").ops, base + 1 + 64);
}

TEST(Prices, OfCollectors) {
  EXPECT_EQ(bound("r.add(vec2(1.0))", 10, "let r = reduce(vec2, max)\n").ops, base + 2 + 2);
  EXPECT_EQ(bound("s.add(i)", 10, "let s = scan(i32, sum)\n").ops, base + 1 + 1);
  EXPECT_EQ(bound("e.add([i, i])", 10, "let e = emit([u8; 2])\n").ops, base + 1 + 2 + 2 + 2UL * 8);
  EXPECT_EQ(bound("", 10, "let e = emit(vec3)\n").ops, base + 1);
  EXPECT_EQ(bound("h[i].add(1)", 10, "let h = scatter(i32, sum, 4)\n").ops, base + 8);
  EXPECT_EQ(bound("h[i].add(1.0)", 10, "let h = scatter(f32, sum, 4)\n").ops, base + 32);
}

TEST(WorstCase, IsUnknownOnlyIfALimitIs) {
  EXPECT_EQ(bound("for k in 0..n {}", std::nullopt).ops, std::nullopt);
  EXPECT_EQ(bound("o[i] = n", std::nullopt).ops, base + 1);
}

TEST(WorstCase, ReportsANegativeLimit) {
  const auto negative = bound("loop limit n {}", -4).negative_limit;
  ASSERT_TRUE(negative);
  EXPECT_EQ(negative->limit, -4);
}

}  // namespace
}  // namespace bridle::test
