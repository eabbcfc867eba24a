#include "runtime/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <system_error>

namespace bridle::runtime {

struct ThreadPool::Request {
  const std::function<void()>& work;
  unsigned wanted;
  unsigned running = 0;
  std::exception_ptr failure;

  // Is entered and left with the lock held.
  void take_part(std::unique_lock<std::mutex>& lock) {
    ++running;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    --running;
    if (!failure) failure = thrown;
  }
};

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  requested_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::grow_to(unsigned workers) try {
  while (workers_.size() < workers) workers_.emplace_back([this] { serve(); });
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
}

void ThreadPool::run(unsigned threads, const std::function<void()>& work) {
  if (threads <= 1) return work();
  Request request{work, threads - 1};
  std::unique_lock lock(mutex_);
  grow_to(request.wanted);
  requests_.push_back(&request);
  requested_.notify_all();
  request.take_part(lock);
  requests_.remove(&request);
  finished_.wait(lock, [&] { return request.running == 0; });
  if (request.failure) std::rethrow_exception(request.failure);
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    requested_.wait(lock, [&] { return closing_ || !requests_.empty(); });
    if (closing_) return;
    Request& request = *requests_.front();
    if (--request.wanted == 0) requests_.pop_front();
    request.take_part(lock);
    finished_.notify_all();
  }
}

unsigned ThreadPool::available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace bridle::runtime
