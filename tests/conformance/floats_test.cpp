// The f32 rule where compilers and devices like to bend it.
#include "conformance/fixture.hpp"
#include "conformance/grid.hpp"

#include <fmt/format.h>

#include <cfenv>
#include <cmath>
#include <random>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace bridle::test {
namespace {

using Floats = Conformance;
BRIDLE_ON_EACH_DEVICE(Floats);

constexpr float tiny = 0x1p-126F;

/// A float from 1 to 2.
float significand(std::mt19937& random) { return value_of<float>(0x3F800000 | (random() & 0x7FFFFF)); }

/// A float within two steps of `value`, of either sign.
Bits close_to(double value, std::mt19937& random) {
  const Bits nearby = bits_of(static_cast<float>(value)) + random() % 5 - 2;
  return nearby ^ (random() & 0x80000000);
}

/// Draws operands, and checks the operation on them from arrays, as literals and as params.
template <class Draw>
void expect_on_drawn(const std::string& device, const char* pattern, Draw draw) {
  const Operation& operation = float_operation(pattern);
  std::mt19937 random(2);
  std::vector<Operands> drawn(4000);
  for (Operands& operands : drawn) operands = draw(random);
  const auto all = [&](char source) { return std::string(operation.takes.size(), source); };
  expect_operations(device, {operation}, {.sources = all('a'), .elements = drawn});
  drawn.resize(400);
  expect_operations(device, {operation}, {.sources = all('l'), .literals = drawn});
  drawn.resize(40);
  expect_operations(device, {operation}, {.sources = all('p'), .runs = drawn});
}

TEST_P(Floats, SumsNextToTheSmallestNormal) {
  const auto draw = [](std::mt19937& random) {
    const double a = significand(random) * 0x1p-125;
    return Operands{close_to(a, random), close_to(a - tiny, random)};
  };
  expect_on_drawn(device(), "{0} + {1}", draw);
  expect_on_drawn(device(), "{0} - {1}", draw);
}

TEST_P(Floats, AReducedProductMayRoundUpToTheSmallestNormal) {
  // The first two give (1 - 2^-46) * 2^-126.
  std::vector<float> factors(300, 1);
  factors[0] = 0x1.000002p-126F;
  factors[1] = 0x1.fffffcp-1F;
  for (const std::size_t count : {300, 2}) {
    factors.resize(count);
    const Values product =
        result("let a = input(f32); let o = reduce(f32, prod); fn element(i) { o.add(a[i]) }",
               {.inputs = {{"a", f32s(factors)}}});
    EXPECT_EQ(product.bits, std::vector<Bits>{0x0080'0000});
  }
}

TEST_P(Floats, ProductsNextToTheSmallestNormal) {
  expect_on_drawn(device(), "{0} * {1}", [](std::mt19937& random) {
    const float a = significand(random) * 0x1p-60F;
    return Operands{bits_of(a), close_to(double{tiny} / a, random)};
  });
}

TEST_P(Floats, QuotientsNextToTheSmallestNormal) {
  expect_on_drawn(device(), "{0} / {1}", [](std::mt19937& random) {
    const float b = random() % 4 == 0 ? 0x1p60F : significand(random) * 0x1p60F;
    return Operands{close_to(double{tiny} * b, random), bits_of(b)};
  });
}

TEST_P(Floats, FusedResultsNextToTheSmallestNormal) {
  expect_on_drawn(device(), "fma({0}, {1}, {2})", [](std::mt19937& random) {
    const float a = significand(random) * 0x1p-60F;
    // The product is next to the threshold, or twice that, or far below any subnormal.
    const std::pair<double, float> kinds[] = {{1, 0.0F}, {2, tiny}, {0x1p-25, tiny}};
    const auto [product, c] = kinds[random() % 3];
    return Operands{bits_of(a), close_to(product * tiny / a, random), bits_of(c)};
  });
}

// Rounding to f64 first would turn these into ties.
TEST_P(Floats, FmaRoundsOnce) {
  expect_on_drawn(device(), "fma({0}, {1}, {2})", [](std::mt19937& random) {
    const float a = random() % 2 == 0 ? 0x1.000002p0F : significand(random);
    return Operands{bits_of(a), close_to(0x1p-24 / a, random), bits_of(significand(random))};
  });
}

TEST_P(Floats, NothingIsContractedOrReordered) {
  expect_rows({{"x[i] * x[i] + y[i]", f32s({0})},
               {"y[i] + x[i] * x[i]", f32s({0})},
               {"-y[i] - x[i] * x[i]", f32s({0})},
               {"fma(x[i], x[i], y[i])", f32s({0x1p-24F})},
               {"(big[i] + 1.0) - big[i]", f32s({0})},
               {"big[i] + 1.0 + 1.0", f32s({0x1p24F})},
               {"(x[i] + 16777216.0) - 16777216.0", f32s({2})},
               {"big[i] * 1e38 * 1e-30", f32s({infinity})},
               {"big[i] * 1e38 / 1e38", f32s({infinity})},
               {"big[i] * 1e38 - big[i] * 1e38", f32s({not_a_number})},
               {"{ let s = big[i]; for k in 0..64 { s += 1.0 }; s }", f32s({0x1p24F})},
               {"sqrt(two[i]) * sqrt(two[i])", f32s({0x1.fffffep0F})},
               {"f32(i32(big[i]) + 1) - big[i]", f32s({0})}},
              {.inputs = {{"x", f32s({1 + 0x1p-12F})},
                          {"y", f32s({-1 - 0x1p-11F})},
                          {"two", f32s({2})},
                          {"big", f32s({0x1p24F})}}});
}

TEST_P(Floats, IdentitiesThatHoldOnlyForReals) {
  const float n = not_a_number;
  expect_rows({{"a[i] + 0.0", f32s({0, 0, infinity, n, -2, 0})},
               {"0.0 - a[i]", f32s({0, 0, -infinity, n, 2, 0})},
               {"a[i] * 1.0", f32s({0, -0.0F, infinity, n, -2, -0.0F})},
               {"a[i] * 0.0", f32s({0, -0.0F, n, n, -0.0F, -0.0F})},
               {"a[i] - a[i]", f32s({0, 0, n, n, 0, 0})},
               {"a[i] / a[i]", f32s({n, n, n, n, 1, n})},
               {"-(a[i] - a[i])", f32s({-0.0F, -0.0F, n, n, -0.0F, -0.0F})},
               {"1.0 / a[i]", f32s({infinity, -infinity, 0, n, -0.5F, -infinity})},
               {"1.0 / (1.0 / a[i])", f32s({0, -0.0F, infinity, n, -2, -0.0F})},
               {"a[i] == a[i]", bools({1, 1, 1, 0, 1, 1})},
               {"a[i] < 0.0 || a[i] >= 0.0", bools({1, 1, 1, 0, 1, 1})},
               {"if a[i] < 0.0 { a[i] } else { 0.0 }", f32s({0, 0, 0, 0, -2, 0})},
               {"if a[i] > 0.0 { 0.0 } else { a[i] }", f32s({0, -0.0F, 0, n, -2, -0.0F})},
               {"if a[i] < 1.0 { a[i] } else { 1.0 }", f32s({0, -0.0F, 1, 1, -2, -0.0F})},
               {"if a[i] < 0.0 { -a[i] } else { a[i] }", f32s({0, -0.0F, infinity, n, 2, -0.0F})},
               {"if a[i] == 0.0 { 0.0 } else { a[i] }", f32s({0, 0, infinity, n, -2, 0})},
               {"f32(i32(a[i]))", f32s({0, 0, 0x1p31F, 0, -2, 0})}},
              {.inputs = {{"a", f32_bits({0, 0x80000000, 0x7F800000, 0xFFC00001, 0xC0000000, 0x80000001})}}});
}

// A driver that finds an operand to be zero may drop the operation, even when told to keep NaN and -0.
TEST_P(Floats, ZerosThatOnlyANativeCompilerFinds) {
  const float n = not_a_number;
  std::vector<Row> rows;
  for (const std::string zero : {"f32(i - i)", "f32(u32(i) >> 31 >> 1)", "f32(i != i)", "f32(i > 1000)",
                                 "select(i == i, 0.0, 1.0)", "from_bits(u32(i ^ i))", "floor(f32(i - i))",
                                 "({ let z = 0.0; while i + 5 == i limit 4 { z -= 0.25 }; z })",
                                 "(if i == i { 0.0 } else { a[i] / 3.0 / a[0] / a[1] / a[2] })"}) {
    rows.push_back({"a[i] * " + zero, f32s({0, -0.0F, n, n, -0.0F})});
    rows.push_back({"a[i] + " + zero, f32s({0, 0, infinity, n, -2})});
    rows.push_back({zero + " - a[i]", f32s({0, 0, -infinity, n, 2})});
    rows.push_back({zero + " / a[i]", f32s({n, n, 0, n, -0.0F})});
    rows.push_back({"fma(a[i], " + zero + ", -0.0)", f32s({0, -0.0F, n, n, -0.0F})});
    rows.push_back({"fma(a[i], 1.0, " + zero + ")", f32s({0, 0, infinity, n, -2})});
  }
  expect_rows(rows, {.inputs = {{"a", f32s({0, -0.0F, infinity, n, -2})}}});
}

TEST_P(Floats, ThereIsOneNaNAndItsSignIsPlus) {
  const Values canonical = u32s({0x7FC00000, 0x7FC00000, 0x7FC00000});
  expect_rows({{"to_bits(a[i])", canonical},
               {"to_bits(-a[i])", canonical},
               {"to_bits(sqrt(-1.0 - f32(i)))", canonical},
               {"to_bits(f32(i) * 0.0 * INF)", canonical},
               {"to_bits(from_bits(0xFF800001 + u32(i)))", canonical},
               {"to_bits(copysign(a[i], -1.0))", canonical},
               {"copysign(2.0, a[i])", f32s({2, 2, 2})},
               {"copysign(2.0, -a[i])", f32s({2, 2, 2})},
               {"copysign(2.0, INF - (INF + f32(i)))", f32s({2, 2, 2})}},
              {.inputs = {{"a", f32_bits({0x7FC00000, 0xFFFFFFFF, 0x7F800001})}}});
}

// A native compiler that saw through these to the constants would fold them by IEEE's rules. Each result is
// scaled up, so that a flush at the store cannot hide a subnormal.
TEST_P(Floats, ConstantsBehindLoopsAndSelectsFlush) {
  const std::string top_level = R"(
    const TINY: f32 = 1.17549435e-38
    fn selected(v: f32, i) { select(i >= 0, v, 1.0) }
    fn branched(v: f32, i) { if (i | 1) != 0 { v } else { 1.0 } }
    fn looped(v: f32, i) { let r = 1.0; for k in 0..2 { r = select(k == 1, v, r) }; r }
    fn masked(v: f32, i) { from_bits(to_bits(v) | (u32(i * (i + 1)) & 1)) }
    fn either(v: f32, i) { select(i == 1, v, v * 1.0) })";
  std::vector<Row> rows;
  const auto both = [](float value) { return f32s({value, value}); };
  for (const char* hide : {"selected", "branched", "looped", "masked", "either"}) {
    const auto add = [&](const char* pattern, float expected) {
      const std::string expression = fmt::format(fmt::runtime(pattern), hide);
      rows.push_back({"(" + expression + ") * 16777216.0", both(expected)});
    };
    add("{0}(TINY, i) * {0}(0.99999994, i)", 0);
    add("{0}(TINY, i) * 0.5", 0);
    add("{0}(-TINY, i) / 2.0", -0.0F);
    add("{0}(TINY * 1.5, i) - TINY", 0);
    add("fma({0}(TINY, i), 0.5, 0.0)", 0);
    add("fma({0}(TINY, i), 0.5, TINY)", 0x1.8p-102F);
  }
  rows.push_back({"{ let v = 1.0; for k in 0..127 { v *= 0.5 }; v * 16777216.0 }", both(0)});
  rows.push_back({"{ let v = TINY * 4.0; for k in 0..3 { v /= 2.0 }; v * 16777216.0 }", both(0)});
  rows.push_back({"select(i == 0, TINY, TINY * 2.0) * 0.5 * 16777216.0", f32s({0, 0x1p-102F})});
  rows.push_back({"select(i == 0, TINY, 1.0) * 0.99999994 > 0.0", bools({0, 1})});
  rows.push_back({"f32(i + 1) * TINY * 0.5 * 2.0", f32s({0, 0x1p-125F})});
  expect_rows(rows, {}, top_level);
}

/// The thread's whole floating-point mode, without the flags that record past exceptions.
std::pair<int, unsigned> float_mode() {
#if defined(__x86_64__)
  return {std::fegetround(), _mm_getcsr() & ~0x3FU};
#else
  return {std::fegetround(), 0};
#endif
}

void set_float_mode(int rounding, [[maybe_unused]] bool flush) {
  std::fesetenv(FE_DFL_ENV);
  std::fesetround(rounding);
#if defined(__x86_64__)
  constexpr unsigned flush_and_denormals_are_zero = 0x8040;
  if (flush) _mm_setcsr(_mm_getcsr() | flush_and_denormals_are_zero);
#endif
}

TEST_P(Floats, TheCallersModeNeitherMattersNorChanges) {
  constexpr int count = 20'000;
  const auto all = [](auto value) { return tabulate(count, [value](int) { return value; }); };
  const Job job{.inputs = {{"one", all(1.0F)}}, .params = {{"p", 0.7}, {"q", 1.0}}, .threads = 3};
  const std::vector<Row> rows = {{"one[i] / 3.0", all(0x1.555556p-2F)},
                                 {"one[i] + 1e-10", all(1.0F)},
                                 {"1.0 / 3.0", all(0x1.555556p-2F)},
                                 {"0.1", all(0.1F)},
                                 {"0.7", all(0.7F)},
                                 {"p", all(0.7F)},
                                 {"q / 3.0 + (q + 1e-10)", all(0x1.555556p0F)},
                                 {"round(one[i] * 2.5) + round(one[i] * 3.5)", all(6.0F)},
                                 {"f32(i32(one[i]) + 16777216)", all(0x1p24F)},
                                 {"one[i] - one[i]", all(0.0F)},
                                 {"one[i] * 1.17549435e-38 * 0.5 > 0.0", all(false)}};
  const std::pair<int, bool> modes[] = {
      {FE_UPWARD, false}, {FE_DOWNWARD, true}, {FE_TOWARDZERO, false}, {FE_TONEAREST, true}};
  for (const auto& [rounding, flush] : modes) {
    set_float_mode(rounding, flush);
    const auto before = float_mode();
    EXPECT_NO_THROW(expect_rows(rows, job, "let p = param(f32)\nlet q = param(f32)"));
    EXPECT_EQ(float_mode(), before);
    set_float_mode(FE_TONEAREST, false);
  }
}

}  // namespace
}  // namespace bridle::test
