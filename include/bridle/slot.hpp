// Live coding: a place for a kernel that is replaced while the host runs. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/arguments.hpp>
#include <bridle/job.hpp>
#include <bridle/kernel.hpp>

#include <memory>
#include <optional>

namespace bridle {

class Runtime;

/// It swaps in a new kernel, and keeps the last good one if the new one fails. Thread-safe.
class BRIDLE_API Slot {
 public:
  /// `runtime` must outlive it, and stay where it is.
  explicit Slot(Runtime& runtime);
  Slot(Slot&&) noexcept;
  Slot& operator=(Slot&&) noexcept;
  ~Slot();

  /// The next run tries it. It replaces an offer that has not been tried.
  void offer(Kernel kernel);

  /// An offered kernel runs all or nothing. If it succeeds it becomes the current one, and if it fails, the
  /// current one runs instead. A cancel, a busy ledger or a device's failure is thrown, and leaves the offer
  /// standing. With no current kernel, the offer's failure is thrown. Inputs and params that a kernel does
  /// not declare are left out.
  Report run(const Arguments& arguments, const RunOptions& options = {});

  std::optional<Kernel> current() const;
  /// Why the last offer was dropped, if it was.
  std::optional<Error> failure() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bridle
