#include "schedule/scheduler.hpp"

#include "base/spin.hpp"

#include <sched.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace bridle::schedule {

// With every core busy, the system may leave whoever waits for an urgent job without one until its next tick.
constexpr unsigned yields_for_urgent_work = 8;

// A task in the host's executor. It is counted until it has run, or until the executor has dropped it.
class Scheduler::Errand {
 public:
  Errand(std::shared_ptr<Scheduler> owner, Priority priority)
      : owner(std::move(owner)), priority_(priority) {}
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand() {
    const Lock lock(owner->mutex_);
    set_counted(false);
  }

  bool is_urgent() const { return priority_ == Priority::urgent; }

  // With the lock held.
  void set_counted(bool counted) {
    owner->errands_[static_cast<std::size_t>(priority_)] += unsigned{counted} - unsigned{counted_};
    counted_ = counted;
  }

  const std::shared_ptr<Scheduler> owner;

 private:
  Priority priority_;
  bool counted_ = false;
};

Scheduler::Scheduler(unsigned threads, Executor executor)
    : executor_(std::move(executor)), most_threads_(threads) {}

void Scheduler::allow_threads(unsigned threads) {
  const Lock lock(mutex_);
  most_threads_ = std::max(most_threads_, threads);
}

void Scheduler::close() {
  FairQueue<std::shared_ptr<Work>> dropped;
  Executor dismissed;
  {
    Lock lock(mutex_);
    closed_ = true;
    std::swap(dropped, requests_);
    sent_.wait(lock, [&] { return sending_ == 0; });
    std::swap(dismissed, executor_);
  }
  requested_.notify_all();
  requested_urgently_.notify_all();
  for (std::thread& worker : workers_) worker.join();
  if (reserve_.joinable()) reserve_.join();
}

void Scheduler::request(const std::shared_ptr<Work>& work, Priority priority, unsigned threads) noexcept try {
  Lock lock = lock_briefly_held(mutex_);
  for (unsigned k = 0; k < threads && !closed_; ++k) {
    requests_.push(priority, work);
    ++queued_;
    if (!executor_) {
      add_thread_if_needed(priority);
    } else if (wants_errand(priority)) {
      send_errand(priority, lock);
    }
  }
  const unsigned idle = idle_workers_;
  lock.unlock();  // Or each would wake only to wait for it.
  if (threads >= idle) return requested_.notify_all();
  for (unsigned k = 0; k < threads; ++k) requested_.notify_one();
} catch (...) {  // Whoever waits for the work does it.
  requested_.notify_all();
}

void Scheduler::add_thread_if_needed(Priority priority) {
  if (priority == Priority::urgent) steps_to_yield_ = yields_for_urgent_work * most_threads_;
  if (queued_ <= idle_workers_) return;
  if (workers_.size() < most_threads_) {
    workers_.emplace_back([this] { serve(false); });
    ++idle_workers_;
  } else if (priority == Priority::urgent) {
    wake_reserve();
  }
}

void Scheduler::wake_reserve() noexcept try {
  if (!reserve_.joinable()) reserve_ = std::thread([this] { serve(true); });
  requested_urgently_.notify_one();
} catch (...) {  // NOLINT(bugprone-empty-catch): a worker comes after its step.
}

void Scheduler::serve(bool urgent_only) {
  Lock lock(mutex_);
  while (!closed_) {
    if (urgent_only) {
      requests_.has(Priority::urgent) ? take_step(Priority::urgent, lock) : requested_urgently_.wait(lock);
    } else if (const std::optional<Priority> turn = requests_.next()) {
      if (turn != Priority::urgent && requests_.has(Priority::urgent)) wake_reserve();
      --idle_workers_;
      take_step(*turn, lock);
      if (steps_to_yield_ > 0 && queued_ > 0) {
        --steps_to_yield_;
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
      }
      ++idle_workers_;
    } else {
      requested_.wait(lock);
    }
  }
}

void Scheduler::take_step(Priority priority, Lock& lock) {
  // The request keeps its node, so that putting it back cannot fail.
  std::list<std::shared_ptr<Work>> taken = requests_.pop(priority);
  --queued_;
  lock.unlock();
  if (!taken.front()->step()) taken.clear();
  lock_briefly_held(lock);
  if (taken.empty()) return;
  if (closed_) {
    lock.unlock();
    taken.clear();
    lock.lock();
  } else {
    requests_.put_back(priority, taken);
    ++queued_;
  }
}

// Tasks of a lower priority do not count, since the executor may be keeping them waiting. Urgent ones do only
// urgent work.
bool Scheduler::wants_errand(Priority priority) const {
  const auto* first = &errands_[static_cast<std::size_t>(priority)];
  return (priority == Priority::urgent ? *first : std::accumulate(first, &errands_.back(), 0U)) <
         most_threads_;
}

void Scheduler::send_errand(Priority priority, Lock& lock) noexcept {
  ++sending_;
  try {
    const auto errand = std::make_shared<Errand>(shared_from_this(), priority);
    errand->set_counted(true);
    lock.unlock();
    executor_([errand] { errand->owner->run_errand(*errand); }, priority);
  } catch (...) {  // NOLINT(bugprone-empty-catch): it counts as dropped.
  }
  if (!lock) lock.lock();
  if (--sending_ == 0) sent_.notify_all();
}

// One step, and then the executor's own tasks get their turn.
void Scheduler::run_errand(Errand& errand) {
  // An executor that calls a task at once would otherwise recurse for as long as there is work.
  static thread_local const Scheduler* sending = nullptr;
  const bool is_inline = std::exchange(sending, nullptr) == this;

  Lock lock(mutex_);
  std::optional<Priority> turn = requests_.next();
  if (errand.is_urgent()) {
    if (requests_.has(Priority::urgent)) take_step(Priority::urgent, lock);
  } else if (turn) {
    take_step(*turn, lock);
  }
  for (turn = requests_.next(); turn && is_inline; turn = requests_.next()) take_step(*turn, lock);
  errand.set_counted(false);
  const auto send = [&](Priority priority) {
    if (!requests_.has(priority) || !wants_errand(priority)) return;
    sending = this;
    send_errand(priority, lock);
    sending = nullptr;
  };
  if (turn) send(*turn);
  // A lower priority's turn may be long.
  if (turn != Priority::urgent) send(Priority::urgent);
}

unsigned Scheduler::available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace bridle::schedule
