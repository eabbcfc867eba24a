#include "lang/helpers.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

namespace bridle::test {
namespace {

using testing::HasSubstr;

// Helper k calls helper k - 1 so many times.
std::string tower(int height, int calls) {
  std::string source = "fn g0(x) { x + 1 }\n";
  for (int k = 1; k <= height; ++k) {
    source += fmt::format("fn g{}(x) {{ {}x{} }}\n", k, repeated(fmt::format("g{}(", k - 1), calls),
                          repeated(")", calls));
  }
  return source;
}

TEST(Limits, OnTheSource) {
  const std::string source = kernel_with("");
  EXPECT_EQ(verdict(source, {.source_bytes = source.size()}), "accepted");
  EXPECT_THAT(verdict(source, {.source_bytes = source.size() - 1}), HasSubstr("bytes"));
}

TEST(Limits, OnTokens) {
  const std::string source = "fn element(i) { /* Comments are free. */ }";
  EXPECT_EQ(verdict(source, {.tokens = 7}), "accepted");
  EXPECT_THAT(verdict(source, {.tokens = 6}), HasSubstr("symbols: the most allowed is 6"));
  EXPECT_THAT(verdict(kernel_with("o[i] = i" + repeated("+i", 100'000))),
              HasSubstr("most allowed is 200000"));
  EXPECT_EQ(verdict("const T = [" + repeated("7, ", 16'384) + "]\n" + kernel_with("o[i] = T[i]")),
            "accepted");
}

TEST(Limits, OnNesting) {
  const std::string source = kernel_with("o[i] = ((1))");
  EXPECT_EQ(verdict(source, {.nesting = 3}), "accepted");
  EXPECT_THAT(verdict(source, {.nesting = 2}), HasSubstr("nested more than 2 deep"));
}

TEST(Limits, NoKindOfNestingOverflowsTheStack) {
  for (const char* opening : {"(", "[", "P { x: ", "match ", "match i { _ => ", "-", "{", "abs(", "a[", "if ",
                              "while ", "if true {} else ", "loop limit ", "{ return "}) {
    const std::string body = repeated(
        std::string_view(opening).starts_with("while") || std::string_view(opening).starts_with("loop")
            ? opening + std::string("{")
            : opening,
        100'000);
    EXPECT_THAT(verdict(kernel_with(body)), HasSubstr("nested more than 256 deep")) << opening;
  }
  EXPECT_THAT(verdict(tower(15'000, 1) + kernel_with("o[i] = g15000(i)")),
              HasSubstr("nested more than 256 deep"));
  EXPECT_EQ(verdict(tower(250, 1) + kernel_with("o[i] = g250(i)")), "accepted");
}

TEST(Limits, LengthIsNotNesting) {
  EXPECT_EQ(verdict(kernel_with("o[i] = i" + repeated(" + i", 30'000))), "accepted");
  EXPECT_EQ(verdict(kernel_with("o[i] = 0" + repeated(" + (1 << i)", 10'000))), "accepted");
  EXPECT_EQ(verdict(kernel_with("o[i] = int(true" + repeated(" && i > n", 10'000) + ")")), "accepted");
  EXPECT_EQ(verdict(kernel_with("o[i] = int(vec2(a[i])" + repeated(".yx", 50'000) + ".x)")), "accepted");
  std::string arms;
  for (int k = 0; k < 5000; ++k) arms += fmt::format("{0} => i + {0}\n", k);
  EXPECT_EQ(verdict(kernel_with("o[i] = match i {\n" + arms + "_ => 0 }")), "accepted");
  std::string constants = "const C0 = 1\n";
  for (int k = 15'000; k > 0; --k) constants += fmt::format("const C{} = C{} * C{}\n", k, k - 1, k - 1);
  EXPECT_EQ(verdict(constants + kernel_with("o[i] = C15000")), "accepted");
}

TEST(Limits, OnOperationsAfterInlining) {
  const std::string source = tower(5, 2) + kernel_with("o[i] = g5(i)");
  EXPECT_EQ(verdict(source, {.operations = 1000}), "accepted");
  EXPECT_THAT(verdict(source, {.operations = 32}), HasSubstr("more than 32 operations"));
  EXPECT_THAT(verdict(tower(100, 2) + kernel_with("o[i] = g100(i)")), HasSubstr("1048576 operations"));
  EXPECT_THAT(verdict(tower(100, 2) + "const C = g100(1)\n" + kernel_with("")),
              HasSubstr("1048576 operations"));
  EXPECT_EQ(verdict(tower(100, 2) + kernel_with("o[i] = g3(i)")), "accepted");
}

TEST(Limits, OnTypes) {
  EXPECT_EQ(verdict("let t = input([u8; 65536])\n" + kernel_with("o[i] = t[i][n]")), "accepted");
  EXPECT_THAT(verdict("let t = input([u8; 65537])\n" + kernel_with("")), HasSubstr("65537 bytes"));
  EXPECT_THAT(verdict(kernel_with("let t = [[[0; 100000000000]; 4]; 4]")),
              HasSubstr("most allowed is 65536"));
  EXPECT_THAT(verdict(kernel_with("let t = [0.0; 5]"), {.local_bytes = 16}), HasSubstr("20 bytes"));
  EXPECT_THAT(verdict(kernel_with("let t: " + repeated("[", 100'000))),
              HasSubstr("nested more than 256 deep"));

  const auto structs = [](int count, const char* second_field) {
    std::string source = "struct S0 { a: u8 }\n";
    for (int k = count; k > 0; --k)
      source += fmt::format("struct S{} {{ a: S{}, {} }}\n", k, k - 1,
                            fmt::format(fmt::runtime(second_field), k - 1));
    return source + kernel_with("");
  };
  EXPECT_EQ(verdict(structs(16, "b: S{}")), "accepted");
  EXPECT_THAT(verdict(structs(100, "b: S{}")), HasSubstr("131072 bytes"));
  EXPECT_THAT(verdict(structs(20'000, "")), HasSubstr("nested more than 256 deep"));
}

TEST(Limits, OnAnElementsArrays) {
  const std::string array = "let t = [i; 10000]\nt[n] += 1\no[i] += t[i]\n";
  EXPECT_EQ(verdict(kernel_with(array)), "accepted");
  EXPECT_THAT(verdict(kernel_with(array + array)), HasSubstr("80000 bytes"));
  EXPECT_EQ(verdict(kernel_with(repeated("{\n" + array + "}\n", 10))), "accepted");
  EXPECT_EQ(
      verdict("fn made(k) {\nlet t = [0; 16000]\nt[k] = 1\nt\n}\n" +
              kernel_with(repeated("o[i] += made(i)[n]\n", 10) + "let t = made(i)\nt[0] = 2\no[i] += t[n]")),
      "accepted");
}

constexpr const char* too_large = "compiling it has taken the most allowed";

std::string doubled_records(int height) {
  std::string source = "struct S0 { a: f32 }\n";
  for (int k = 1; k <= height; ++k) source += fmt::format("struct S{0} {{ a: S{1}, b: S{1} }}\n", k, k - 1);
  return source;
}

TEST(Limits, OnSteps) {
  const std::string source = kernel_with("let m = mat4(a[i])\n" + repeated("m = m * m\n", 10));
  EXPECT_EQ(verdict(source, {.steps = 100'000}), "accepted");
  EXPECT_THAT(verdict(source, {.steps = 10'000}), HasSubstr("the most allowed, 10000 steps"));
}

// A later release must take what this one does.
TEST(Limits, StepsLeaveRoomForTheSizesInTheManual) {
  EXPECT_EQ(verdict(kernel_with("o[i] = i" + repeated(" + i", 30'000))), "accepted");
  EXPECT_EQ(verdict(kernel_with(repeated("if i == n { return }\no[i] += 1\n", 3500))), "accepted");
  EXPECT_EQ(verdict(tower(13, 2) + kernel_with("o[i] = g13(g13(g13(i)))")), "accepted");
}

TEST(Limits, AggregatesCountAsTheyAreWrittenOut) {
  const std::string wide = doubled_records(14);
  EXPECT_THAT(verdict(wide + "let s = input(S14)\n" + kernel_with(repeated("let v = s[i]\n", 10'000))),
              HasSubstr(too_large));
  std::string declarations;
  for (int k = 0; k < 1000; ++k) declarations += fmt::format("let s{} = input(S14)\n", k);
  EXPECT_THAT(verdict(wide + declarations + kernel_with("")), HasSubstr(too_large));
  EXPECT_THAT(verdict("let h = scatter([f64; 8000], sum, 4)\n" + kernel_with("h[i].add([f64(i); 8000])")),
              HasSubstr(too_large));
}

// Each call has a literal of its own, and so the helper is checked anew.
TEST(Limits, AHelperCountsForEachTimeThatItIsChecked) {
  const auto specialised = [](int height, const std::string& statement) {
    std::string source = "fn g0(v) { " + statement + "; v }\n";
    for (int k = 1; k <= height; ++k)
      source += fmt::format("fn g{0}(v) {{ g{1}(v * 2.0) + g{1}(v * 2.0 + 1.0) }}\n", k, k - 1);
    return source + kernel_with(fmt::format("o[i] = int(g{}(1.0))", height));
  };
  for (const std::string& statement :
       {"let w = 0." + repeated("1", 100'000), repeated("{ let m = mat4(v" + repeated(", 1", 15) + ") }", 20),
        "let w = f64(" + repeated("[", 200) + "1.0" + repeated("]", 200) + ")",
        repeated("{ let w = f64(1.7e308) % 3e-320 }", 100)}) {
    EXPECT_EQ(verdict(specialised(2, statement)), "accepted") << statement.substr(0, 30);
    EXPECT_THAT(verdict(specialised(10, statement)), HasSubstr(too_large)) << statement.substr(0, 30);
  }
}

TEST(Limits, WhatIsWalkedForEachUseCounts) {
  std::string arms;
  std::string leaves;
  for (int k = 0; k < 4000; ++k) arms += fmt::format("{} => loop {{}}\n", k);
  for (int k = 0; k < 60; ++k) leaves += fmt::format("let r{} = reduce([u8; 65536], argmax)\n", k);
  for (const std::string& source :
       {"domain({" + repeated("let q = 1; ", 3000) + "1 }" + repeated(", 1", 10'000) + ")\n" +
            kernel_with(""),
        doubled_records(12) + "struct W { a: S12, t: [f32; 17] }\nlet w = input(W)\n" +
            kernel_with("let v = match i {\n" + arms + "_ => w[i] }"),
        leaves + kernel_with("")}) {
    EXPECT_THAT(verdict(source), HasSubstr(too_large)) << source.substr(0, 30);
  }
}

// A run evaluates them before it is admitted.
TEST(Limits, OnStaticCalls) {
  const auto remainders = [](const char* operand) {
    return "let p = param(f64)\n" +
           kernel_with("let x = f64(i)\n" + repeated(fmt::format("x += {} % p\n", operand), 9000));
  };
  EXPECT_EQ(verdict(remainders("x")), "accepted");
  EXPECT_THAT(verdict(remainders("p")), HasSubstr(too_large));
}

TEST(Limits, OnVariablesTimesExits) {
  const auto square = [](int side) {
    std::string declared;
    std::string turn;
    for (int k = 0; k < side; ++k) {
      declared += fmt::format("let v{} = i\n", k);
      turn += fmt::format("v{0} += 1\nif v{0} > n {{ break }}\n", k);
    }
    return kernel_with(declared + "loop {\n" + turn + "}");
  };
  EXPECT_EQ(verdict(square(500)), "accepted");
  EXPECT_THAT(verdict(square(2000)), HasSubstr(too_large));
}

TEST(Limits, ALoopPassesOnOnlyTheFieldsThatItAssigns) {
  const auto carried = [](const std::string& part) {
    const ir::Kernel kernel =
        compiled("struct P { big: mat4, more: mat4, x: f32 }\nlet ps = input(P)\n" +
                 kernel_with("let p = ps[i]\nfor k in 0..n { p" + part + " = ps[k]" + part + " }"));
    return std::ranges::find(kernel.entry.body.code, ir::Op::loop, &ir::Instruction::op)->operands.size();
  };
  EXPECT_EQ(carried("") - carried(".x"), 32);
}

TEST(Limits, OnEvaluatingConstants) {
  const auto summing = [](const char* turns) {
    return fmt::format("const C = {{ let s = 0\n for j in 0..{0} {{ for k in 0..{0} {{ s += k }} }}\n s }}\n",
                       turns) +
           kernel_with("");
  };
  EXPECT_EQ(verdict(summing("10"), {.operations = 1000}), "accepted");
  EXPECT_THAT(verdict(summing("10"), {.operations = 100}), HasSubstr("more than 100 operations"));
  EXPECT_THAT(verdict(summing("2000000000")), HasSubstr(too_large));
  EXPECT_THAT(verdict(summing("2000000000"), {.steps = 1 << 24}), HasSubstr("1048576 operations"));
  EXPECT_THAT(verdict("const C = { let s = 0\n while s >= 0 { s += 1 }\n s }\n" + kernel_with("")),
              HasSubstr("passes its limit"));
}

TEST(Limits, OnCopiesInConstants) {
  const auto reading = [](const std::string& place) {
    return "const C = { let t = [[1.0; 5000]; 2]; t[0][0] = 2.0; let s = 0.0\nfor k in 0..100000 { s += " +
           place + "[k & 7] }\ns }\n" + kernel_with("");
  };
  EXPECT_EQ(verdict(reading("t[1]")), "accepted");
  EXPECT_THAT(verdict(reading("f32(t[1])")), HasSubstr(too_large));
}

TEST(Limits, OnFoldingPartsOfLargeConstants) {
  const auto doubling = [](const char* first, const char* second) {
    std::string source = "struct S0 { a: f32 }\nconst C0 = S0 { a: 1.0 }\n";
    for (int k = 1; k <= 10; ++k) {
      source += fmt::format("struct S{0} {{ a: S{1}, b: S{1} }}\nconst C{0} = S{0} {{ a: C{1}, b: C{1} }}\n",
                            k, k - 1);
      source += fmt::format("fn g{0}(x) {{ g{1}({2}) + g{1}({3}) }}\n", k, k - 1, first, second);
    }
    return source + "fn g0(x) { x + C10" + repeated(".a", 11) + " }\n" + kernel_with("o[i] = int(g10(1.0))");
  };
  EXPECT_EQ(verdict(doubling("1.0", "2.0")), "accepted");
  EXPECT_THAT(verdict(doubling("x * 2.0", "x * 2.0 + 1.0")), HasSubstr(too_large));
  EXPECT_EQ(verdict("const T: [i32; 16000] = [1; 16000]\n" + kernel_with(repeated("o[i] += T[9]\n", 3500))),
            "accepted");
}

}  // namespace
}  // namespace bridle::test
