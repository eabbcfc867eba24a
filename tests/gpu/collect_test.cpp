// Collectors at the sizes where a GPU's bundles, workgroups, rounds and tree levels end.
#include "gpu/helpers.hpp"
#include "gpu/runs.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

namespace bridle::test {
namespace {

constexpr int sizes[] = {1, 3, 16, 17, 33, 129, 1023, 1025, 4097, 70'001, 300'007};

// Of such different sizes that any other order of adding them gives other bits.
std::vector<float> rough_floats(int count) {
  std::mt19937 any;
  std::vector<float> values(count);
  for (float& value : values) {
    const auto exponent = static_cast<int>(any() % 24);
    value = std::ldexp(static_cast<float>(static_cast<int>(any())), -exponent);
  }
  return values;
}

float tree_sum(std::span<const float> leaves) {
  if (leaves.size() == 1) return leaves[0];
  const std::size_t left = std::bit_floor(leaves.size() - 1);
  return tree_sum(leaves.first(left)) + tree_sum(leaves.subspan(left));
}

TEST(Reduce, FollowsTheTree) {
  const Kernel kernel =
      shared_runtime().compile("let a = input(f32)\nlet o = reduce(f32, sum)\nfn element(i) { o.add(a[i]) }");
  const std::vector<float> all = rough_floats(20'000'003);
  std::vector<std::size_t> counts(std::begin(sizes), std::end(sizes));
  counts.push_back(all.size());
  for (const std::size_t count : counts) {
    const std::span<const float> a = std::span(all).first(count);
    EXPECT_EQ(result<float>(shared_runtime().run(kernel, Arguments().input("a", a), {.device = "gpu"}))[0],
              tree_sum(a))
        << count;
  }
}

TEST(Scan, FollowsTheTree) {
  const Kernel kernel =
      shared_runtime().compile("let a = input(f32)\nlet o = scan(f32, sum)\nfn element(i) { o.add(a[i]) }");
  for (const int count : sizes) {
    const std::vector<float> a = rough_floats(count);
    const std::vector<float> sums =
        result<float>(shared_runtime().run(kernel, Arguments().input("a", a), {.device = "gpu"}));
    for (int k = count - 1; k >= 0; k -= 1 + count / 300)
      ASSERT_EQ(sums[k], tree_sum(std::span(a).first(k + 1))) << k << " of " << count;
  }
}

TEST(Scan, GivesPlusZeroAndTheOneNan) {
  const std::vector<float> a{-0.0F, -0.0F, INFINITY, -INFINITY, 1};
  const Report report = run("let a = input(f32)\nlet o = scan(f32, sum)\nfn element(i) { o.add(a[i]) }",
                            Arguments().input("a", a));
  std::vector<std::uint32_t> bits;
  for (const float sum : result<float>(report)) bits.push_back(std::bit_cast<std::uint32_t>(sum));
  EXPECT_THAT(bits, testing::ElementsAre(0, 0, 0x7F800000, 0x7FC00000, 0x7FC00000));
}

struct Use {
  const char* name;
  const char* declarations;
  const char* body;  ///< It has the f32 `x` and the i32 `k`.
};

constexpr Use uses[] = {
    {"folds",
     "let s = reduce(f64, sum); let p = reduce(i32, prod); let m = reduce(f32, min); let w = reduce(i64, "
     "argmax)",
     "s.add(f64(x) / 3.0); p.add(k | 1); if k % 3 == 0 { m.add(x) }; w.add(i64(k % 50))"},
    {"reduce_in_a_loop", "let s = reduce(vec3, sum); let w = reduce(vec2, argmin)",
     "for j in 0..k & 3 limit 4 { s.add(vec3(x, float(j), 0.1)); w.add(vec2(x, float(j))) }"},
    {"wide_scans",
     "let s = scan(vec3, sum); let m = scan(i32, max); let n = scan(i64, sum); let d = scan(f64, sum)",
     "s.add(vec3(x, 0.1, -x)); m.add(k); n.add(i64(k)); d.add(f64(x) / 3.0)"},
    {"small_tables",
     "let c = scatter(i32, sum, 300); let s = scatter(i64, sum, 7); let m = scatter(f32, max, 9); let d = "
     "scatter(f64, min, 5)",
     "c[mod(k, 300)].add(1); s[i % 7].add(i64(k) * 99991); m[i % 9].add(x); d[i % 5].add(f64(x))"},
    {"large_tables",
     "let c = scatter(i32, sum, 5000); let m = scatter(u32, min, 3000); let s = scatter(f32, sum, 400)",
     "c[mod(k, 5000)].add(k); m[mod(k, 3000)].add(u32(k)); s[mod(k, 400)].add(x)"},
    {"exact_sums", "let s = scatter(f32, sum, 3); let d = scatter(f64, sum, 2)",
     "s[i % 3].add(x); d[i % 2].add(f64(x) / 3.0)"},
    {"filters", "let e = emit(f32); let b = emit(u8)",
     "if x > 0.0 { e.add(x) }; if k % 97 == 0 { b.add(k); b.add(i) }"},
    {"filters_records", "struct R { at: i64, h: [i16; 2] }; let e = emit(R)",
     "if x > 0.0 { e.add(R { at: i64(k), h: [i, k] }) }"},
    {"emits_from_loops", "struct R { at: i64, v: vec3, h: f16 }; let e = emit(R); let o = output(i32)",
     "for j in 0..k & 3 limit 4 { e.add(R { at: i64(i), v: vec3(x), h: float(j) }); o[i] += j }"},
    {"emits_what_it_wrote", "let e = emit(i32); let r = output(i32, 3)",
     "for j in 0..4 { r[i, mod(k + j, 3)] += j; e.add(r[i, mod(k, 3)]) }"},
};

class Collectors : public testing::TestWithParam<Use> {};

TEST_P(Collectors, AreAsInterpreted) {
  const std::string source = fmt::format(
      "let a = input(f32); {}\nfn element(i) {{\nlet x = a[i]; let k = i32(to_bits(x)) >> 2\n{}\n}}",
      GetParam().declarations, GetParam().body);
  for (const int count : {1, 1025, 70'001}) {
    const std::vector<float> a = rough_floats(count);
    expect_as_interpreted(source, Arguments().input("a", a));
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Collectors, testing::ValuesIn(uses),
                         [](const auto& test) { return test.param.name; });

TEST(Reduce, TakesAWideArray) {
  constexpr int lanes = 130;
  constexpr int count = 20'001;
  const Report report = run(
      fmt::format(
          "let o = reduce([i32; {0}], sum)\nfn element(i) {{\nlet t = [0; {0}]\nt[i % {0}] = i\no.add(t)\n}}",
          lanes),
      {.shape = Shape{count}});
  std::vector<std::int64_t> expected(lanes);
  for (int i = 0; i < count; ++i) expected[i % lanes] += i;
  EXPECT_EQ(result<std::int64_t>(report), expected);
}

// Each of these fills a digit's 64 bits in 256 adds, in a workgroup's bins and then in the table.
TEST(Scatter, CarriesBothWaysWhenADigitOverflows) {
  constexpr int count = 1 << 18;
  const std::vector<float> a{0x1.fffffep33F, -0x1.fffffep33F};
  for (const int slots : {2, 1000}) {
    Arguments arguments = Arguments().input("a", a);
    arguments.shape = {std::int64_t{2} * count};
    const std::vector<float> sums = result<float>(run(
        fmt::format(
            "let a = input(f32)\nlet o = scatter(f32, sum, {})\nfn element(i) {{ o[i % 2].add(a[i % 2]) }}",
            slots),
        arguments));
    EXPECT_EQ(sums[0], a[0] * count);
    EXPECT_EQ(sums[1], a[1] * count);
  }
}

TEST(Emit, OneElementMayEmitFarMoreThanTheOthers) {
  const int most = gpu_caps_loops() ? 60'000 : 5'000'000;
  const std::vector<int> n{1, most, 0, 2};
  const std::string source =
      "let n = input(i32)\nlet o = emit(i32)\nfn element(i) { for k in 0..n[i] limit 2000000000 { o.add(k) } "
      "}";
  std::vector<int> expected;
  for (const int count : n) {
    for (int k = 0; k < count; ++k) expected.push_back(k);
  }
  const Arguments arguments = Arguments().input("n", n);
  EXPECT_TRUE(result<int>(run(source, arguments, {.device = "gpu", .emit_limit = 4 * expected.size()})) ==
              expected);
  EXPECT_THAT([&] { run(source, arguments, {.device = "gpu", .emit_limit = 4 * expected.size() - 1}); },
              fails_with(Status::over_output));
}

TEST(Emit, ABudgetStopsAnEndlessEmitter) {
  const auto endless = [] {
    run("let o = emit(i32)\nfn element(i) { for a in 0..1073741824 { for b in 0..1073741824 { o.add(a ^ b) } "
        "} }",
        {.shape = Shape{3}}, {.device = "gpu", .budget = 100'000, .emit_limit = 16});
  };
  EXPECT_THAT(endless, fails_with(Status::over_budget));
}

TEST(Emit, SeesAnInoutsFirstValues) {
  std::vector<int> v(5000);
  std::iota(v.begin(), v.end(), 0);
  const std::vector<int> before = v;
  const Report report =
      run("let v = inout(i32)\nlet o = emit(i32)\nfn element(i) {\no.add(v[i])\nv[i] += 7\n}",
          Arguments().output("v", v));
  EXPECT_EQ(result<int>(report), before);
  EXPECT_EQ(v[4999], 5006);
}

}  // namespace
}  // namespace bridle::test
