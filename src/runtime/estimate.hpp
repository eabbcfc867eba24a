// What admission is told of a job, and what a caller is told of admission.
#pragma once

#include "admission/terms.hpp"
#include "runtime/compiled_kernel.hpp"
#include "runtime/footprint.hpp"

#include <bridle/job.hpp>

namespace bridle::runtime {

/// What is not known counts as nothing.
admission::Demand demand_of(const Binding& binding, const Footprint& footprint, const RunOptions& options);

/// It points at what costs most.
Error error_of(const admission::Refusal& refusal, const CompiledKernel& kernel, const Binding& binding);

/// Without the refusal.
Estimate estimate_of(const CompiledKernel& kernel, const Binding& binding, const Footprint& footprint,
                     const admission::Terms& terms);

}  // namespace bridle::runtime
