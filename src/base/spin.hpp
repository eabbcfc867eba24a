// Waking a thread can take longer than a part of a job does, above all on a virtual machine. So a wait that
// is usually short starts by spinning.
#pragma once

#include "base/stopwatch.hpp"

#include <mutex>

namespace bridle {

/// Tells whether `is_done` came to hold, which it asks for some tens of microseconds.
template <class Test>
bool spin_until(const Test& is_done) {
  constexpr double most_seconds = 5e-5;
  if (is_done()) return true;
  for (const Stopwatch watch; watch.elapsed() < most_seconds;) {
    // Asking too often would slow the thread that is waited for.
    for (int pause = 0; pause < 8; ++pause) {
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
    }
    if (is_done()) return true;
  }
  return false;
}

/// For a mutex that many threads hold often, but briefly.
inline void lock_briefly_held(std::unique_lock<std::mutex>& lock) {
  if (!spin_until([&] { return lock.try_lock(); })) lock.lock();
}

inline std::unique_lock<std::mutex> lock_briefly_held(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  lock_briefly_held(lock);
  return lock;
}

}  // namespace bridle
