// Reads outside an array and loops past their limits: which fault is reported, and when there is none.
#include "conformance/fixture.hpp"

namespace bridle::test {
namespace {

using Faults = Conformance;
BRIDLE_ON_EACH_DEVICE(Faults);

using enum Status;

/// The body starts on line 5.
std::string gathering(const std::string& body) {
  return "let a = input(i32)\nlet at = input(i32)\nlet o = output(i32)\nfn element(i) {\n" + body + "\n}";
}

Job reading_at(const Values& at) {
  return {.inputs = {{"a", i32s({10, 11, 12})}, {"at", at}}, .shape = at.shape};
}

TEST_P(Faults, NameTheElementLineBufferAndIndex) {
  const Kernel kernel = compile(gathering("o[i] = a[at[i]]"));
  EXPECT_EQ(result(kernel, reading_at(i32s({2, 0, 1}))), i32s({12, 10, 11}));
  for (const int index : {3, -1, highest, lowest, 1 << 30}) {
    EXPECT_TRUE(failed_with(run(kernel, reading_at(i32s({0, 2, index, 99}))), out_of_bounds,
                            {{"element", 2}, {"line", 5}, {"buffer", "a"}, {"index", index}}));
  }
  EXPECT_TRUE(failed_with(run(gathering("o[i] = a[u32(at[i])]"), reading_at(i32s({0, -1}))), out_of_bounds,
                          {{"element", 1}, {"index", std::int64_t{0xFFFFFFFF}}}));
}

TEST_P(Faults, InEachPatternOfReading) {
  const Kernel kernel = compile("let way = param(i32)\n" + gathering(R"(
    if way == 0 { o[i] = a[i] }
    if way == 1 { o[i] = a[i + 1] }
    if way == 2 { o[i] = a[i - 1] }
    if way == 3 { o[i] = a[2 * i] }
    if way == 4 { o[i] = a[30 - i] }
    if way == 5 && i >= 20 { o[i] = a[len(a)] }
    if way == 6 { o[i] = a[i + 2147483647] }
    if way == 7 { for k in i - 1..i + 2 { if k >= 0 { o[i] += a[k] } } }
    if way == 8 { let unused = a[i + 5] }
    if way == 9 { o[i] = a[i + 7] * 0 }
    if way == 10 { o[i] = select(i < 10, a[i + 9], 0) })"));
  const std::pair<int, int> element_and_index[] = {{37, 37}, {36, 37}, {0, -1},      {19, 38},
                                                   {31, -1}, {20, 37}, {0, highest}, {36, 37},
                                                   {32, 37}, {30, 37}, {28, 37}};
  Job job{.inputs = {{"a", tabulate(37, [](int i) { return i; })}, {"at", i32s({})}}, .shape = Shape{50}};
  for (std::int64_t way = 0; way < std::ssize(element_and_index); ++way) {
    job.params["way"] = way;
    const auto [element, index] = element_and_index[way];
    for (const Guard guard : {Guard::after, Guard::before}) {
      job.guard = guard;
      EXPECT_TRUE(failed_with(run(kernel, job), out_of_bounds,
                              {{"element", element}, {"index", index}, {"line", 7 + way}}));
    }
  }
}

TEST_P(Faults, AnEmptyInputHasNoIndex) {
  const Kernel kernel = compile(gathering("if at[i] > 0 { o[i] = a[0] }"));
  Job job{.inputs = {{"a", i32s({})}, {"at", i32s({0, 0, 0})}}, .shape = Shape{3}};
  EXPECT_EQ(result(kernel, job), i32s({0, 0, 0}));
  job.inputs["at"] = i32s({0, 1, 1});
  EXPECT_TRUE(failed_with(run(kernel, job), out_of_bounds, {{"element", 1}, {"index", 0}}));
}

TEST_P(Faults, EachAxisIsCheckedByItself) {
  const Kernel kernel = compile(R"(let a = input(i32)
    let at = input(i32)
    let o = output(i32)
    fn element(y, x) { o[y, x] = if y == 1 && x == 2 { a[at[0], at[1], at[2]] } else { 0 } })");
  const auto read = [&](const Values& at) {
    const Values a = tabulate(24, [](int i) { return i; }).shaped({2, 3, 4});
    return run(kernel, {.inputs = {{"a", a}, {"at", at}}, .shape = Shape{2, 5}});
  };
  EXPECT_EQ(read(i32s({1, 2, 3})).outputs["o"].bits.at(7), 23U);
  EXPECT_TRUE(failed_with(read(i32s({2, 0, 0})), out_of_bounds, {{"element", 7}, {"axis", 0}, {"index", 2}}));
  EXPECT_TRUE(failed_with(read(i32s({0, 3, 0})), out_of_bounds, {{"axis", 1}, {"index", 3}}));
  EXPECT_TRUE(failed_with(read(i32s({1, 0, -1})), out_of_bounds, {{"axis", 2}, {"index", -1}}));
  EXPECT_TRUE(failed_with(read(i32s({0, 1 << 30, 4})), out_of_bounds, {{"axis", 1}, {"index", 1 << 30}}));
}

TEST_P(Faults, TheLowestElementWinsHoweverLateItFaults) {
  const Kernel kernel = compile(gathering(R"(if at[i] == 1 { o[i] = a[-1] }
    for k in 0..20 { if at[i] == 2 && k == 19 { o[i] = a[k] } })"));
  for (const int first : {0, 5, 63, 64, 4097, 70'001, 99'999}) {
    Job job = reading_at(tabulate(100'000, [&](int i) { return i < first ? 0 : i == first ? 2 : 1; }));
    job.threads = 4;
    EXPECT_TRUE(
        failed_with(run(kernel, job), out_of_bounds, {{"element", first}, {"line", 6}, {"index", 19}}));
  }
}

TEST_P(Faults, AnElementsFirstInTimeWins) {
  const Kernel kernel = compile(gathering(R"(for k in 0..3 {
      if at[i] == 0 && k > 0 { o[i] += a[20 + k] }
      if at[i] == 0 { o[i] += a[10 + k] }
    }
    if at[i] == 1 { o[i] = a[8] + a[7] }
    if at[i] == 2 { o[i] = a[a[6] - 5] }
    if at[i] == 3 { loop limit 2 { o[i] += a[o[i] + 2] } }
    if at[i] == 4 { loop limit 1 { o[i] += a[o[i] + 2] }; o[i] = a[9] })"));
  const auto outcome = [&](int way) { return run(kernel, reading_at(i32s({-1, way, 0, 4}))); };
  EXPECT_TRUE(failed_with(outcome(0), out_of_bounds, {{"element", 1}, {"line", 7}, {"index", 10}}));
  EXPECT_TRUE(failed_with(outcome(1), out_of_bounds, {{"element", 1}, {"index", 8}}));
  EXPECT_TRUE(failed_with(outcome(2), out_of_bounds, {{"element", 1}, {"index", 6}}));
  EXPECT_TRUE(failed_with(outcome(3), out_of_bounds, {{"element", 1}, {"index", 14}}));
  EXPECT_TRUE(failed_with(outcome(4), loop_limit, {{"element", 1}, {"line", 12}}));
}

TEST_P(Faults, CodeThatIsNotReachedNeverFaults) {
  const Values found = i32s({11, -1, 10, -1, -1, 12, -1});
  const std::string helpers = R"(
    fn inside(k) { k >= 0 && k < len(a) }
    fn after_return(k) { if !inside(k) { return -1 }; a[k] })";
  expect_rows(
      {{"if inside(at[i]) { a[at[i]] } else { -1 }", found},
       {"after_return(at[i])", found},
       {"{ let v = -1; for k in 0..2 { if !inside(at[i]) { break }; v = a[at[i]] }; v }", found},
       {"{ let v = -1; for k in 0..2 { if !inside(at[i]) { continue }; v = a[at[i]] }; v }", found},
       {"inside(at[i]) && a[at[i]] > 10", bools({1, 0, 0, 0, 0, 1, 0})},
       {"!inside(at[i]) || a[at[i]] > 10", bools({1, 1, 0, 1, 1, 1, 1})},
       {"{ let k = i; let s = 0; while k < 3 { s += a[k]; k += 1 }; s }", i32s({33, 23, 12, 0, 0, 0, 0})},
       {"if i < len(a) { a[i] } else { 0 }", i32s({10, 11, 12, 0, 0, 0, 0})},
       {"if i > 6 { a[1000000] } else { 1 }", i32s({1, 1, 1, 1, 1, 1, 1})},
       {"{ let s = 1; for k in 0..len(a) - 3 { s += a[-5] }; s }", i32s({1, 1, 1, 1, 1, 1, 1})},
       {"{ if i > 6 { loop limit 3 { } }; 1 }", i32s({1, 1, 1, 1, 1, 1, 1})}},
      reading_at(i32s({1, 1 << 30, 0, lowest, 3, 2, -1})), helpers);
}

TEST_P(Faults, ALoopMayTakeExactlyItsLimit) {
  for (const std::string loop :
       {"while o[i] < at[i] limit n { o[i] += 1 }", "for k in 0..at[i] limit n { o[i] += 1 }",
        "for k in 0..at[i] limit n { o[i] += 1; if k > 1 { continue } }",
        "for k in 0..1000 limit n { o[i] += 1; if o[i] == at[i] { break } }",
        "loop limit n { o[i] += 1; if o[i] == at[i] { return } }"}) {
    SCOPED_TRACE(loop);
    const Kernel kernel = compile(gathering(loop) + "\nlet n = param(i32, 10)");
    Job job = reading_at(i32s({10, 3, 1, 10}));
    EXPECT_EQ(result(kernel, job), i32s({10, 3, 1, 10}));
    EXPECT_TRUE(failed_with(run(kernel, reading_at(i32s({10, 3, 11, 12}))), loop_limit,
                            {{"element", 2}, {"line", 5}}));
    job.params["n"] = std::int64_t{0};
    EXPECT_TRUE(failed_with(run(kernel, job), loop_limit, {{"element", 0}}));
    job.params["n"] = std::int64_t{-1};
    EXPECT_TRUE(failed_with(run(kernel, job), bad_input));
  }
}

TEST_P(Faults, TheDefaultLimitIs1024) {
  for (const std::string loop : {"while o[i] < at[i] { o[i] += 1 }", "for k in 0..at[i] { o[i] += 1 }",
                                 "loop { o[i] += 1; if o[i] == at[i] { break } }"}) {
    SCOPED_TRACE(loop);
    const Kernel kernel = compile(gathering(loop));
    EXPECT_EQ(result(kernel, reading_at(i32s({1024, 1}))), i32s({1024, 1}));
    EXPECT_TRUE(failed_with(run(kernel, reading_at(i32s({1024, 1025}))), loop_limit, {{"element", 1}}));
  }
}

TEST_P(Faults, StaticBoundsAndWindowsNeedNoLimit) {
  const auto turns = [](const std::string& range) {
    return "{ let s = 0; for k in " + range + " { s += 1 }; s }";
  };
  expect_rows({{turns("0..2000"), i32s({2000, 2000})},
               {turns("-r..r"), i32s({1200, 1200})},
               {turns("0..len(a) * 500 + extent(0)"), i32s({1002, 1002})},
               {turns("i - r..i + r + 1"), i32s({1201, 1201})},
               {"{ let c = a[i]; " + turns("c - r..c + r") + " }", i32s({1200, 1200})},
               {"{ let twice = r * 2; up_to(twice) }", i32s({1200, 1200})}},
              {.inputs = {{"a", i32s({7, -7})}}}, "let r = param(i32, 600)\nfn up_to(n) " + turns("0..n"));
}

TEST_P(Faults, ALimitHoldsForEachEntryToTheLoop) {
  expect_rows({{"{ let s = 0; for j in 0..5 { let k = 0; while k < i limit 3 { k += 1; s += 1 } }; s }",
                i32s({0, 5, 10, 15})}});
}

TEST_P(Faults, AFailedRunLeavesNothingBehind) {
  const Kernel kernel = compile(gathering("o[i] = a[at[i]]"));
  const Outcome before = run(kernel, reading_at(i32s({0, 1})));
  ASSERT_TRUE(failed_with(run(kernel, reading_at(i32s({9, 1}))), out_of_bounds));
  EXPECT_EQ(difference(before, run(kernel, reading_at(i32s({0, 1})))), std::nullopt);
  EXPECT_TRUE(
      failed_with(run(kernel, reading_at(i32s({0, 7}))), out_of_bounds, {{"element", 1}, {"index", 7}}));
}

}  // namespace
}  // namespace bridle::test
