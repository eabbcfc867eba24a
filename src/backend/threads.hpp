// What the CPU devices keep for each thread from one part of a job to the next.
#pragma once

#include "backend/backend.hpp"
#include "base/spin.hpp"

#include <algorithm>
#include <cstdint>
#include <list>
#include <mutex>
#include <thread>

namespace bridle::backend {

/// Runners that are between parts. There are never more of them than parts have run at once.
template <class Runner>
class Idle {
 public:
  /// Thread-safe. A new runner is made from `setup`, and one that throws is dropped.
  template <class Setup>
  Tally run(const Setup& setup, Range range, Allowance allowance) {
    const std::thread::id thread = std::this_thread::get_id();
    std::list<Kept> mine;
    std::unique_lock lock = lock_briefly_held(mutex_);
    // The one that this thread had last is still in its cache.
    const auto last = std::ranges::find(kept_, thread, &Kept::thread);
    if (!kept_.empty()) mine.splice(mine.end(), kept_, last != kept_.end() ? last : kept_.begin());
    lock.unlock();
    if (mine.empty()) mine.emplace_back(setup);
    mine.front().thread = thread;
    Tally tally = mine.front().runner.run(range, allowance);
    lock_briefly_held(lock);
    kept_.splice(kept_.end(), mine);
    return tally;
  }

  /// These two are for when no part is running.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (Kept& each : kept_) visit(each.runner);
  }
  void clear() { kept_.clear(); }

 private:
  struct Kept {
    template <class Setup>
    explicit Kept(const Setup& setup) : runner(setup) {}

    Runner runner;
    std::thread::id thread;
  };

  std::mutex mutex_;
  std::list<Kept> kept_;
};

/// How many threads may each have so many bytes of the job's scratch. At least one.
inline unsigned threads_that_fit(const Job& job, std::uint64_t bytes) {
  return bytes == 0 ? ~0U
                    : static_cast<unsigned>(std::clamp<std::uint64_t>(job.scratch_bytes / bytes, 1, ~0U));
}

/// The threads that a job is expected to have if each needs so many bytes: no more than there are cores.
inline std::uint64_t likely_threads(const Job& job, std::uint64_t bytes) {
  static const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
  return std::min(cores, threads_that_fit(job, bytes));
}

/// What each of those may take besides, for what only makes it faster.
inline std::uint64_t spare_bytes(const Job& job, std::uint64_t bytes) {
  const std::uint64_t share = job.scratch_bytes / likely_threads(job, bytes);
  return share - std::min(share, bytes);
}

}  // namespace bridle::backend
