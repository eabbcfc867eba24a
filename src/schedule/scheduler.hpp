// Shares threads among jobs, a step at a time. Thread-safe.
#pragma once

#include "base/fair_queue.hpp"

#include <bridle/job.hpp>

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace bridle::schedule {

class Work {
 public:
  virtual ~Work() = default;
  /// Does a short piece, and tells whether it wants the thread again. Several threads may call it at once.
  virtual bool step() noexcept = 0;
};

/// A request may never be served, since a thread may fail to start or the host may drop a task. So whoever
/// waits for work must be able to do it too.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  /// With no executor, it starts up to `threads` as they are needed, and one more that is kept for urgent
  /// work, which then need not wait for a long step to end.
  Scheduler(unsigned threads, Executor executor);

  /// Asks for `threads` more. The caller must hold no lock that a step takes.
  void request(const std::shared_ptr<Work>& work, Priority priority, unsigned threads = 1) noexcept;

  void allow_threads(unsigned threads);

  /// Drops the requests, ends the threads and lets go of the executor. It must be called before the last
  /// owner lets go.
  void close();

  /// The cores that this process may use.
  static unsigned available_cores();

 private:
  class Errand;
  using Lock = std::unique_lock<std::mutex>;

  void add_thread_if_needed(Priority priority);
  void wake_reserve() noexcept;
  void serve(bool urgent_only);
  void take_step(Priority priority, Lock& lock);
  void send_errand(Priority priority, Lock& lock) noexcept;
  bool wants_errand(Priority priority) const;
  void run_errand(Errand& errand);

  Executor executor_;
  std::mutex mutex_;
  unsigned most_threads_;
  FairQueue<std::shared_ptr<Work>> requests_;
  std::size_t queued_ = 0;
  bool closed_ = false;

  std::vector<std::thread> workers_;
  unsigned idle_workers_ = 0;
  unsigned steps_to_yield_ = 0;
  std::condition_variable requested_;
  std::thread reserve_;
  std::condition_variable requested_urgently_;

  std::array<unsigned, 4> errands_{};  // The tasks that the executor has, by priority.
  unsigned sending_ = 0;               // The calls to the executor that have not returned.
  std::condition_variable sent_;
};

}  // namespace bridle::schedule
