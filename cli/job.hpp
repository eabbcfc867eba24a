// A compiled kernel, with the call's files and values bound to its names.
#pragma once

#include <bridle/bridle.hpp>
#include <bridle/formula.hpp>

#include <optional>

#include "call.hpp"
#include "inputs.hpp"
#include "outputs.hpp"

namespace bridle::cli {

struct Job {
  Kernel kernel;
  Inputs inputs;
  Arguments arguments;
  Outputs outputs;
  Estimate estimate;
  std::optional<Formula> formula;  ///< That the kernel stands for.
  Arguments formula_values;
};

/// Check every name, value and file header. They load no array and write nothing.
Job bind_job(const Runtime& runtime, const Kernel& kernel, const Call& call);
Job bind_job(const Runtime& runtime, const Formula& formula, const Call& call);

/// A formula's kernel, and with it the estimate, may change.
void load_inputs(const Runtime& runtime, Job& job, const Scratch& scratch, const RunOptions& options);

/// Has the job write its results in their places. Only after this may it run.
void bind_places(Job& job);

}  // namespace bridle::cli
