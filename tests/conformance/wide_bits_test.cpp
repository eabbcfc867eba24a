// Single bits and rotations of 64-bit integers, which compilers like to find and rewrite.
#include "conformance/fixture.hpp"

#include <bit>
#include <functional>

namespace bridle::test {
namespace {

using WideBits = Conformance;
BRIDLE_ON_EACH_DEVICE(WideBits);

using Wide = std::uint64_t;

/// An expression in `x` and the bool `c`, and what it gives.
struct WideForm {
  std::string text;
  std::function<Wide(Wide x, bool c)> value;
};

Wide wide_sample(int k) { return k < 32 ? Wide(k) : Wide(k) * 0x9E3779B97F4A7C15; }
bool bool_sample(int k) { return k % 3 > 0; }

std::string source_with(const std::string& body) {
  return "let a = input(u64); let y = input(i64); let o = output(u64)\nfn f(x, c) {\n" + body +
         "\n}\nfn element(i) { o[i] = f(a[i], y[i] > 0) }";
}

Job job_of_samples() {
  return {.inputs = {{"a", tabulate(64, wide_sample)},
                     {"y", tabulate(64, [](int k) { return std::int64_t{bool_sample(k) ? 7 : 0}; })}}};
}

Wide wide(bool c) { return c ? 1 : 0; }

TEST_P(WideBits, OneBitDecidesABranch) {
  const std::vector<WideForm> mixes = {
      {"x + u64(c)", [](Wide x, bool c) { return x + wide(c); }},
      {"u64(c) - x", [](Wide x, bool c) { return wide(c) - x; }},
      {"x - u64(i32(c))", [](Wide x, bool c) { return x - wide(c); }},
      {"x ^ u64(c)", [](Wide x, bool c) { return x ^ wide(c); }},
      {"x | u64(c)", [](Wide x, bool c) { return x | wide(c); }},
      {"x & u64(c)", [](Wide x, bool c) { return x & wide(c); }},
      {"x * x * 3", [](Wide x, bool /*c*/) { return x * x * 3; }},
      {"if c { x - 1 } else { x }", [](Wide x, bool c) { return x - wide(c); }},
      {"if c { ~x } else { 0 - x }", [](Wide x, bool c) { return c ? ~x : 0 - x; }},
      {"if c { u64((x & 1) == 0) } else { x & 1 }", [](Wide x, bool c) { return x % 2 ^ wide(c); }},
      {"(x & 1) * select(c, u64(3), u64(0))", [](Wide x, bool c) { return c ? x % 2 * 3 : 0; }}};
  for (const WideForm& mix : mixes) {
    const auto expected = [&](int k) {
      return mix.value(wide_sample(k), bool_sample(k)) % 2 == 0 ? 99 : wide_sample(k) % 64 / 3;
    };
    for (const std::string lowest :
         {"d & 1", "d % 2", "d << 63", "(d | ~u64(1)) + 2", "d - (d >> 1) - (d >> 1)", "d * (u64(1) << 63)",
          "i32(d) & 1", "u32(d) % 2", "u64(d << 62 << 1 >= u64(1) << 63)", "u64(i32(d) & 1) * 3 << 63"}) {
      const std::string source = source_with("let d = " + mix.text + "\nif i64((" + lowest +
                                             ") == 0) != 0 { return u64(99) }\nu64(f32(u32(x) % 64) / 3.0)");
      EXPECT_EQ(result(source, job_of_samples()), tabulate(64, expected)) << mix.text << ", " << lowest;
    }
  }
}

// The other operand is the same in every element, and comes from a branch.
TEST_P(WideBits, TheLowestOfADifference) {
  const std::string source = R"(
    let x = input(i64)
    let b = input(bool)
    let p = param(i32, 191)
    let o = output(i64)
    fn f(i) {
      if i64(((x[i] - i64(if p < 1 { b[p] } else { true })) & 1) == 0) != 0 { return i64(1) }
      i64(f32(x[i]) / 3.0)
    }
    fn element(i) { o[i] = f(i) })";
  const Job job{.inputs = {{"x", tabulate(64, [](int k) { return std::int64_t{k}; })}, {"b", bools({0})}}};
  EXPECT_EQ(result(source, job), tabulate(64, [](int k) { return std::int64_t{k % 2 == 1 ? 1 : k / 3}; }));
}

TEST_P(WideBits, RotationsAndWhatLooksLikeThem) {
  const auto with_sign = [](Wide x, int count) { return Wide(std::int64_t(x) >> count); };
  const std::vector<WideForm> forms = {
      {"rotl(x, 24)", [](Wide x, bool /*c*/) { return std::rotl(x, 24); }},
      {"u64(rotr(i64(x), 1))", [](Wide x, bool /*c*/) { return std::rotr(x, 1); }},
      {"x >> 7 ^ x << 57", [](Wide x, bool /*c*/) { return std::rotr(x, 7); }},
      {"x << 24 | x >> 39", [](Wide x, bool /*c*/) { return x << 24 | x >> 39; }},
      {"x << 24 & x >> 40", [](Wide /*x*/, bool /*c*/) { return Wide{0}; }},
      {"x << 24 | (x + u64(c) << 50) >> 40",
       [](Wide x, bool c) { return x << 24 | (x + wide(c)) << 50 >> 40; }},
      {"x << 24 | x >> 40 & 0x7FFFFF", [](Wide x, bool /*c*/) { return x << 24 | (x >> 40 & 0x7FFFFF); }},
      {"u64(i64(x) << 24 | i64(x) >> 40)", [=](Wide x, bool /*c*/) { return x << 24 | with_sign(x, 40); }},
      {"u64(i64(x) << 24 | i64(x) >> 40 & 0x1FFFFFF)",
       [=](Wide x, bool /*c*/) { return x << 24 | (with_sign(x, 40) & 0x1FFFFFF); }},
      {"(x | ~x) - (x & ~x)", [](Wide /*x*/, bool /*c*/) { return ~Wide{0}; }}};
  for (const WideForm& form : forms) {
    EXPECT_EQ(result(source_with(form.text), job_of_samples()),
              tabulate(64, [&](int k) { return form.value(wide_sample(k), bool_sample(k)); }))
        << form.text;
  }
}

}  // namespace
}  // namespace bridle::test
