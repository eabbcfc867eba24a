// Cuts a job's range into parts, runs them, and merges what they count. It is the same for every device.
#pragma once

#include "backend/backend.hpp"
#include "runtime/thread_pool.hpp"

namespace bridle::runtime {

/// Starts no part once the job's verdict is certain to be `over_budget` or `over_output`.
backend::Tally execute(const ir::Kernel& kernel, backend::Launch& launch, const backend::Job& job,
                       ThreadPool& pool, unsigned threads, std::uint64_t budget = saturated);

/// `pool` must outlive them.
collect::Workers workers_of(ThreadPool& pool, unsigned threads);

}  // namespace bridle::runtime
