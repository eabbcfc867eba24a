// Running a job so that Ctrl-C can stop it, and keeping what it uses alive until it has ended. Everything
// here is called with the GIL, or after the interpreter has gone.
#pragma once

#include "process.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace bridle::python {

/// What a job needs besides its ticket.
struct Context {
  Local<Runtime> runtime;
  std::vector<nb::object> held;  ///< Its arrays, and its host functions.
  bool calls_host = false;
  bool may_wait_for_device = false;  ///< However small it is: to open one, or to compile for it.
};

/// It runs on if every reference to it is dropped.
struct Job {
  Context context;
  Local<JobHandle> handle;

  /// Tells whether it has ended. Throws what a signal handler raises.
  bool wait(std::optional<double> seconds) const;
  Report report() const;
  /// Cancels it, and tells whether it ended in a moment. One in a compiler or a host function ends later.
  bool stop() const;
};

std::shared_ptr<Job> adopt(Context context, JobHandle handle);

/// Empty if the live jobs leave no room at the moment.
std::optional<Ticket> try_admit(Runtime& runtime, const Kernel& kernel, Arguments arguments,
                                const RunOptions& options);

/// Each stops the job if a signal handler raises.
Report run(Context context, Ticket ticket);
Report finish(const Job& job);

bool any_job_may_be_compiling();
void cancel_all_jobs();
bool any_job_can_still_end();

}  // namespace bridle::python
