// The dealer against a simulated device, at every group width, with parts coming back in any order.
#include "schedule/dealer.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <numeric>
#include <random>

namespace bridle::schedule {
namespace {

struct Played {
  std::uint64_t work = 0;
  std::vector<int> runs;  // Of each element.
  std::uint64_t narrow_parts = 0;
};

Played play(const backend::Pace& pace, const std::vector<std::uint64_t>& costs, std::uint64_t worst,
            std::uint64_t budget, unsigned threads, std::mt19937& random) {
  Dealer dealer(pace, costs.size(), worst, budget, threads);
  Played played{.runs = std::vector<int>(costs.size())};
  std::vector<Dealer::Part> out;
  while (true) {
    const auto dealt = out.empty() || random() % 3 != 0 ? dealer.deal() : std::nullopt;
    if (dealt) {
      out.push_back(*dealt);
      EXPECT_LE(out.size(), threads);
      continue;
    }
    if (out.empty()) break;
    std::swap(out[random() % out.size()], out.back());
    const Dealer::Part part = out.back();
    out.pop_back();

    const auto [first, count] = part.range;
    const bool is_last = first + count == costs.size();
    if (count < pace.granule) {
      ++played.narrow_parts;
      EXPECT_TRUE((is_last || std::has_single_bit(count)) && first % std::bit_ceil(count) == 0)
          << first << "+" << count;
    } else {
      EXPECT_TRUE(first % pace.granule == 0 && (is_last || count % pace.granule == 0))
          << first << "+" << count;
    }
    std::uint64_t work = 0;
    std::uint64_t done = 0;
    for (; done < count && (done % pace.granule != 0 || work < part.allowance.pause); ++done) {
      work += costs[first + done];
      ++played.runs[first + done];
    }
    played.work += work;
    dealer.take_back(part, work, done);
  }
  EXPECT_TRUE(dealer.all_run() || dealer.is_over_budget());
  return played;
}

TEST(Dealer, RunsEachElementOnceOrPassesTheBudgetByAtMostFourAThread) {
  std::mt19937 random(1);
  for (int round = 0; round < 4000 && !HasFailure(); ++round) {
    const std::uint64_t granule = std::uint64_t{1} << random() % 8;
    const backend::Pace pace{1000, granule, granule << random() % 6, true, std::uint64_t{1} << random() % 20};
    const std::uint64_t worst = 1 + random() % 2000;
    const unsigned threads = 1 + random() % 20;
    // Cheap elements, then a stretch at the worst case.
    std::vector<std::uint64_t> costs(1 + random() % 3000, worst);
    std::generate_n(costs.begin(), random() % costs.size(), [&] { return 1 + random() % (1 + worst / 50); });
    const std::uint64_t total = std::reduce(costs.begin(), costs.end());

    for (const std::uint64_t budget : {total, total - 1, random() % total, saturated}) {
      const Played played = play(pace, costs, worst, budget, threads, random);
      if (budget >= total) {
        EXPECT_THAT(played.runs, testing::Each(1));
      } else {
        EXPECT_LE(std::ranges::max(played.runs), 1);
        EXPECT_GT(played.work, budget);
        EXPECT_LE(played.work, budget + 4 * worst * threads) << "round " << round;
      }
    }
  }
}

TEST(Dealer, NarrowsOnlyNearTheEndOfTheBudget) {
  std::mt19937 random(2);
  const std::vector<std::uint64_t> costs(64'000, 100);
  const backend::Pace pace{1000, 64, 4096, true, 1 << 20};
  EXPECT_EQ(play(pace, costs, 100, 6'400'000, 4, random).narrow_parts, 0);
  EXPECT_EQ(play(pace, costs, 1000, 7'000'000, 4, random).narrow_parts, 0);
  EXPECT_LT(play(pace, costs, 100, 3'000'000, 4, random).narrow_parts, 40);
}

TEST(Dealer, PartsShrinkTowardsTheEndAndSlicesGrowWithTheThreads) {
  constexpr std::uint64_t elements = 1 << 20;
  const backend::Pace pace{1000, 64, 1 << 18, true, 1 << 20};
  Dealer dealer(pace, elements, 1000, saturated, 16);
  std::vector<std::uint64_t> counts;
  while (const auto part = dealer.deal()) {
    counts.push_back(part->range.count);
    EXPECT_EQ(part->allowance.pause, 2 << 20);
    dealer.take_back(*part, 0, part->range.count);
  }
  EXPECT_TRUE(std::ranges::is_sorted(counts, std::greater()));
  EXPECT_EQ(counts.front(), elements / 16 / 2);
  EXPECT_EQ(counts.back(), elements / 16 / 32);
  EXPECT_EQ(Dealer(pace, elements, 1000, saturated, 8).deal().value().allowance.pause, 1 << 20);
}

TEST(Dealer, GivesADeviceThatCannotNarrowOneWholeSliceAtATime) {
  Dealer dealer({.granule = 1024, .part = 1024}, 5000, 100, 10, 8);
  const Dealer::Part part = dealer.deal().value();
  EXPECT_EQ(part.range.count, 1024);
  EXPECT_EQ(part.allowance.budget, 10);
  EXPECT_FALSE(dealer.deal());
  dealer.take_back(part, 11, 0);
  EXPECT_FALSE(dealer.deal());
}

TEST(Dealer, TakesAWorstCaseThatSaturates) {
  Dealer dealer({1000, 64, 4096, true, 1 << 20}, 5000, saturated, 1000, 2);
  EXPECT_EQ(dealer.deal().value().range.count, 4);
}

}  // namespace
}  // namespace bridle::schedule
