// Loops that several threads share, for the work around a job: copying, scanning and joining.
#pragma once

#include "schedule/scheduler.hpp"

#include <cstdint>
#include <functional>

namespace bridle::schedule {

/// Does what collect::Workers promises, on this thread and up to `threads - 1` of the scheduler's. After an
/// exception no task starts, and the lowest task's is thrown here.
void share_loop(Scheduler& scheduler, Priority priority, unsigned threads, std::uint64_t count,
                const std::function<void(std::uint64_t)>& task);

}  // namespace bridle::schedule
