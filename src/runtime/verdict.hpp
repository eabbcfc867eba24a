// How a run failed, in the language's order: over its budget, then over its room to emit, then a fault.
#pragma once

#include "backend/backend.hpp"
#include "base/source.hpp"

#include <bridle/job.hpp>

namespace bridle::runtime {

/// Throws `over_budget` if the report's work is past the budget.
void judge_work(const Report& report, const RunOptions& options);

/// Throws the failure, if there is one. The report holds the run's whole work.
void judge(const Report& report, const RunOptions& options, const collect::Room& room,
           const std::optional<backend::Fault>& fault, const ir::Kernel& kernel, const Source& source);

}  // namespace bridle::runtime
