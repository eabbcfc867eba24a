#include "batch/target.hpp"

#include <gtest/gtest.h>
#include <bridle/packer.hpp>

namespace bridle {
namespace {

using Items = std::vector<ItemBytes>;
using Spans = std::vector<BatchSpan>;

constexpr std::uint64_t most = UINT64_MAX;

template <class Call>
Error error_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return {Status::ok, "accepted"};
}

TEST(Packer, KeepsTheOrderAndFillsEachBatchToTheTarget) {
  const Items items{{30, 10}, {2, 50}, {1, 0}, {60, 0}, {20, 20}, {0, 5}};
  EXPECT_EQ(pack_batches(items, {100}), (Spans{{0, 0, 2, 92}, {1, 2, 4, 61}, {2, 4, 6, 45}}));
  EXPECT_EQ(pack_batches(items, {100, 100}), (Spans{{0, 0, 3, 93}, {1, 3, 5, 100}, {2, 5, 6, 5}}));
}

TEST(Packer, TakesNinetyTwoPercentByDefault) {
  EXPECT_EQ(batch::default_target(0), 0U);
  EXPECT_EQ(batch::default_target(99), 91U);
  EXPECT_EQ(batch::default_target(1000), 920U);
  EXPECT_EQ(batch::default_target(most), static_cast<std::uint64_t>(__uint128_t{most} * 92 / 100));
}

TEST(Packer, SendsAnItemPastTheTargetAlone) {
  EXPECT_EQ(pack_batches(Items{{0, 0}, {90, 3}, {0, 0}, {1, 0}, {50, 50}}, {100}),
            (Spans{{0, 0, 1, 0}, {1, 1, 2, 93}, {2, 2, 4, 1}, {3, 4, 5, 100}}));
}

TEST(Packer, RefusesAnItemPastTheBudget) {
  const Error error = error_of([] { pack_batches(Items{{1, 1}, {1, 1}, {70, 31}, {500, 0}}, {100}); });
  EXPECT_EQ(error.status(), Status::over_memory);
  EXPECT_STREQ(error.what(), "item 2 takes 101 bytes (70 in and 31 out), and the budget is 100");
  EXPECT_EQ(error.facts(),
            (Error::Facts{
                {"index", std::int64_t{2}}, {"asked", std::uint64_t{101}}, {"limit", std::uint64_t{100}}}));
  EXPECT_EQ(error_of([] { UniformBatches(3, {70, 31}, {100}); }).status(), Status::over_memory);
}

TEST(Packer, RefusesATargetPastTheBudget) {
  EXPECT_EQ(error_of([] { pack_batches({}, {100, 101}); }).status(), Status::bad_input);
  EXPECT_EQ(error_of([] { UniformBatches(0, {}, {100, 101}); }).status(), Status::bad_input);
}

TEST(Packer, SaturatesSums) {
  constexpr std::uint64_t half = most / 2 + 1;
  EXPECT_EQ(error_of([] { pack_batches(Items{{half, half}}, {100}); }).facts().at("asked"),
            Error::Fact(most));
  EXPECT_EQ(pack_batches(Items(2, {half, 0}), {most}), (Spans{{0, 0, 1, half}, {1, 1, 2, half}}));
  EXPECT_EQ(pack_batches(Items(2, {half, 0}), {most, most}), (Spans{{0, 0, 2, most}}));
}

TEST(Packer, GivesNoBatchesForNoItems) {
  EXPECT_EQ(pack_batches({}, {100}), Spans{});
  EXPECT_EQ(UniformBatches(0, {500, 0}, {100}).size(), 0U);
}

TEST(Packer, CoversItemsOfZeroBytes) {
  EXPECT_EQ(pack_batches(Items(3), {0}), (Spans{{0, 0, 3, 0}}));
  EXPECT_EQ(pack_batches(Items{{92, 0}, {}, {}}, {100}), (Spans{{0, 0, 3, 92}}));
  EXPECT_EQ(UniformBatches(most, {}, {0})[0], (BatchSpan{0, 0, most, 0}));
}

TEST(Packer, PacksUniformItemsByArithmetic) {
  constexpr std::uint64_t items = std::uint64_t{1} << 60;
  const UniformBatches batches(items, {8, 4}, {40});
  ASSERT_EQ(batches.size(), items / 3 + 1);
  EXPECT_EQ(batches[5], (BatchSpan{5, 15, 18, 36}));
  EXPECT_EQ(batches[items / 3], (BatchSpan{items / 3, items - 1, items, 12}));
  EXPECT_EQ(error_of([&] { batches[batches.size()]; }).status(), Status::bad_input);
  EXPECT_EQ(UniformBatches(most, {1, 0}, {2, 2})[most / 2], (BatchSpan{most / 2, most - 1, most, 1}));
}

TEST(Packer, PacksUniformItemsAsItDoesAList) {
  for (const BatchLimits limits : {BatchLimits{100}, {100, 0}, {100, 100}, {most}, {most, most}}) {
    const std::uint64_t sizes[] = {0, 1, 23, 46, 47, 92, 93, limits.budget / 3, limits.budget};
    for (const std::uint64_t bytes : sizes) {
      for (const std::uint64_t count : {0, 1, 4, 5, 200}) {
        const ItemBytes each{bytes - bytes / 2, bytes / 2};
        const UniformBatches batches(count, each, limits);
        Spans spans;
        while (spans.size() < batches.size()) spans.push_back(batches[spans.size()]);
        EXPECT_EQ(spans, pack_batches(Items(count, each), limits)) << count << " of " << bytes;
        EXPECT_NO_THROW(validate_batches(spans, count));
      }
    }
  }
}

TEST(Packer, ValidatesSpans) {
  const auto verdict = [](const Spans& spans, std::uint64_t items) -> std::string {
    const Error error = error_of([&] { validate_batches(spans, items); });
    EXPECT_TRUE(error.status() == Status::ok || error.status() == Status::bad_input);
    return error.what();
  };
  EXPECT_EQ(verdict({}, 0), "accepted");
  EXPECT_EQ(verdict({{0, 0, 2}, {1, 2, 5}}, 5), "accepted");
  EXPECT_EQ(verdict({{0, 1, 5}}, 5), "batch 0 starts at item 1, and should start at 0");
  EXPECT_EQ(verdict({{0, 0, 2}, {1, 3, 5}}, 5), "batch 1 starts at item 3, and should start at 2");
  EXPECT_EQ(verdict({{0, 0, 2}, {1, 1, 5}}, 5), "batch 1 starts at item 1, and should start at 2");
  EXPECT_EQ(verdict({{0, 0, 2}, {1, 2, 2}, {2, 2, 5}}, 5), "batch 1 has no items");
  EXPECT_EQ(verdict({{0, 0, 2}, {1, 2, 1}}, 1), "batch 1 has no items");
  EXPECT_EQ(verdict({{0, 0, 2}, {2, 2, 5}}, 5), "batch 1 has the index 2");
  EXPECT_EQ(verdict({}, 5), "the batches end at item 0, and should end at 5");
  EXPECT_EQ(verdict({{0, 0, 6}}, 5), "the batches end at item 6, and should end at 5");
}

}  // namespace
}  // namespace bridle
