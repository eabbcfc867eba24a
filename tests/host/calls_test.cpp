// What a host function is given, when it is called, and what it counts.
#include "host/fixture.hpp"

#include <atomic>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <numeric>
#include <thread>

namespace bridle {
namespace {

using testing::Each;
using testing::ElementsAre;
using Vec3 = std::array<float, 3>;

class Calls : public OnCpu {};
BRIDLE_ON_BOTH_CPUS(Calls);

TEST_P(Calls, TakeAndGiveEachScalarType) {
  runtime.define(
      host_function("a.mix",
                    [](bool b, int i, unsigned u, std::int64_t l, std::uint64_t m, float f, double d) {
                      return (b ? 0.5 : 0) + i + u + static_cast<double>(l) + static_cast<double>(m) + f + d;
                    },
                    {.worst_cost = 1}));
  runtime.define(host_function("a.odd", [](int i) { return i % 2 != 0; }, {.worst_cost = 1}));
  runtime.define(host_function("a.b.low", [](std::int64_t i) { return -i << 33; }, {.worst_cost = 1}));
  const Report report = run(R"(
    let o = output(f64); let p = output(i64)
    fn element(i) {
      o[i] = a.mix(a.odd(i), -i, 4000000000, -5000000000, 1 << 40, i, 0.1)
      p[i] = a.b.low(i)
    })",
                            131);
  for (int i = 0; i < 131; ++i) {
    EXPECT_EQ(report["o"].values<double>()[i], (i % 2) * 0.5 - 1e9 + 0x1p40 + 0.1);
    EXPECT_EQ(report["p"].values<std::int64_t>()[i], -i * 0x200000000);
  }
}

TEST_P(Calls, TakeAndGiveVectors) {
  runtime.define(host_function(
      "v.turn", [](const Vec3& v, std::array<float, 2> w) { return Vec3{v[2], v[0] * w[1], v[1] + w[0]}; },
      {.worst_cost = 1}));
  const Report report = run(R"(
    let o = output(vec3); let y = output(f32)
    fn element(i) { o[i] = v.turn(vec3(i, 2, 3), vec2(10, 100)); y[i] = v.turn(o[i], vec2(i)).y })",
                            2);
  EXPECT_THAT(values_of<float>(report["o"]), ElementsAre(3, 0, 12, 3, 100, 12));
  EXPECT_THAT(values_of<float>(report["y"]), ElementsAre(0, 3));
}

// It tells the values' order, their number and each of them.
template <class T>
double weighted(std::span<const T> values) {
  double total = 1e6 * static_cast<double>(values.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    total += static_cast<double>(values[k]) * static_cast<double>(k + 1);
  return total;
}

TEST_P(Calls, TakeArraysWhereverTheyLie) {
  runtime.define(host_function("sum.f32", weighted<float>, {.worst_cost = 1, .longest = {40}}));
  runtime.define(host_function("sum.i64", weighted<std::int64_t>, {.worst_cost = 1, .longest = {40}}));
  runtime.define(host_function("sum.i8", weighted<std::int8_t>, {.worst_cost = 1, .longest = {40}}));
  runtime.define(host_function(
      "sum.both",
      [](std::span<const std::int8_t> a, std::span<const double> b) { return weighted(a) - weighted(b); },
      {.worst_cost = 1, .longest = {3, 20}}));
  const std::vector<float> given{1, 2, 3};
  const std::vector<std::int64_t> rows(std::size_t{70} * 20, 2);
  const Report report = run(R"(
    let given = input(f32); let rows = input([i64; 20]); let set = param([f32; 20], 3.0); let o = output([f64; 9])
    const TABLE = [5.0; 40]
    fn element(i) {
      let t = [i64(0); 20]
      t[i % 20] = -i64(i) << 32
      o[i] = [sum.f32([i, 1]), sum.i64(t), sum.f32(given), sum.i64(rows[i]), sum.f32(set), sum.f32(TABLE),
              sum.i8([-200, i]), sum.i8([-i; 20]), sum.both([1, 2, 3], [i; 20])]
    })",
                            70,
                            {.inputs = {{"given", {given.data(), DataType::f32, {3}}},
                                        {"rows", {rows.data(), DataType::i64, {70, 20}}}}});
  for (int i = 0; i < 70; ++i) {
    const std::span o = report["o"].values<double>().subspan(std::size_t{9} * i, 9);
    EXPECT_THAT(std::vector(o.begin(), o.end()),
                ElementsAre(2e6 + i + 2, 20e6 - 0x1p32 * i * (i % 20 + 1), 3e6 + 14, 20e6 + 420, 20e6 + 630,
                            40e6 + 4100, 2e6 - 128 + 2 * i, 20e6 - 210 * i, 14 - 17e6 - 210 * i));
  }
}

