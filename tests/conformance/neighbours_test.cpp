// What a device shares among neighbouring elements: their row, their cells' memory, and the best so far.
#include "conformance/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::test {
namespace {

using Neighbours = Conformance;
BRIDLE_ON_EACH_DEVICE(Neighbours);

int steps_of(int n) {
  int steps = 0;
  for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

TEST_P(Neighbours, EachRowHasItsOwnValues) {
  const Kernel kernel = compile(R"(
    let a = input(i32); let o = output(i32)
    fn element(z, y, x) {
      let n = a[y] + z
      let steps = 0
      while n > 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; steps += 1 }
      o[z, y, x] = steps * 10000 + (if y == 1 { -x } else { x })
    })");
  const Values a = i32s({27, 1, 6, 97, 12});
  for (const int width : {1, 31, 64, 129, 4200}) {
    Values expected = tabulate(2 * 5 * width, [&](int i) {
      const int y = i / width % 5;
      return steps_of(value_of<int>(a.bits[y]) + i / width / 5) * 10000 + (y == 1 ? -1 : 1) * (i % width);
    });
    expected.shape = {2, 5, width};
    EXPECT_EQ(result(kernel, {.inputs = {{"a", a}}, .shape = expected.shape}), expected) << width;
  }
}

TEST_P(Neighbours, AQuotientOfTheIndexIsARowToo) {
  const Kernel kernel = compile(R"(
    let side = param(i32); let o = output(i32)
    fn element(i) {
      let row = i / side
      o[i] = (row * row * 7 + row) % 1001 * 10000 + i % side + (i >> 8) * (i >> 8)
    })");
  for (const int side : {0, -200, 3, 256, 700}) {
    const Values expected = tabulate(1500, [&](int i) {
      const int row = side == 0 ? 0 : i / side;
      return (row * row * 7 + row) % 1001 * 10000 + (i - row * side) + (i >> 8) * (i >> 8);
    });
    EXPECT_EQ(result(kernel, {.params = {{"side", side}}, .shape = expected.shape}), expected) << side;
  }
}

// One kernel for each type, since native compiles are what takes time.
TEST_P(Neighbours, CellsOfEachWidthKeepTheirValuesApart) {
  constexpr int count = 75;
  for (const DataType type : {DataType::u8, DataType::i16, DataType::u32, DataType::u64}) {
    std::string head;
    std::string body;
    Job job{.shape = Shape{count}};
    std::map<std::string, Values> expected;
    for (const int width : {2, 3, 4, 5, 8}) {
      head += fmt::format("let a{0} = input([{1}; {0}]); let o{0} = output([{1}; {0}])\n", width, name(type));
      for (int k = 0; k < width; ++k)
        body += fmt::format("o{0}[i][{1}] = a{0}[i][{2}]\n", width, k, (k + 1) % width);
      Values values{type, {count, width}, std::vector<Bits>(static_cast<std::size_t>(count * width))};
      for (std::size_t k = 0; k < values.bits.size(); ++k)
        values.bits[k] = (k + 1) * 0x9E3779B97F4A7C15 >> (64 - 8 * size_of(type));
      job.inputs[fmt::format("a{}", width)] = values;
      for (auto cell = values.bits.begin(); cell != values.bits.end(); cell += width)
        std::rotate(cell, cell + 1, cell + width);
      expected[fmt::format("o{}", width)] = values;
    }
    EXPECT_EQ(run(fmt::format("{}fn element(i) {{\n{}}}", head, body), job).outputs, expected) << name(type);
  }
}

TEST_P(Neighbours, AnExtremeIsFoundWhereverItIs) {
  const Kernel kernel = compile(R"(
    let a = input(i32)
    let top = reduce(i32, argmax); let wide = reduce(i64, argmin); let late = reduce(i32, argmin)
    fn element(i) {
      top.add(a[i])
      wide.add(-i64(a[i]))
      if i >= 100 { late.add(2147483647) }
    })");
  for (const int place : {0, 31, 32, 64, 333, 699}) {
    // It rises by one from the first group's best, and has a twin in each later group.
    const Values a =
        tabulate(700, [&](int i) { return i >= place && (i - place) % 20 == 0 ? 6 : 5 - i % 7; });
    const Outcome outcome = run(kernel, {.inputs = {{"a", a}}});
    ASSERT_TRUE(succeeded(outcome));
    EXPECT_EQ(outcome.outputs.at("top").bits, std::vector{static_cast<Bits>(place)});
    EXPECT_EQ(outcome.outputs.at("wide").bits, std::vector{static_cast<Bits>(place)});
    EXPECT_EQ(outcome.outputs.at("late").bits, std::vector{Bits{100}});
  }
}

}  // namespace
}  // namespace bridle::test
