// Ctrl-C and its like.
#pragma once

#include <bridle/bridle.hpp>

#include <atomic>
#include <functional>
#include <stop_token>

namespace bridle::cli {

/// Takes the signals on a thread of its own, where cleaning up and replying are safe. It must outlive that
/// thread, and so is never destroyed.
class Interrupts {
 public:
  /// What a call that was interrupted outside its job fails with.
  static Error failure() { return {Status::cancelled, "interrupted; no output was written"}; }

  /// Must come before any other thread starts, so that they all inherit the blocked signals. Reading,
  /// compiling and writing take no token, so after a signal `give_up` ends the process, unless the outcome is
  /// settled.
  void watch(std::function<void()> give_up);

  /// Runs a job that a signal cancels through the token, and gives it a moment to report that itself.
  Report guard(const std::function<Report(std::stop_token)>& job);

 private:
  std::stop_source stop_;
  std::atomic<bool> has_job_ = false;
};

}  // namespace bridle::cli
