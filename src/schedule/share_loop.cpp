#include "schedule/share_loop.hpp"

#include "base/float_mode.hpp"
#include "base/spin.hpp"

#include <algorithm>
#include <exception>
#include <utility>

namespace bridle::schedule {
namespace {

using Task = std::function<void(std::uint64_t)>;

// Requests may outlast the loop, and then find nothing left, so they never touch the task.
class SharedLoop final : public Work {
 public:
  SharedLoop(std::uint64_t count, const Task& task) : count_(count), task_(task) {}

  bool step() noexcept override {
    std::unique_lock lock = lock_briefly_held(mutex_);
    if (next_ == count_) return false;
    const std::uint64_t k = next_++;
    ++running_;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      const FloatMode mode;
      task_(k);
    } catch (...) {
      thrown = std::current_exception();
    }
    lock_briefly_held(lock);
    if (thrown) next_ = count_;
    // The lowest task's failure is the one that a single thread would give.
    if (thrown && (!failure_ || k < failed_)) {
      failure_ = std::exchange(thrown, nullptr);
      failed_ = k;
    }
    if (--running_ == 0 && next_ == count_) ended_.notify_all();
    return next_ < count_;
  }

  void finish() {
    while (step()) continue;
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return running_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  const std::uint64_t count_;
  const Task& task_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::uint64_t next_ = 0;
  unsigned running_ = 0;
  std::exception_ptr failure_;
  std::uint64_t failed_ = 0;
};

}  // namespace

void share_loop(Scheduler& scheduler, Priority priority, unsigned threads, std::uint64_t count,
                const Task& task) {
  const auto sharing = static_cast<unsigned>(std::min<std::uint64_t>(threads, count));
  if (sharing <= 1) {
    const FloatMode mode;
    for (std::uint64_t k = 0; k < count; ++k) task(k);
    return;
  }
  const auto loop = std::make_shared<SharedLoop>(count, task);
  scheduler.request(loop, priority, sharing - 1);
  loop->finish();
}

}  // namespace bridle::schedule
