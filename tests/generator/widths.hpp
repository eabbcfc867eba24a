// Runs a job at a width that the cpu device would not choose.
#pragma once

#include "support/job.hpp"

namespace bridle::test {

/// As `run_job`, but `cpu` runs at the job's width. Where the processor lacks 4 or 8 lanes, it uses its own.
Outcome run_at_width(const Kernel& kernel, const Job& job, const std::string& device);

}  // namespace bridle::test
