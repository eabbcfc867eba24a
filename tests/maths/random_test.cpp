// The random built-ins: the published generator, the manual's formulas, and some statistics.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "samples.hpp"
#include "support/devices.hpp"

namespace bridle::maths {
namespace {

using Block = std::array<std::uint32_t, 4>;

struct Call {
  std::uint64_t seed;
  std::uint64_t index;
  std::uint64_t draw;
};

struct Draws {
  std::vector<std::uint32_t> bits;
  std::vector<float> uniform;
  std::vector<float> normal;

  bool operator==(const Draws&) const = default;
};

Draws draw(const std::vector<Call>& calls, const std::string& device = "auto") {
  static const Kernel kernel = test::shared_runtime().compile(R"(
    struct Call { seed: u64, index: u64, draw: u64 }
    let calls = input(Call)
    let bits = output(u32)
    let uniform = output(f32)
    let normal = output(f32)
    fn element(i) {
      let c = calls[i]
      bits[i] = random_bits(c.seed, c.index, c.draw)
      uniform[i] = random(c.seed, c.index, c.draw)
      normal[i] = random_normal(c.seed, c.index, c.draw)
    })");
  const std::size_t count = calls.size();
  Draws draws{std::vector<std::uint32_t>(count), std::vector<float>(count), std::vector<float>(count)};
  Arguments arguments;
  arguments.input("calls", calls,
                  {{"seed", offsetof(Call, seed), DataType::u64, {}},
                   {"index", offsetof(Call, index), DataType::u64, {}},
                   {"draw", offsetof(Call, draw), DataType::u64, {}}});
  arguments.output("bits", draws.bits).output("uniform", draws.uniform).output("normal", draws.normal);
  test::shared_runtime().run(kernel, arguments, {.device = device});
  return draws;
}

void expect_formulas(const std::vector<Call>& calls, const std::vector<Block>& blocks) {
  const Draws draws = draw(calls, "interp");
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Block& w = blocks[i];
    ASSERT_EQ(draws.bits[i], w[0]);
    ASSERT_EQ(draws.uniform[i], (w[1] >> 8) * 0x1p-24);
    const double u = (static_cast<float>(w[2]) + (static_cast<float>(w[3] & 255) + 0.5F) / 256) * 0x1p-32;
    const double angle = (static_cast<std::int32_t>(w[3]) >> 7 | 1) * std::numbers::pi * 0x1p-25;
    const double normal = std::sqrt(-2 * std::log(u)) * std::sin(angle);
    ASSERT_NEAR(draws.normal[i], normal, 5e-7 * std::abs(normal));
  }
  for (const std::string& device : test::devices_under_test())
    EXPECT_TRUE(draw(calls, device) == draws) << device;
}

/// The call that gives this block: each round of Philox can be undone.
Call call_that_gives(Block w, std::uint64_t seed) {
  const auto undo_product = [](std::uint32_t low, std::uint32_t multiplier) {
    std::uint32_t inverse = multiplier;
    for (int newton = 0; newton < 4; ++newton) inverse *= 2 - multiplier * inverse;
    const std::uint32_t factor = low * inverse;
    return std::pair(factor, static_cast<std::uint32_t>(std::uint64_t{factor} * multiplier >> 32));
  };
  for (std::uint32_t round = 10; round-- > 0;) {
    const std::uint32_t key0 = static_cast<std::uint32_t>(seed) + round * 0x9E3779B9;
    const std::uint32_t key1 = static_cast<std::uint32_t>(seed >> 32) + round * 0xBB67AE85;
    const auto [w0, high0] = undo_product(w[3], 0xD2511F53);
    const auto [w2, high2] = undo_product(w[1], 0xCD9E8D57);
    w = {w0, w[0] ^ high2 ^ key0, w2, w[2] ^ high0 ^ key1};
  }
  return {seed, std::uint64_t{w[1]} << 32 | w[0], std::uint64_t{w[3]} << 32 | w[2]};
}

// The three philox4x32 vectors for ten rounds in tests/kat_vectors of Random123, by D. E. Shaw Research.
TEST(Random, GivesThePublishedAnswers) {
  expect_formulas(
      {{0, 0, 0}, {~0ULL, ~0ULL, ~0ULL}, {0x299f31d0'a4093822, 0x85a308d3'243f6a88, 0x03707344'13198a2e}},
      {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
       {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
       {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}});
}

TEST(Random, FollowsItsFormulasAtTheEndsOfEachWord) {
  const std::uint32_t edges[] = {0,          1,          0xFF,       0x100,     0x7FFFFF00,
                                 0x7FFFFFFF, 0x80000000, 0xFFFFFF00, 0xFFFFFFFF};
  std::vector<Call> calls;
  std::vector<Block> blocks;
  for (const std::uint32_t first : edges) {
    for (const std::uint32_t second : edges) {
      blocks.push_back({second, first, first, second});
      calls.push_back(call_that_gives(blocks.back(), scramble(calls.size())));
    }
  }
  expect_formulas(calls, blocks);
  const Draws draws = draw(calls);
  EXPECT_EQ(std::ranges::min(draws.uniform), 0);
  EXPECT_EQ(std::ranges::max(draws.uniform), 1 - 0x1p-24);
  EXPECT_NEAR(std::ranges::max(draws.normal), std::sqrt(82 * std::numbers::ln2), 1e-5);
  EXPECT_EQ(std::ranges::min(draws.normal), -std::ranges::max(draws.normal));
}

constexpr std::size_t count = 1 << 18;

/// Pearson's statistic for cells that are equally likely, in standard deviations from its mean.
template <class CellOf>
double unevenness(std::size_t cells, CellOf cell_of) {
  std::vector<double> seen(cells);
  for (std::size_t i = 1; i < count; ++i) ++seen.at(cell_of(i));
  const double expected = (count - 1.0) / static_cast<double>(cells);
  double sum = 0;
  for (const double n : seen) sum += (n - expected) * (n - expected) / expected;
  const auto freedom = static_cast<double>(cells - 1);
  return std::abs(sum - freedom) / std::sqrt(2 * freedom);
}

// Each argument counts up in turn, in its low word and in its high one.
TEST(Random, IsEvenAndIndependentAlongEachArgument) {
  for (const auto argument : {&Call::seed, &Call::index, &Call::draw}) {
    for (const int shift : {0, 40}) {
      std::vector<Call> calls(count, {1, 2, 3});
      for (std::size_t i = 0; i < count; ++i) calls[i].*argument = i << shift;
      const Draws draws = draw(calls);
      const auto uniform = [&](std::size_t i, double cells) {
        return static_cast<std::size_t>(draws.uniform[i] * cells);
      };
      const auto normal = [&](std::size_t i, double cells) {
        return static_cast<std::size_t>(std::erfc(draws.normal[i] / std::numbers::sqrt2) / 2 * cells);
      };
      EXPECT_LT(unevenness(4096, [&](auto i) { return normal(i, 4096); }), 4.5);
      EXPECT_LT(unevenness(4096, [&](auto i) { return uniform(i, 64) * 64 + uniform(i - 1, 64); }), 4.5);
      EXPECT_LT(unevenness(4096, [&](auto i) { return normal(i, 64) * 64 + normal(i - 1, 64); }), 4.5);
      EXPECT_LT(unevenness(4096,
                           [&](auto i) {
                             return (normal(i, 16) * 16 + uniform(i, 16)) * 16 + (draws.bits[i] >> 28);
                           }),
                4.5);
    }
  }
}

TEST(Random, NormalHasTheRightMomentsAndTails) {
  const Kernel kernel = test::shared_runtime().compile(R"(
    let sums = reduce([f32; 4], sum)
    fn element(i) {
      let z = random_normal(2024, i)
      sums.add([z, z * z, z * z * z * z, f32(abs(z) > 4.0)])
    })");
  constexpr std::int64_t draws = 1 << 23;
  Arguments arguments;
  arguments.shape = Shape{draws};
  const Report report = test::shared_runtime().run(kernel, arguments);
  const double tail = std::erfc(4 / std::numbers::sqrt2);
  const double means[] = {0, 1, 3, tail};
  const double variances[] = {1, 2, 96, tail};
  for (std::size_t k = 0; k < 4; ++k) {
    EXPECT_NEAR(report["sums"].values<float>()[k] / draws, means[k], 4 * std::sqrt(variances[k] / draws))
        << k;
  }
}

}  // namespace
}  // namespace bridle::maths