TEST_P(Calls, SeeAnArrayAsItWasWhenItWasNamed) {
  runtime.define(host_function("a.first", [](std::span<const int> t, int) { return t[0]; },
                               {.worst_cost = 1, .longest = {30}}));
  const Report report = run(
      "let o = output(i32)\nfn element(i) { let t = [i; 30]; o[i] = a.first(t, { t[0] = 9; 0 }) + t[0] }", 2);
  EXPECT_THAT(values_of<int>(report["o"]), ElementsAre(9, 10));
}

TEST_P(Calls, HappenOnceEachWhereTheyAreReached) {
  std::vector<std::vector<int>> seen(200);
  runtime.define(
      host_function("log.note", [&](int i, int what) { seen.at(i).push_back(what); }, {.worst_cost = 1}));
  runtime.define(host_function("log.ask", [&](int i, int what) { return seen.at(i).emplace_back(what) > 0; },
                               {.worst_cost = 1, .repeatable = true}));
  int constant_calls = 0;
  runtime.define(host_function("log.one", [&] { return ++constant_calls * 0 + 1; },
                               {.worst_cost = 1, .repeatable = true}));
  run(R"(
    let off = param(bool, false)
    fn helper(i) { if i % 5 == 0 { return }; log.note(i, 4) }
    fn element(i) {
      let unused = log.one() * 0
      for k in 0..3 { let same = [log.one(); 20] }
      if i % 3 == 0 { log.note(i, 1) }
      if off { log.note(i, -1) }
      if i % 2 == 0 && log.ask(i, 2) { }
      for k in 0..9 { if k == i % 4 { break }; log.note(i, 3) }
      helper(i)
      while log.ask(i, 0) { }
      if i > 150 { return }
      log.note(i, 5)
    })",
      200);
  EXPECT_EQ(constant_calls, 800);
  for (int i = 0; i < 200; ++i) {
    std::vector<int> expected;
    if (i % 3 == 0) expected.push_back(1);
    if (i % 2 == 0) expected.push_back(2);
    expected.insert(expected.end(), i % 4, 3);
    if (i % 5 != 0) expected.push_back(4);
    expected.push_back(0);
    if (i <= 150) expected.push_back(5);
    EXPECT_EQ(seen[i], expected) << i;
  }
}

TEST_P(Calls, GiveEachLaneItsOwnResultForEqualArguments) {
  runtime.define(host_function("id.next", [next = 0]() mutable { return next++; }, {.worst_cost = 1}));
  std::vector<int> expected(300);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(values_of<int>(run("let o = output(i32)\nfn element(i) { o[i] = id.next() }", 300)["o"]),
            expected);
}

TEST_P(Calls, CountTheirActualCostAndAreBoundedByTheWorst) {
  runtime.define(host_function("a.dear", [](int) {}, {.worst_cost = 100}, [](int ops) { return ops; }));
  runtime.define(host_function("a.flat", [](Vec3) {}, {.worst_cost = 7}));
  const Kernel kernel =
      runtime.compile("let ops = param(i32)\nfn element(i) {\na.dear(ops)\na.flat(vec3(1.0))\n}");
  for (const auto& [asked, counted] : {std::pair(40, 40), {100, 100}, {101, 100}, {0, 1}, {-5, 1}}) {
    const Arguments arguments{.params = {{"ops", asked}}, .shape = Shape{70}};
    // The element, the vector's three values, and the calls.
    const std::uint64_t work = std::uint64_t{70} * (1 + 3 + counted + 7);
    RunOptions limited = options();
    limited.budget = work;
    EXPECT_EQ(runtime.run(kernel, arguments, limited).work, work);
    limited.budget = work - 1;
    EXPECT_EQ(failure_of([&] { runtime.run(kernel, arguments, limited); }).status(), Status::over_budget);
  }
  const Estimate estimate = runtime.check(kernel);
  EXPECT_EQ(estimate.element_worst_case, 111U);
  ASSERT_EQ(estimate.lines.size(), 3U);
  EXPECT_EQ(estimate.lines[1].ops, 100U);
  EXPECT_EQ(estimate.lines[2].ops, 10U);
  EXPECT_EQ(
      runtime.check(runtime.compile("fn element(i) { for k in 0..10 { a.dear(1) } }")).element_worst_case,
      1012U);
}

