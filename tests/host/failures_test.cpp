// Host functions that fail, and those that cancel their own job.
#include "host/fixture.hpp"

#include <algorithm>
#include <stdexcept>
#include <stop_token>

namespace bridle {
namespace {

class Failures : public OnCpu {};
BRIDLE_ON_BOTH_CPUS(Failures);

TEST_P(Failures, NameTheLowestElementWithItsOwnMessage) {
  runtime.define(host_function("map.find",
                               [](int key) -> HostResult<int> {
                                 if (key % 1000 == 0) return HostFailure{"no key " + std::to_string(key)};
                                 return 7;
                               },
                               {.worst_cost = 500, .thread_safe = true}));
  for (const unsigned threads : {1, 4}) {
    std::vector<int> o(20'000, -1);
    // Element 999 fails first in time, and element 998 twice.
    const Error error = failure_of([&] {
      run("let o = output(i32)\nfn element(i) {\nlet x = map.find(i + 1)\no[i] = map.find(i + 2)\nx = "
          "map.find(i + 1002) }",
          20'000, {.outputs = {{"o", {o.data(), DataType::i32, {20'000}}}}}, threads);
    });
    ASSERT_EQ(error.status(), Status::host_function_failed);
    EXPECT_STREQ(error.what(), "in element 998, `map.find` failed: no key 1000");
    EXPECT_EQ(number_in(error, "element"), 998);
    EXPECT_EQ(number_in(error, "line"), 4);
    EXPECT_EQ(number_in(error, "column"), 8);
    EXPECT_EQ(text_in(error, "function"), "map.find");
    EXPECT_EQ(std::ranges::count(o, 0), 20);
    EXPECT_EQ(std::ranges::count(o, 7), 19'980);
  }
}

TEST_P(Failures, IncludeWhateverIsThrown) {
  const auto message_of = [&](const HostFunction& function) {
    runtime.define(function);
    const Error error = failure_of([&] { run("fn element(i) { if i > 2 { a.f() } }", 100); });
    EXPECT_EQ(error.status(), Status::host_function_failed);
    return std::string(error.what());
  };
  const HostOptions cheap{.worst_cost = 1};
  EXPECT_EQ(message_of(host_function(
                "a.f", [] { throw std::runtime_error("no {disk}"); }, cheap)),
            "in element 3, `a.f` failed: no {disk}");
  EXPECT_EQ(message_of(host_function(
                "a.f", [] { throw Error(Status::cancelled, "inner"); }, cheap)),
            "in element 3, `a.f` failed: inner");
  EXPECT_EQ(message_of(host_function(
                "a.f", [] { throw 5; }, cheap)),
            "in element 3, `a.f` failed: it threw something that is not a std::exception");
  EXPECT_EQ(message_of(host_function(
                "a.f", [] { return std::optional(HostFailure{}); }, cheap)),
            "in element 3, `a.f` failed");
  EXPECT_EQ(message_of(host_function(
                "a.f", [] { ADD_FAILURE(); }, cheap, []() -> int { throw std::logic_error("price"); })),
            "in element 3, `a.f` failed: price");
}

TEST_P(Failures, RankWithOtherFaultsByElementAndThenByOrder) {
  runtime.define(host_function("a.f", [] { throw std::runtime_error("no"); }, {.worst_cost = 1}));
  const auto status_of = [&](const std::string& body) {
    return failure_of([&] { run("fn element(i) { let t = [0; 5]; " + body + " }", 50); }).status();
  };
  EXPECT_EQ(status_of("if i >= 6 { a.f() }; t[i] = 1"), Status::out_of_bounds);
  EXPECT_EQ(status_of("if i >= 5 { a.f() }; t[i] = 1"), Status::host_function_failed);
  EXPECT_EQ(status_of("t[i] = 1; if i >= 5 { a.f() }"), Status::out_of_bounds);
  EXPECT_EQ(status_of("t[i] = 1; if i >= 4 { a.f() }"), Status::host_function_failed);
}

