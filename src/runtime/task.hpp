// A job's life, as steps that any thread may take: a scheduler's, or one that waits for it. Thread-safe.
#pragma once

#include "runtime/course.hpp"
#include "runtime/order.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

namespace bridle::runtime {

/// It must be owned by a shared_ptr, and must have ended before its engine goes.
class Task : public schedule::Work, public std::enable_shared_from_this<Task> {
 public:
  Task(Engine& engine, std::unique_ptr<Order> order);

  /// One of these two is called first, and throws a refusal. `is_admitted` says that the order holds its
  /// share.
  void submit(bool is_admitted);
  Report run(bool is_admitted);

  void cancel() noexcept;
  /// Works on it until it has ended.
  void join() noexcept;
  bool wait_for(std::chrono::nanoseconds time);
  bool has_ended() const noexcept { return phase_ == Phase::ended; }
  Progress progress();

  /// Once it has ended. Throws its failure.
  Report& outcome();

  bool step() noexcept override;

 private:
  enum class Phase : std::uint8_t { asking, waiting, ready, preparing, running, finishing, ended };
  using Lock = std::unique_lock<std::mutex>;

  struct Canceller {
    Task* task;
    void operator()() const noexcept;
  };

  std::function<void()> waker();
  bool ask_ledger();
  void wake();
  void become_ready(Lock& lock);
  void work_until_ended(Lock& lock);
  bool advance(Lock& lock);
  void prepare(Lock& lock);
  void review(Lock& lock);
  bool run_slice(Lock& lock);
  double run_part(const Course::Part& part, Lock& lock);
  void end(Lock& lock);
  unsigned invite(unsigned threads);
  template <class Call>
  void attempt(Lock& lock, const Call& call);
  void note_failure();

  Engine& engine_;
  const std::shared_ptr<schedule::Scheduler> scheduler_;
  const Priority priority_;
  std::atomic<bool> cancel_ = false;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::condition_variable has_work_;  // For the threads that have joined.
  std::atomic<Phase> phase_ = Phase::asking;
  bool was_woken_ = false;
  unsigned joined_ = 0;
  unsigned requested_ = 0;  // Of the scheduler, whether they wait or run.
  Progress progress_;

  // Only the thread that changed the phase may touch these while it is `asking`, `preparing` or `finishing`.
  std::unique_ptr<Order> order_;
  std::unique_ptr<Course> course_;
  Report report_;
  std::optional<Error> failure_;
  std::exception_ptr breakage_;

  std::optional<std::stop_callback<Canceller>> on_stop_;  // Last, since a running one must end first.
};

}  // namespace bridle::runtime
