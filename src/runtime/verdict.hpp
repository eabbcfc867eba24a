// How a run failed, in order of rank: over its budget, cancelled, over its room to emit, and a fault.
#pragma once

#include "admission/terms.hpp"
#include "runtime/compiled_kernel.hpp"

#include <bridle/report.hpp>

namespace bridle::runtime {

/// Throws `over_budget` if the report's work is past the limit.
void judge_work(const Report& report, const admission::Terms& terms);

Error past_budget(const Report& report, std::uint64_t limit);
Error past_emit_limit(const Report& report, std::uint64_t limit);
Error cancellation(const Report& report);

/// Throws the failure, if there is one. The report holds the run's whole work.
void judge(const Report& report, const admission::Terms& terms, bool is_cancelled, const collect::Room& room,
           const std::optional<backend::Fault>& fault, const CompiledKernel& kernel);

}  // namespace bridle::runtime
