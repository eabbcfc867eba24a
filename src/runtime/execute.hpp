// Cuts a job's range into parts, runs them, and merges what they count. It is the same for every device.
#pragma once

#include "backend/backend.hpp"
#include "base/source.hpp"
#include "runtime/thread_pool.hpp"

namespace bridle::runtime {

/// Starts no part once the work is past the job's budget.
backend::Tally execute(backend::Launch& launch, const backend::Job& job, ThreadPool& pool, unsigned threads);

/// Throws `over_budget`, or else the tally's fault, if there is either.
void judge(const backend::Tally& tally, const backend::Job& job, const ir::Kernel& kernel,
           const Source& source, const std::string& device);

}  // namespace bridle::runtime
