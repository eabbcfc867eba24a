// Each operation on edge values, with its operands from every place that has its own path through Bridle.
#include "conformance/fixture.hpp"
#include "conformance/grid.hpp"

#include <map>
#include <random>

namespace bridle::test {
namespace {

using Operations = Conformance;
BRIDLE_ON_EACH_DEVICE(Operations);

/// Checks every operation that takes as many operands as `sources` names; see Grid.
void expect_all(const std::string& device, const std::string& sources, std::size_t most_literals,
                std::size_t most_runs) {
  std::map<std::vector<DataType>, std::vector<Operation>> by_types;
  for (const Operation& operation : all_operations()) {
    if (operation.takes.size() == sources.size()) by_types[operation.takes].push_back(operation);
  }
  for (const auto& [types, operations] : by_types) {
    expect_operations(device, operations, edge_grid(types, sources, most_literals, most_runs));
  }
}

TEST_P(Operations, FromArrays) {
  for (const char* sources : {"a", "aa", "aaa"}) expect_all(device(), sources, 1, 1);
}

TEST_P(Operations, FromLiterals) {
  for (const char* sources : {"l", "ll"}) expect_all(device(), sources, 1500, 1);
  expect_all(device(), "lll", 300, 1);
}

TEST_P(Operations, FromParams) {
  for (const char* sources : {"p", "pp", "ppp"}) expect_all(device(), sources, 1, 200);
}

TEST_P(Operations, FromUniformReads) {
  for (const char* sources : {"u", "uu", "uuu"}) expect_all(device(), sources, 1, 100);
}

TEST_P(Operations, WithALiteralOnTheRight) { expect_all(device(), "al", 40, 1); }

TEST_P(Operations, WithALiteralOnTheLeft) { expect_all(device(), "la", 40, 1); }

TEST_P(Operations, WithOneOperandFixedForTheRun) {
  for (const char* sources : {"ap", "pa", "au"}) expect_all(device(), sources, 1, 40);
}

TEST_P(Operations, WithThreeOperandsFromDifferentPlaces) {
  for (const char* sources : {"all", "lap"}) expect_all(device(), sources, 8, 8);
}

// Division by a fixed divisor becomes a multiply, which goes wrong, if at all, next to the divisor's
// multiples.
TEST_P(Operations, DivisionNextToMultiples) {
  for (const DataType type : {DataType::i32, DataType::u32, DataType::i64, DataType::u64}) {
    std::vector<Operation> divisions;
    for (const Operation& operation : all_operations()) {
      const bool divides = operation.pattern == "{0} / {1}" || operation.pattern == "{0} % {1}";
      if (divides && operation.takes[0] == type) divisions.push_back(operation);
    }
    const Bits all = ~Bits{0} >> (64 - 8 * size_of(type));
    std::vector<std::int64_t> chosen{5,    6,      7,         14,         19, 100, 255,
                                     1000, 65'537, 6'700'417, 0x3FFFFFFF, -5, -14, -64};
    // A 64-bit multiplier comes from a long division, whose guesses are worst for a divisor like the first.
    std::mt19937_64 random(1);
    for (int shift = 1; size_of(type) == 8 && shift < 40; shift += 5) {
      chosen.push_back(static_cast<std::int64_t>(0x80000000FFFFFFFF >> shift));
      chosen.push_back(static_cast<std::int64_t>(random() >> shift));
    }
    std::vector<Operands> divisors;
    std::vector<Operands> dividends;
    for (const std::int64_t divisor : chosen) {
      divisors.push_back({0, divisor & all});
      const __int128_t top = all / 2;
      for (const __int128_t end : {-top - 1, __int128_t{divisor}, top, __int128_t{all}}) {
        for (const int step : {-1, 0, 1})
          dividends.push_back({static_cast<Bits>(end - end % divisor + step) & all});
      }
    }
    expect_operations(device(), divisions, {.sources = "al", .literals = divisors, .elements = dividends});
    expect_operations(device(), divisions, {.sources = "ap", .runs = divisors, .elements = dividends});
    expect_operations(device(), divisions, {.sources = "au", .runs = divisors, .elements = dividends});
  }
}

// Past some number of them, fixed divisors no longer get multipliers.
TEST_P(Operations, ThousandsOfDivisors) {
  if (options_for({}, device()).device.starts_with("gpu"))
    GTEST_SKIP() << "lavapipe takes over a minute to compile this";
  constexpr int divisors = 2200;
  std::string source = "let o = output(i32)\nfn element(i) {\nlet n = (i - 1) * 1000003\n";
  for (int divisor = 0; divisor < divisors; ++divisor)
    source += "o[i] += n / " + std::to_string(divisors - 1 - divisor) + "\n";
  const auto expected = [](int i) {
    int sum = 0;
    for (int divisor = 1; divisor < divisors; ++divisor) sum += (i - 1) * 1000003 / divisor;
    return sum;
  };
  EXPECT_EQ(result(source + "}", {.shape = Shape{3}}), tabulate(3, expected));
}

}  // namespace
}  // namespace bridle::test
