// The fast folds and scans against the tree's definition, written as a plain recursion.
#include "collect/tree.hpp"

#include "base/float_mode.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

namespace bridle::collect {
namespace {

using ir::Combine;
using ir::pack;
using ir::Type;
using std::uint64_t;
using testing::ElementsAre;

template <class T>
struct Rule {
  ir::Collector collector;
  std::function<T(T, T)> combine;
  std::function<T(std::mt19937_64&)> draw;

  std::vector<T> leaves(std::size_t cells) const {
    std::mt19937_64 random(cells);
    std::vector<T> all(cells * collector.width);
    std::ranges::generate(all, [&] { return draw(random); });
    return all;
  }

  T total(const std::vector<T>& all, std::size_t lane, std::size_t first, std::size_t end) const {
    if (end - first == 1) return all[first * collector.width + lane];
    const std::size_t middle = first + std::bit_floor(end - first - 1);
    return combine(total(all, lane, first, middle), total(all, lane, middle, end));
  }

  Words totals(const std::vector<T>& all, std::size_t cells) const {
    Words words;
    for (std::size_t lane = 0; lane < collector.width; ++lane)
      words.push_back(pack(total(all, lane, 0, cells)));
    return words;
  }
};

// The floats are of many sizes, so that another order gives other bits, but far from overflow and underflow.
template <class Check>
void for_each_rule(std::uint32_t width, const Check& check) {
  const auto addend = [](auto& random) {
    return std::ldexp(std::normal_distribution()(random), random() % 12);
  };
  const auto factor = [](auto& random) { return std::exp(std::normal_distribution(0.0, 0.01)(random)); };
  const auto odd = [](auto& random) { return random() | 1; };
  const auto larger = [](auto a, auto b) { return std::max(a, b); };
  check(Rule<float>{{"", Combine::add, Type::f32, width}, std::plus(), addend});
  check(Rule<double>{{"", Combine::add, Type::f64, width}, std::plus(), addend});
  check(Rule<uint64_t>{{"", Combine::add, Type::u64, width}, std::plus(), odd});
  check(Rule<float>{{"", Combine::multiply, Type::f32, width}, std::multiplies(), factor});
  check(Rule<double>{{"", Combine::multiply, Type::f64, width}, std::multiplies(), factor});
  check(Rule<uint64_t>{{"", Combine::multiply, Type::u64, width}, std::multiplies(), odd});
  check(Rule<std::uint32_t>{{"", Combine::max, Type::u32, width}, larger, odd});
  check(Rule<uint64_t>{{"", Combine::max, Type::u64, width}, larger, odd});
}

template <class T>
Words fold_of(const ir::Collector& collector, const std::vector<T>& leaves) {
  return fold(collector, std::as_bytes(std::span(leaves)));
}

// The tasks run backwards, since no order is promised.
template <class T>
std::vector<T> scan_of(const ir::Collector& collector, std::vector<T> leaves) {
  const ir::Kernel kernel{.outputs = {{.scan = collector}}};
  const std::span<std::byte> outputs[] = {std::as_writable_bytes(std::span(leaves))};
  scan_outputs(kernel, outputs, [](uint64_t count, const auto& task) {
    while (count > 0) task(--count);
  });
  return leaves;
}

TEST(Fold, FollowsTheTree) {
  for (const std::uint32_t width : {1, 3, 9}) {
    for_each_rule(width, [](const auto& rule) {
      for (const std::size_t cells :
           {1, 2, 3, 7, 8, 9, 15, 16, 17, 63, 64, 65, 511, 600, 4096, 8193, 33'333}) {
        const auto leaves = rule.leaves(cells);
        EXPECT_EQ(fold_of(rule.collector, leaves), rule.totals(leaves, cells)) << cells;
      }
    });
  }
}

TEST(Fold, TakesCellsLargerThanItsCache) {
  for_each_rule(9000, [](const auto& rule) {
    const auto leaves = rule.leaves(21);
    EXPECT_TRUE(fold_of(rule.collector, leaves) == rule.totals(leaves, 21));
  });
}

TEST(Fold, GivesTheIdentityForNothing) {
  EXPECT_THAT(fold({"", Combine::multiply, Type::f32, 2}, {}), ElementsAre(0x3F800000, 0x3F800000));
  EXPECT_THAT(Leaves().total(0, {"", Combine::multiply, Type::u64, 1}), ElementsAre(1));
  EXPECT_THAT(Leaves().total(0, {"", Combine::first_max, Type::u64, 2}), ElementsAre(0, 0));
}

TEST(Fold, KeepsTheLargestPairOfEachLane) {
  const std::vector<uint64_t> pairs{5, 9, 1, 9, 7, 3, 1, 2, 7, 4, 0, 99, 6, 99, 1, 3, 7, 1, 1, 8};
  EXPECT_THAT(fold_of({"", Combine::first_max, Type::u64, 4}, pairs), ElementsAre(7, 4, 1, 9));
}

TEST(Fold, FlushesF32ButNotF64InAnyMode) {
  for (const auto subnormals : {FloatMode::Subnormals::kept, FloatMode::Subnormals::flushed}) {
    const FloatMode mode(subnormals);
    // Unflushed, the first pair would leave 2^-127, and the total would be 1.5 * 2^-126.
    std::vector<float> floats(128);
    std::ranges::copy(std::array{0x1.8p-126F, -0x1p-126F, 0x1p-126F}, floats.begin());
    EXPECT_THAT(fold_of({"", Combine::add, Type::f32}, floats), ElementsAre(pack(0x1p-126F)));
    EXPECT_EQ(pack(scan_of({"", Combine::add, Type::f32}, floats)[1]), 0);
    EXPECT_THAT(fold_of({"", Combine::multiply, Type::f32}, std::vector{0x1p-126F, 0x1.fffffep-1F}),
                ElementsAre(0));
    const std::vector doubles{0x1.8p-1022, -0x1p-1022};
    EXPECT_THAT(fold_of({"", Combine::add, Type::f64}, doubles), ElementsAre(pack(0x1p-1023)));
    EXPECT_EQ(pack(scan_of({"", Combine::add, Type::f64}, doubles)[1]), pack(0x1p-1023));
  }
}

TEST(Leaves, TakeBlocksInAnyOrder) {
  constexpr std::size_t cells = 3001;
  for_each_rule(2, [](const auto& rule) {
    const auto leaves = rule.leaves(cells);
    std::mt19937 random(1);
    std::vector<std::pair<std::size_t, unsigned>> blocks;
    for (std::size_t first = 0; first < cells; first += std::size_t{1} << blocks.back().second)
      blocks.emplace_back(first, std::min<unsigned>(random() % 8, std::countr_zero(first)));
    std::ranges::shuffle(blocks, random);

    Leaves parts[2];
    for (const auto& [first, level] : blocks) {
      const auto block =
          std::span(leaves).subspan(2 * first, 2 * std::min(std::size_t{1} << level, cells - first));
      parts[random() % 2].add(1, rule.collector, first, level, fold(rule.collector, std::as_bytes(block)));
    }
    parts[0].merge(std::move(parts[1]));
    EXPECT_EQ(parts[0].total(1, rule.collector), rule.totals(leaves, cells));
  });
}

TEST(Leaves, ShowOneZeroAndOneNan) {
  const ir::Collector sum{"", Combine::add, Type::f32, 2};
  const ir::Collector product{"", Combine::multiply, Type::f32, 1};
  Leaves leaves;
  leaves.add(0, sum, 0, 0, {pack(-0.0F), 0xFFC12345});
  leaves.add(1, product, 0, 0, {pack(-0.0F)});
  EXPECT_THAT(leaves.total(0, sum), ElementsAre(0, 0x7FC00000));
  EXPECT_THAT(leaves.total(1, product), ElementsAre(pack(-0.0F)));
}

TEST(Scan, GivesEachPrefixItsReduction) {
  for (const std::uint32_t width : {1, 3}) {
    for_each_rule(width, [&](const auto& rule) {
      for (const std::size_t cells : {1, 64, 301, 240'007}) {
        const auto leaves = rule.leaves(cells);
        const auto scanned = scan_of(rule.collector, leaves);
        // Early, either side of each chunk's end, and last.
        for (std::size_t k = 0; k < cells; ++k) {
          if (k > 300 && k % 32'768 != 0 && k % 32'768 != 32'767 && k % 29'989 != 0 && k != cells - 1)
            continue;
          ASSERT_EQ(pack(scanned[(k + 1) * width - 1]), pack(rule.total(leaves, width - 1, 0, k + 1))) << k;
        }
      }
    });
  }
}

TEST(Scan, ShowsOneZeroAndOneNan) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector scanned =
      scan_of({"", Combine::add, Type::f32}, std::vector{-0.0F, -0.0F, infinity, -infinity});
  EXPECT_EQ(pack(scanned[1]), 0);
  EXPECT_EQ(pack(scanned[3]), 0x7FC00000);
}

}  // namespace
}  // namespace bridle::collect
