#include "base/fair_queue.hpp"

#include <gmock/gmock.h>

namespace bridle {
namespace {

TEST(FairQueue, ServesTheHighestFirstAndEachLowerOneTurnInSixteenOrSo) {
  FairQueue<int> queue;
  for (int k = 0; k < 4; ++k) queue.push(static_cast<Priority>(k), k);
  std::array<int, 4> turns{};
  for (int k = 0; k < 1600; ++k) {
    const Priority turn = queue.next().value();
    std::list<int> taken = queue.pop(turn);
    EXPECT_TRUE(k >= 15 || turn == Priority::urgent);
    ++turns[taken.front()];
    queue.put_back(turn, taken);
  }
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(turns[k], 100, 12) << k;
}

TEST(FairQueue, KeepsTheOrderWithinAPriority) {
  FairQueue<int> queue;
  queue.push(Priority::low, 1);
  const auto second = queue.push(Priority::low, 2);
  queue.push(Priority::low, 3);
  queue.erase(Priority::low, second);
  EXPECT_EQ(queue.pop(Priority::low).front(), 1);
  EXPECT_EQ(queue.pop(Priority::low).front(), 3);
  EXPECT_FALSE(queue.next());
}

}  // namespace
}  // namespace bridle