TEST_P(Failures, KeepAnInputThatIsTooLongFromTheFunction) {
  std::size_t longest = 0;
  runtime.define(host_function("a.f",
                               [&](std::span<const int> all) { longest = std::max(longest, all.size()); },
                               {.worst_cost = 1, .longest = {4}}));
  const std::vector<int> values(5);
  const auto with = [&](std::int64_t length) {
    return failure_of([&] {
      run("let v = input(i32)\nfn element(i) { a.f(v) }", 9,
          {.inputs = {{"v", {values.data(), DataType::i32, {length}}}}});
    });
  };
  EXPECT_EQ(with(0).status(), Status::ok);
  EXPECT_EQ(with(4).status(), Status::ok);
  EXPECT_STREQ(with(5).what(), "in element 0, `a.f` failed: `v` has 5 values, and it takes at most 4");
  EXPECT_EQ(longest, 4U);
}

class Cancels : public OnCpu {
 protected:
  static constexpr int count = 20'000;

  // `job.step(i)` gives i + 1, and cancels the job in element k.
  void run_until(int k, std::string_view source, Shape shape) {
    std::stop_source stop;
    late_calls = 0;
    runtime.define(host_function("job.step",
                                 [&](int i) {
                                   if (stop.stop_requested() && i > k) ++late_calls;
                                   if (i == k) stop.request_stop();
                                   return i + 1;
                                 },
                                 {.worst_cost = 10}));
    RunOptions stoppable = options();
    stoppable.cancel = stop.get_token();
    o.assign(count, 0);
    const Arguments arguments{.outputs = {{"o", {o.data(), DataType::i32, std::move(shape)}}}};
    EXPECT_EQ(failure_of([&] { runtime.run(runtime.compile(source), arguments, stoppable); }).status(),
              Status::cancelled);
  }

  void expect_last_written(std::string_view source, const Shape& shape = {count}) {
    for (const int k : {0, 7, 4095, 4096, 9000, count - 2, count - 1}) {
      run_until(k, source, shape);
      EXPECT_EQ(late_calls, 0) << k;
      for (int i = 0; i < count; ++i) ASSERT_EQ(o[i], i <= k ? i + 1 : 0) << "element " << i << " of " << k;
    }
  }

  std::vector<int> o;
  int late_calls = 0;
};
BRIDLE_ON_BOTH_CPUS(Cancels);

TEST_P(Cancels, LeaveTheirOwnElementAsTheLastWritten) {
  expect_last_written("let o = output(i32)\nfn element(i) { o[i] = max(job.step(i), 1) }");
}

TEST_P(Cancels, LetEarlierElementsMakeTheirOtherCalls) {
  expect_last_written(R"(
    let o = output(i32); let total = reduce(i32, sum); let e = emit(i32)
    fn element(i) { o[i] = 1; for k in 0..3 { e.add(k); total.add(1); o[i] = max(job.step(i), 1) } })");
}

TEST_P(Cancels, LetASlowElementEndIfLittleOfItIsLeft) {
  expect_last_written(R"(
    let o = output(i32)
    fn element(i) { let x = job.step(i); while o[i] < x limit 100000 { o[i] = min(o[i] + 5000, x) } })");
}

TEST_P(Cancels, KeepLaterElementsFromTheirRows) {
  expect_last_written("let o = output(i32, 1)\nfn element(i) { o[i, 0] = max(job.step(i), 1) }", {count, 1});
}

TEST_P(Cancels, KeepLaterElementsFromRowsThatTheyWriteBeforeTheCall) {
  expect_last_written("let o = output(i32, 1)\nfn element(i) { o[i, 0] = i + 1; let unused = job.step(i) }",
                      {count, 1});
}

TEST_P(Cancels, LetAHeavyElementEnd) {
  expect_last_written(R"(
    let o = output(i32)
    fn element(i) {
      o[i] = job.step(i)
      if i == 7 || i == 9000 { for k in 0..20000 { o[i] ^= k } }
    })");
}

TEST_P(Cancels, AbandonAnElementThatWouldRunOn) {
  for (const char* turn : {"x = x * 3 ^ k", "x += job.step(i)"}) {
    run_until(130,
              std::string("let o = output(i32)\nfn element(i) { let x = i64(job.step(i))\n") +
                  "if i >= 130 { for k in 0..i64(1) << 50 { " + turn + " } }\no[i] = int(x) | 1 }",
              {count});
    EXPECT_EQ(late_calls, 0);
    EXPECT_EQ(std::ranges::count(o, 0), count - 130);
  }
}

}  // namespace
}  // namespace bridle
