// Branches, loops and jumps that neighbouring elements take differently, against the same code in C++.
#include "conformance/fixture.hpp"

#include <fmt/format.h>

namespace bridle::test {
namespace {

using ControlFlow = Conformance;
BRIDLE_ON_EACH_DEVICE(ControlFlow);

constexpr int elements = 131;

/// Three nested loops of up to three turns, with a jump in the one at `depth`. Each step is recorded in a
/// hash.
struct Nest {
  std::string jump;
  int depth;

  /// `head` starts a loop in which `k{0}` counts from 0 to `n{0}`.
  std::string source(const char* head, int level = 0) const {
    if (level == 3) return "";
    const std::string leave =
        fmt::format("if (s >> 3) % 5 == 0 {{ s += 7; {} }}\n", jump == "return" ? "return s + 9" : jump);
    return fmt::format(
        "let n{0} = (i >> (2 * {0})) & 3\n{1}\ns = s * 31 + u32(k{0} + i)\n{2}{3}s ^= {0} + 1\n}}\n", level,
        fmt::format(fmt::runtime(head), level), level == depth ? leave : "", source(head, level + 1));
  }

  /// Whether the function goes on.
  bool model(int i, std::uint32_t& s, int level = 0) const {
    if (level == 3) return true;
    for (int k = 0; k <= ((i >> (2 * level)) & 3); ++k) {
      s = s * 31 + static_cast<std::uint32_t>(k + i);
      if (level == depth && (s >> 3) % 5 == 0) {
        s += 7;
        if (jump == "break") break;
        if (jump == "continue") continue;
        s += 9;
        return false;
      }
      if (!model(i, s, level + 1)) return false;
      s ^= static_cast<std::uint32_t>(level + 1);
    }
    return true;
  }
};

TEST_P(ControlFlow, EachJumpAtEachDepthOfEachLoop) {
  for (const char* head :
       {"for k{0} in 0..n{0} + 1 limit 4 {{", "let k{0} = -1\nwhile k{0} < n{0} limit 4 {{ k{0} += 1",
        "let k{0} = -1\nloop limit 5 {{ k{0} += 1; if k{0} > n{0} {{ break }}",
        "for k{0} in 0..4 {{ if k{0} > n{0} {{ continue }}"}) {
    std::string helpers;
    std::vector<Row> rows;
    for (const char* jump : {"break", "continue", "return"}) {
      for (int depth = 0; depth < 3; ++depth) {
        const Nest nest{jump, depth};
        const std::string helper = fmt::format("{}_at_{}(i)", jump, depth);
        helpers += fmt::format("fn {} {{\nlet s: u32 = 1\n{}s\n}}\n", helper, nest.source(head));
        rows.push_back({helper, tabulate(elements, [&](int i) {
                          std::uint32_t s = 1;
                          nest.model(i, s);
                          return s;
                        })});
      }
    }
    SCOPED_TRACE(head);
    expect_rows(rows, {}, helpers);
  }
}

TEST_P(ControlFlow, JumpsInsideExpressions) {
  const std::string helpers = R"(
    fn in_operand(i) {
      let s = 0
      for k in 0..9 { s += k * if k == i % 11 { break } else if k % 3 == i % 3 { continue } else { 2 } }
      s
    }
    fn in_argument(i) { max(i, { if i % 4 == 1 { return -i }; 50 }) + 1 }
    fn in_condition(i) {
      let s = 0
      for k in 0..6 { if k > 1 && { if k == i % 7 { break }; k % 2 == 0 } { s += 10 } else { s += 1 } }
      s
    }
    fn in_bound(i) {
      let s = 0
      for j in 0..4 { for k in 0..(if j == i % 5 { break } else { j }) limit 3 { s += 1 } }
      s
    }
    fn in_index(i) { a[if i >= len(a) { return -1 } else { i }] })";
  const auto in_operand = [](int i) {
    int s = 0;
    for (int k = 0; k < 9 && k != i % 11; ++k) s += k % 3 == i % 3 ? 0 : 2 * k;
    return s;
  };
  const auto in_condition = [](int i) { return std::array{24, 24, 2, 12, 13, 23, 24}[i % 7]; };
  expect_rows(
      {{"in_operand(i)", tabulate(elements, in_operand)},
       {"in_argument(i)", tabulate(elements, [](int i) { return i % 4 == 1 ? -i : std::max(i, 50) + 1; })},
       {"in_condition(i)", tabulate(elements, in_condition)},
       {"in_bound(i)", tabulate(elements, [](int i) { return std::array{0, 0, 1, 3, 6}[i % 5]; })},
       {"in_index(i)", tabulate(elements, [](int i) { return i < 3 ? 5 + i : -1; })}},
      {.inputs = {{"a", i32s({5, 6, 7})}}}, helpers);
}

// These values are the same in every lane that is still in the loop, but not once lanes have left it.
TEST_P(ControlFlow, UniformValuesLeaveADivergentLoop) {
  const auto each = [](auto value) { return tabulate(elements, value); };
  expect_rows({{"{ let k = 0; while k < i % 9 { k += 1 }; k }", each([](int i) { return i % 9; })},
               {"{ let v = -1; for k in 0..8 { v = k; if k == i % 13 { break } }; v }",
                each([](int i) { return std::min(i % 13, 7); })},
               {"{ let v = 0; for k in 0..8 { if k > i % 5 { continue }; v += 1 }; v }",
                each([](int i) { return i % 5 + 1; })},
               {"{ let v = 3; if i % 3 == 0 { v = 4 }; let s = 0; for k in 0..v limit 4 { s += k }; s }",
                each([](int i) { return i % 3 == 0 ? 6 : 3; })},
               {"{ let k = 0; while k < i % 3 { k += 1 }; a[k] }", each([](int i) { return 5 + i % 3; })},
               {"{ let k = i; while k < 2 * i && k < i + 3 { k += 1 }; k }",
                each([](int i) { return i + std::min(i, 3); })},
               {"{ let p = 1; let q = 2; for k in 0..i % 4 limit 3 { let t = p; p = q; q = t }; p * 10 + q }",
                each([](int i) { return i % 2 == 0 ? 12 : 21; })},
               {"{ let p = 0; let q = 0; let r = 0; for k in 0..3 { r = q; q = p; p = i }; r }",
                each([](int i) { return i; })}},
              {.inputs = {{"a", i32s({5, 6, 7})}}});
}

// A driver removes such a loop, and must learn nothing from the exits that Bridle adds to it.
TEST_P(ControlFlow, ALoopThatNeverTurnsAgain) {
  const std::string source = R"(
    let a = input(u64)
    let o = output(i32)
    fn element(i) {
      for k in 0..mod(1, 8) limit 7 {
        if (u64(i) > 1) != (a[1] > 1) { break }
        return
      }
      o[i] = 1
    })";
  EXPECT_EQ(result(source, {.inputs = {{"a", array_of(DataType::u64, {5, 5})}}, .shape = Shape{5}}),
            i32s({1, 1, 0, 0, 0}));
}