TEST_P(Calls, FollowTheNumberRulesOnlyOutsideTheHostsCode) {
  std::vector<std::uint32_t> nans;
  runtime.define(host_function("a.tiny",
                               [&](float least, float nan, std::span<const float> more) {
                                 EXPECT_EQ(1 + least, 1);
                                 EXPECT_EQ(std::bit_cast<std::uint32_t>(least / 2), 0x00400000U);
                                 nans.insert(nans.end(), {std::bit_cast<std::uint32_t>(nan),
                                                          std::bit_cast<std::uint32_t>(more[19])});
                                 std::fesetround(FE_UPWARD);
                                 return -least / 2;
                               },
                               {.worst_cost = 1, .longest = {20}}));
  runtime.define(host_function("a.nan", [] { return std::bit_cast<float>(0xFFC00123); }, {.worst_cost = 1}));
  runtime.define(
      host_function("a.wide", [] { return std::numeric_limits<double>::denorm_min(); }, {.worst_cost = 1}));
  const Report single = run(R"(
    let o = output([f32; 3])
    fn element(i) { let n = a.nan(); o[i] = [a.tiny(from_bits(u32(0x00800000)), n, [-n * 2.0; 20]), n, float(i + 1) + 1e-10] })",
                            2);
  std::fesetround(FE_TONEAREST);
  const std::span o = single["o"].values<float>();
  EXPECT_EQ(std::bit_cast<std::uint32_t>(o[3]), 0x80000000);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(o[4]), 0x7FC00000U);
  EXPECT_EQ(o[5], 2);
  EXPECT_THAT(nans, testing::AllOf(testing::SizeIs(4), Each(0x7FC00000U)));
  EXPECT_EQ(run("let o = output(u64)\nfn element(i) { o[i] = to_bits(a.wide() * 3.0) }", 1)["o"]
                .values<std::uint64_t>()[0],
            3U);
}

TEST_P(Calls, TakeTurnsUnlessTheyAreThreadSafe) {
  std::atomic<int> inside = 0;
  std::atomic<int> overlaps = 0;
  int calls = 0;
  const auto enter = [&] {
    overlaps += inside++;
    if (++calls % 500 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    --inside;
  };
  runtime.define(host_function("a.get", enter, {.worst_cost = 1000}));
  runtime.define(host_function("a.set", enter, {.worst_cost = 1000}));
  run("fn element(i) { a.get(); a.set() }", 20'000, {}, 4);
  EXPECT_EQ(calls, 40'000);
  EXPECT_EQ(overlaps, 0);

  // It returns only once a second thread has come in too.
  runtime.define(host_function("a.meet",
                               [&] {
                                 ++inside;
                                 while (inside < 2) std::this_thread::yield();
                               },
                               {.worst_cost = 100'000, .thread_safe = true}));
  run("fn element(i) { a.meet() }", 1000, {}, 2);
  EXPECT_EQ(inside, 1000);
}

TEST_P(Calls, WorkBesideStencilsAndCollectors) {
  runtime.define(
      host_function("a.twice", [](int x) { return 2 * x; }, {.worst_cost = 5, .thread_safe = true}));
  std::vector<int> a(5000);
  std::iota(a.begin(), a.end(), 0);
  const auto with = [&](const std::string& twice) {
    return run(R"(
      let v = input(i32, edge: clamp); let o = output(i32); let total = reduce(f32, sum); let e = emit(i32)
      fn element(i) {
        o[i] = v[i - 2] + v[i - 1] + twice(v[i + 1]) + v[i + 2] + v[twice(i % 100)]
        total.add(1.0 / float(twice(i + 1)))
        for k in 0..twice(i % 2) { e.add(twice(i + k)) }
      }
      fn twice(x) { )" +
                   twice + "}",
               5000, {.inputs = {{"v", {a.data(), DataType::i32, {5000}}}}}, 3);
  };
  const Report hosted = with("a.twice(x)");
  const Report plain = with("2 * x");
  EXPECT_EQ(values_of<int>(hosted["o"]), values_of<int>(plain["o"]));
  EXPECT_EQ(values_of<int>(hosted["e"]), values_of<int>(plain["e"]));
  EXPECT_EQ(values_of<float>(hosted["total"]), values_of<float>(plain["total"]));
  EXPECT_EQ(hosted.work, plain.work + std::uint64_t{5 - 1} * 5 * 5000);
}

}  // namespace
}  // namespace bridle
