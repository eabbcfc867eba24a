// Loops that several threads share, for the work around a job: copying, scanning and joining.
#pragma once

#include "collect/workers.hpp"
#include "schedule/scheduler.hpp"

#include <atomic>

namespace bridle::schedule {

/// The calling thread works too, and a task's exception is thrown there. Once `cancel` is set no task starts,
/// and the call throws `cancelled`. The scheduler and the flag must outlive the result.
collect::Workers workers_of(Scheduler& scheduler, Priority priority, unsigned threads,
                            const std::atomic<bool>& cancel);

}  // namespace bridle::schedule