TEST_P(ControlFlow, ForLoopRanges) {
  const auto turns = [](const std::string& range) {
    return "{ let s = 0; for k in " + range + " { s += 1 }; s }";
  };
  expect_rows(
      {{turns("3..3"), i32s({0, 0, 0})},
       {turns("5..2"), i32s({0, 0, 0})},
       {turns("-2..i"), i32s({2, 3, 4})},
       {turns("i..1"), i32s({1, 0, 0})},
       {turns("i - 2..i + 3"), i32s({5, 5, 5})},
       {turns("2147483645 + i..2147483647"), i32s({2, 1, 0})},
       {turns("2147483647 - i..-2147483648"), i32s({0, 0, 0})},
       {turns("u32(0x7FFFFFFF)..0x80000001 + u32(i)"), i32s({2, 3, 4})},
       {turns("u32(0xFFFFFFFD) + u32(i)..0xFFFFFFFF"), i32s({2, 1, 0})},
       {"{ let n = i + 1; let s = 0; for k in 0..n { n += 1; s += 1 }; s }", i32s({1, 2, 3})},
       {"{ let n = i; let s = 0; for k in n..n + 2 { n += 5; s += k }; s }", i32s({1, 3, 5})},
       {"{ let s = 0; for k in -2147483648..2147483647 - i limit 9 { s += 1; if s > i { break } }; s }",
        i32s({1, 2, 3})}});
}

TEST_P(ControlFlow, AWhileConditionRunsOnceMoreThanTheBody) {
  expect_rows({{"{ let c = 0; let k = 0; while { c += 1; k < i } { k += 1; if k > 1 { continue } }; c }",
                i32s({1, 2, 3, 4})},
               {"{ let c = 0; while { c += 1; true } { if c > i { break } }; c }", i32s({1, 2, 3, 4})}});
}

TEST_P(ControlFlow, HelpersReturnEarly) {
  const std::string helpers = R"(
    fn least_factor(n) {
      if n < 2 { return 0 }
      for d in 2..12 { if n % d == 0 { return d } }
      n
    }
    fn factors(n) {
      let count = 0
      loop limit 8 {
        let d = least_factor(n)
        if d == 0 { return count }
        n /= d
        count += 1
      }
      -1
    }
    fn grade(n) -> f32 { if n < 10 { return 0.5 } else if n < 70 { return 1.5 } else { return 2.5 } })";
  const auto factors = [](int n) {
    int count = 0;
    for (int d = 2; n > 1; ++d) {
      for (; n % d == 0; n /= d) ++count;
    }
    return count;
  };
  expect_rows({{"factors(i)", tabulate(elements, factors)},
               {"grade(i)", tabulate(elements, [](int i) { return i < 10   ? 0.5F
                                                                  : i < 70 ? 1.5F
                                                                           : 2.5F; })}},
              {}, helpers);
}

TEST_P(ControlFlow, TheEntryReturnsWithWhatItHasWritten) {
  const std::string source = R"(
    let o = output(i32)
    fn add(i, v) {
      if v == 4 { return }
      o[i] += v
    }
    fn element(i) {
      if i % 10 == 9 { return }
      for k in 0..50 {
        if k % 2 == 1 { continue }
        if k > i { break }
        add(i, k)
        if o[i] > 100 { return }
      }
      o[i] = -o[i]
    })";
  const auto model = [](int i) {
    int sum = 0;
    for (int k = 0; k <= i && sum <= 100 && i % 10 != 9; k += 2) sum += k == 4 ? 0 : k;
    return sum > 100 ? sum : -sum;
  };
  EXPECT_EQ(result(source, {.shape = Shape{elements}}), tabulate(elements, model));
}

TEST_P(ControlFlow, LongDivergentLoops) {
  const auto collatz = [](int i) {
    int steps = 0;
    for (int n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
    return steps;
  };
  expect_rows(
      {{"{ let n = i + 1; let s = 0; while n != 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; s += 1 "
        "}; s }",
        tabulate(3000, collatz)}});
}

}  // namespace
}  // namespace bridle::test
