#pragma once

#include "admission/terms.hpp"
#include "runtime/compiled_kernel.hpp"
#include "runtime/footprint.hpp"

#include <bridle/job.hpp>

namespace bridle::runtime {

/// What is to be run, and on what terms: a whole job, or one kernel of a pipeline.
struct Assignment {
  const std::shared_ptr<CompiledKernel>& kernel;
  const Binding& binding;
  const RunOptions& options;
  plan::Forced forced;
  Footprint footprint;
  admission::Terms terms;
  bool shuns_gpus = false;  ///< For `auto`.

  std::uint64_t scratch_bytes() const {
    return options.origin == Origin::host ? saturated : footprint.least_scratch + terms.helpful_bytes;
  }
  bool may_fall_back() const { return options.fallback || options.device == "auto"; }
};

}  // namespace bridle::runtime
