#include "jobs/helpers.hpp"

namespace bridle {
namespace {

using testing::Each;

class LiveCoding : public testing::Test {
 protected:
  void offer(const std::string& body, const std::string& declarations = "") {
    slot.offer(runtime.compile(declarations + "\nlet state = inout(i32)\nfn element(i) { " + body + " }"));
  }
  std::string_view frame(RunOptions options = {}) {
    options.origin = Origin::livecode;
    return status_of(
        [&] { slot.run(Arguments().output("state", state).param("time", std::int64_t{100}), options); });
  }

  std::vector<std::int32_t> state = std::vector<std::int32_t>(1000);
  Runtime runtime;
  Slot slot{runtime};
};

TEST_F(LiveCoding, SwapsInAKernelThatWorks) {
  offer("state[i] += 1");
  EXPECT_FALSE(slot.current());
  EXPECT_EQ(frame(), "ok");
  offer("state[i] += time", "let time = param(i32)");
  EXPECT_EQ(frame(), "ok");
  EXPECT_EQ(frame(), "ok");
  EXPECT_THAT(state, Each(201));
  EXPECT_EQ(slot.current().value().declarations().size(), 2);
  EXPECT_FALSE(slot.failure());
}

TEST_F(LiveCoding, KeepsTheLastGoodKernelAndItsData) {
  offer("state[i] += 1");
  EXPECT_EQ(frame(), "ok");
  const auto failure_after = [&](const std::string& body, const std::string& declarations = "") {
    offer(body, declarations);
    EXPECT_EQ(frame({.budget = 100'000}), "ok");
    return name(slot.failure().value().status());
  };
  EXPECT_EQ(failure_after("state[i] = 50\n while i == 999 limit 3 { state[i] += 1 }"), "loop_limit");
  EXPECT_EQ(failure_after("for k in 0..1000 { state[i] += 9 }"), "over_budget");
  EXPECT_EQ(failure_after("for k in 0..9000000 { state[i] += 9 }"), "element_too_heavy");
  EXPECT_EQ(failure_after("t[i].add(1)", "let t = scatter(i64, sum, 1000000000)"), "over_memory");
  EXPECT_EQ(failure_after("state[i] = gain", "let gain = param(i32)"), "bad_input");
  EXPECT_THAT(state, Each(6));
}

TEST_F(LiveCoding, KeepsAKernelThatSucceededWhileTheNextWasOffered) {
  runtime.ledger().set_limits({.max_untrusted_in_flight = 10'000});
  std::optional blocker = runtime.admit(runtime.compile(spin_source), spin(2000, 1), {.origin = Origin::ai});
  offer("state[i] += 1");
  const std::jthread typist([&] {
    await([&] { return runtime.ledger().stats().waiting == 1; });
    offer("loop limit 1 { state[i] = 9 }");
    blocker.reset();
  });
  EXPECT_EQ(frame(), "ok");
  EXPECT_EQ(frame(), "ok");
  EXPECT_THAT(state, Each(2));
}

TEST_F(LiveCoding, ThrowsWhenThereIsNothingToFallBackOn) {
  EXPECT_EQ(frame(), "bad_input");
  offer("loop limit 3 { state[i] += 1 }");
  EXPECT_EQ(frame(), "loop_limit");
  EXPECT_THAT(state, Each(0));
}

TEST_F(LiveCoding, DoesNotBlameAKernelForLoadOrACancel) {
  offer("state[i] += 1");
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(frame({.cancel = stop.get_token()}), "cancelled");
  runtime.ledger().set_limits({.max_jobs = 1});
  {
    const Ticket blocker = runtime.admit(runtime.compile(spin_source), spin(1, 1));
    EXPECT_EQ(frame(), "too_many_jobs");
  }
  EXPECT_EQ(frame(), "ok");
  EXPECT_THAT(state, Each(1));
}

}  // namespace
}  // namespace bridle
