// What a pipeline must give: its stages run one by one on the interpreter, and wired here.
#pragma once

#include "support/job.hpp"

#include <vector>

namespace bridle::test {

/// For stages that all have the job's shape, and no limits. The outputs are those that `pipeline` declares.
Outcome run_by_stages(const Kernel& pipeline, const std::vector<Kernel>& stages,
                      const PipelineOptions& options, const Job& job);

}  // namespace bridle::test
