// How tight the reach is, by cases worked out by hand.
#include "analysis/helpers.hpp"
#include "ir/host.hpp"

#include <gtest/gtest.h>

namespace bridle::analysis {
namespace {

constexpr std::uint64_t n = 100'000;
constexpr Interval middle{1000, 2000};
constexpr Interval start{0, 10};
constexpr Interval finish{n - 10, n};
const Intervals whole{{0, n}};

std::string kernel_of(const std::string& indices, const std::string& body, const std::string& type) {
  return fmt::format(
      "let a = input({})\nlet d = input(i32); let b = input(i8); let u = input(u8); let f = input(f32)\n"
      "let w = param(i32, 5); let o = output(f32)\nfn element({}) {{\nlet s = 0.0; let n = len(a)\n{}\n}}",
      type, indices, body);
}

// These give what is read of `a`.
Intervals in_line(const std::string& body, Interval elements = middle, const std::string& type = "f32") {
  const Intervals narrow = Bound(kernel_of("i", body, type), {n}).reach(elements)[0];
  EXPECT_EQ(Bound(kernel_of("i: i64", body, type), {n}).reach(elements)[0], narrow) << body;
  return narrow;
}

Intervals in_grid(const Lengths& shape, const std::string& body, Interval elements,
                  const std::string& type = "f32") {
  return Bound(kernel_of(shape.size() == 2 ? "y, x" : "z, y, x", body, type), shape).reach(elements)[0];
}

struct Case {
  const char* source;
  Intervals cells;
  Interval elements = middle;
};

TEST(Reach, FollowsFormulasOfTheIndex) {
  const Case cases[] = {
      {"i", {middle}},
      {"i + 1", {{1001, 2001}}},
      {"i - w", {{0, 5}}, start},
      {"i + n", {}},
      {"(i + 1) % n", {{1001, 2001}}},
      {"(i + 1) % n", {{0, 1}, {n - 9, n}}, finish},
      {"(i + n - 1) % n", {{0, 9}, {n - 1, n}}, start},
      {"mod(i - 1, n)", {{0, 9}, {n - 1, n}}, start},
      {"2 * i", {{2000, 3999}}},
      {"i / 2", {{500, 1000}}},
      {"i / (w - 5)", {{0, 1}}},
      {"i % (w - 5)", {middle}},
      {"n - 1 - i", {{n - 2000, n - 1000}}},
      {"min(i + 7, n - 1)", {{n - 3, n}}, finish},
      {"max(i - 7, 0)", {{0, 3}}, start},
      {"clamp(i - 20, 0, n - 1)", {{0, 1}}, start},
      {"abs(i - 1900)", {{0, 901}}},
      {"i & 1023", {{0, 976}, {1000, 1024}}},
      {"i & ~15", {{992, 2000}}},
      {"i ^ 1", {middle}},
      {"i ^ 65536", {{66'536, 67'536}}},
      {"i | 3", {middle}},
      {"i >> 2", {{250, 500}}},
      {"i << 3", {{8000, 15'993}}},
      {"if i < 1500 { i } else { i + 5000 }", {{1000, 1500}, {6500, 7000}}},
      {"if i == 0 { n - 1 } else { i - 1 }", {{999, 1999}}},
      {"if i == 0 { n - 1 } else { i - 1 }", {{0, 9}, {n - 1, n}}, start},
      {"int(float(i) * 0.25 + 0.5)", {{250, 501}}},
  };
  for (const auto& [index, cells, elements] : cases)
    EXPECT_EQ(in_line(fmt::format("s = a[{}]", index), elements), cells) << index;
}

TEST(Reach, BoundsWhatIsReadFromData) {
  const Case cases[] = {
      {"d[i]", whole},
      {"i + d[i]", whole},
      {"i + int(f[i])", whole},
      {"u[i]", {{0, 256}}},
      {"i + b[i]", {{872, 2127}}},
      {"i + clamp(d[i], -w, w)", {{995, 2005}}},
      {"i + (d[i] & 7)", {{1000, 2007}}},
      {"i + d[i] % 4", {{997, 2003}}},
      {"i + int(clamp(f[i], 2.0, 9.5))", {{1000, 2009}}},  // A NaN gives 0.
      {"i + (if d[i] > 3 { 3 } else { 0 })", {{1000, 2003}}},
      {"i + [-9, 4, 2][d[i]]", {{991, 2004}}},
      {"i + [1, 2, 3, 4, 5, 6, 7, 8, 9, -3, 1, 2, 3, 4, 5, 6, 7, 8][d[i]]", {{997, 2009}}},
  };
  for (const auto& [index, cells, elements] : cases)
    EXPECT_EQ(in_line(fmt::format("s = a[{}]", index), elements), cells) << index;
}

TEST(Reach, FollowsLoopsAndBranches) {
  const Case cases[] = {
      {"s = a[i] - a[0]", {{0, 1}, middle}},
      {"s = f[i]", {}},
      {"for k in -w..w + 1 { s += a[i + k] }", {{995, 2005}}},
      {"for k in 0..w - 5 { s += a[i + k] }", {}},
      {"for j in i - 3..i + 1 { s += a[j] }", {{997, 2000}}},
      {"for j in max(i - w, 0)..i { s += a[j] }", {{995, 1999}}},
      {"for j in 0..i limit 1 << 32 { s += a[j] }", {{0, 1999}}},
      {"for j in i..d[i] limit 8 { s += a[j] }", {{1000, 2007}}},
      {"for j in 0..w { s += a[i * w + j] }", {{5000, 10'000}}},
      {"for p in 0..3 { s += a[p * 30000 + i] }", {middle, {31'000, 32'000}, {61'000, 62'000}}},
      {"for j in 0..9 { if d[j] < 0 { continue }; if s > 1.0 { break }; s += a[i + j] }", {{1000, 2008}}},
      {"let j = i; while a[j] > 0.0 limit 10 { j -= 2 }", {{980, 2000}}},
      {"let j = i; for k in 0..4 { if f[j] > 0.0 { j += w } }; s = a[j]", {{1000, 2020}}},
      {"let j = i; for k in 0..4 { s += a[j]; j *= 2 }", whole},
      {"let k = d[i]; if k > 4 { k = 4 }; if k < -4 { k = -4 }; s = a[i + k]", {{996, 2004}}},
      {"if i == 0 { for k in 0..n { s += a[k] } }", {}},
      {"if i == 0 { for k in 0..n { s += a[k] } }", whole, start},
  };
  for (const auto& [body, cells, elements] : cases) EXPECT_EQ(in_line(body, elements), cells) << body;
}

TEST(Reach, FollowsEachEdgeMode) {
  const std::string body = "s = a[i - 2] + a[i + 1]";
  for (const char* type : {"f32", "f32, edge: zero", "f32, edge: clamp"})
    EXPECT_EQ(in_line(body, start, type), (Intervals{{0, 11}}));
  EXPECT_EQ(in_line(body, start, "f32, edge: wrap"), (Intervals{{0, 11}, {n - 2, n}}));
  EXPECT_EQ(in_line(body, finish, "f32, edge: wrap"), (Intervals{{0, 1}, {n - 12, n}}));
  EXPECT_EQ(in_line("s = a[i + n]", middle, "f32, edge: clamp"), (Intervals{{n - 1, n}}));
  EXPECT_EQ(Bound(kernel_of("i", body, "f32, edge: wrap"), {n}, {{"a", {0}}}).reach(start)[0], Intervals{});
}

TEST(Reach, KeepsIndicesThatWrapAround) {
  EXPECT_EQ(Bound(kernel_of("i", "s = a[i * 65536]", "f32"), {n}).reach({65'536, 65'538})[0],
            (Intervals{{0, 1}, {65'536, 65'537}}));
  const Bound huge(kernel_of("i: i64", "s = a[i + 1] + a[i32(i)]", "f32"), {1ULL << 40});
  EXPECT_EQ(huge.reach({1ULL << 33, (1ULL << 33) + 9})[0],
            (Intervals{{0, 9}, {(1ULL << 33) + 1, (1ULL << 33) + 10}}));
}

TEST(Reach, GivesAStencilItsHalo) {
  const std::string blur = "for dy in -1..2 { for dx in -w..w + 1 { s += a[y + dy, x + dx] } }";
  EXPECT_EQ(in_grid({1000, 100}, "s = a[y, x]", {1050, 2050}), (Intervals{{1050, 2050}}));
  EXPECT_EQ(in_grid({1000, 100}, blur, {1050, 2050}), (Intervals{{900, 2200}}));
  EXPECT_EQ(in_grid({1000, 100}, blur, {0, 500}, "f32, edge: wrap"), (Intervals{{0, 600}, {n - 100, n}}));
  EXPECT_EQ(in_grid({1000, 100}, "s = a[(y + 1) * extent(1) + x]", middle), (Intervals{{1100, 2100}}));
  EXPECT_EQ(in_grid({10, n}, blur, {n + 50, n + 60}),
            (Intervals{{45, 65}, {n + 45, n + 65}, {2 * n + 45, 2 * n + 65}}));
  const std::string box = "for dz in -1..2 { for dy in -1..2 { s += a[z + dz, y + dy, x + 1] } }";
  EXPECT_EQ(in_grid({100, 10, 10}, box, middle, "f32, edge: wrap"), (Intervals{{900, 2100}}));
  EXPECT_EQ(in_grid({3, 1000, 100}, box, middle, "f32, edge: wrap"),
            (Intervals{{900, 2100}, {n + 900, n + 2100}, {2 * n + 900, 2 * n + 2100}}));
}

TEST(Reach, CountsRowsAndWideCells) {
  const Bound rows(kernel_of("i", "for k in 0..dim(a, 1) { s += a[i, k] }", "f32"), {n}, {{"a", {n, 8}}});
  EXPECT_EQ(rows.reach(middle)[0], (Intervals{{8000, 16'000}}));
  EXPECT_EQ(in_line("s = a[i + 1][d[i]]", middle, "[f32; 40]"), (Intervals{{1001, 2001}}));
  EXPECT_EQ(in_line("let row = a[i + 1]; s = row[d[i]]", middle, "[f32; 40]"), (Intervals{{1001, 2001}}));
}

TEST(Reach, CoversHiddenInputsAndInouts) {
  const Bound bound(
      "let v = inout(i32); let p = param([i32; 20], [7; 20])\n"
      "const T = [1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8]\n"
      "fn element(i) { v[i] += p[i % 20] + T[i % 17] }",
      {n});
  EXPECT_EQ(bound.reach(middle), (std::vector<Intervals>{{middle}, {{0, 1}}, {{0, 1}}}));
}

TEST(Reach, GivesTheHostAWholeInput) {
  const auto first = [](std::span<const float> values) { return values[0]; };
  const auto host = std::make_shared<ir::Host>(
      ir::Host{host_function("my.first", first, {.worst_cost = 1, .longest = {n}})});
  EXPECT_EQ(Bound(kernel_of("i", "s = my.first(a)", "f32"), {n}, {}, {host}).reach(middle)[0], whole);
}

// Two passes over each loop's body would be 2^60 in all.
TEST(Reach, VisitsNestedLoopsOnce) {
  std::string body = "let j0 = i\n";
  for (int k = 0; k < 60; ++k) body += fmt::format("for j{} in j{}..j{} + 2 {{\n", k + 1, k, k);
  EXPECT_EQ(in_line(body + "s += a[j60]" + std::string(60, '}')), (Intervals{{1000, 2060}}));
}

}  // namespace
}  // namespace bridle::analysis
