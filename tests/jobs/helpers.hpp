#pragma once

#include "api/helpers.hpp"

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <thread>
#include <variant>

namespace bridle {

/// By the price table an element counts 3 + 2n: itself, its output, the loop, and a turn and a sum for each
/// n.
constexpr std::string_view spin_source = R"(let n = param(i32)
let o = output(i32)
fn element(i) {
  for k in 0..n { o[i] += 1 }
})";

constexpr std::uint64_t spin_ops(std::uint64_t turns) { return 3 + 2 * turns; }

inline Arguments spin(std::int64_t elements, std::int64_t turns) {
  return {.params = {{"n", turns}}, .shape = Shape{elements}};
}

/// No compiler can shorten it, and with `endless` it outlasts any test.
constexpr std::string_view churn_source = R"(let n = param(i64)
let o = output(u32)
fn element(i) {
  let x = u32(i)
  for k in 0..n { x = (x ^ (x >> 7)) * 2654435761 + 1 }
  o[i] = x
})";

constexpr std::int64_t endless = std::int64_t{1} << 50;

inline Arguments churn(std::int64_t elements, std::int64_t turns) { return spin(elements, turns); }

inline std::uint64_t figure(const Error& error, const std::string& name) {
  const Error::Fact& fact = error.facts().at(name);
  const auto* number = std::get_if<std::int64_t>(&fact);
  return number != nullptr ? *number : std::get<std::uint64_t>(fact);
}

template <class Call>
std::string_view status_of(Call call) {
  return name(failure_of(call).status());
}

template <class Test>
void await(const Test& holds) {
  while (!holds()) std::this_thread::yield();
}

/// An executor whose tasks run only when the test says so, first in, first out.
class Turnstile {
 public:
  RuntimeOptions options(const Ledger& ledger = {}) {
    return {.ledger = ledger,
            .threads = 1,
            .executor = [this](std::function<void()> task, Priority /*priority*/) {
              const std::lock_guard lock(mutex_);
              tasks_.push_back(std::move(task));
            }};
  }

  bool turn() {
    std::unique_lock lock(mutex_);
    if (tasks_.empty()) return false;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    return true;
  }

  /// Gives how many turns it took.
  template <class Test>
  int turn_until(const Test& holds) {
    int turns = 0;
    while (!holds() && turn()) ++turns;
    EXPECT_TRUE(holds());
    return turns;
  }

 private:
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
};

}  // namespace bridle
