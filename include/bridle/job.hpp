// How a job is run, and followed while it runs. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/admission.hpp>
#include <bridle/report.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

namespace bridle {

enum class Priority : std::uint8_t { low, normal, high, urgent };

/// Calls `task` once, soon, on any thread. It is called from any thread, and must not wait for the task.
using Executor = std::function<void(std::function<void()> task, Priority priority)>;

/// What a job does when the live jobs leave no room for its ops or bytes.
enum class WhenBusy : std::uint8_t { wait, refuse };

/// No option changes a run's bits, work or verdict, but for the origin and the two limits.
struct RunOptions {
  /// `auto`, `interp`, `cpu`, `gpu` or `gpu:N`. With `gpu:N,M` or `gpu:all`, several GPUs share the job.
  std::string device = "auto";
  unsigned threads = 0;                 ///< The most that work on it at once. 0: as many as the runtime has.
  std::optional<std::uint64_t> budget;  ///< In ops. A run that counts more fails with `over_budget`.
  /// In bytes, for all of a run's `emit`s together. A run that emits more fails with `over_output`.
  std::uint64_t emit_limit = std::uint64_t{16} << 30;
  Origin origin = Origin::host;
  Priority priority = Priority::normal;
  WhenBusy when_busy = WhenBusy::wait;
  /// A failed or cancelled run then leaves the caller's arrays as they were. It costs a copy of each output.
  bool all_or_nothing = false;
  std::stop_token cancel;  ///< A stop, from any thread, makes the run fail with `cancelled`.
  /// If the named device is missing, declines the job or fails, another runs what is left, as with `auto`.
  bool fallback = false;
  /// In bytes: the most that the job may hold on each GPU, within the runtime's own budget there.
  std::optional<std::uint64_t> device_memory;
  /// Choices of the Plan, by key, but for `device`. One that the job does not allow is not made.
  std::map<std::string, std::string, std::less<>> force;
  bool verify = false;                 ///< Holds every element to the interpreter.
  std::optional<std::uint64_t> trace;  ///< The flat index of an element to trace.
};

struct Progress {
  enum class Phase : std::uint8_t { waiting, running, ended };
  Phase phase = Phase::waiting;  ///< It waits for room in the ledger or on its GPU, or for a thread.
  std::uint64_t elements_done = 0;
  std::uint64_t elements = 0;
  std::uint64_t work = 0;
};

/// A submitted job. Any number of threads may call it at once. One that was moved from may only be destroyed
/// or assigned.
class BRIDLE_API JobHandle {
 public:
  JobHandle(JobHandle&&) noexcept;
  /// Both cancel the job that it held and wait for it, so that the job's arrays can then be freed.
  JobHandle& operator=(JobHandle&&) noexcept;
  ~JobHandle();

  /// Whether it has ended, and so returned its share of the ledger.
  bool poll() const noexcept;
  /// Works on the job until it ends. Throws its failure, on every call.
  const Report& wait() const&;
  Report wait() &&;
  /// Only sleeps, and then tells whether it has ended.
  bool wait_for(std::chrono::nanoseconds time) const;
  /// Returns at once. A job that has already run its last element may still succeed.
  void cancel() const noexcept;
  Progress progress() const;

 private:
  friend struct Internals;
  struct State;
  explicit JobHandle(std::shared_ptr<State> state) noexcept;
  std::shared_ptr<State> state_;
};

}  // namespace bridle
