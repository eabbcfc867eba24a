// A compiled kernel, with the call's files and values bound to its names.
#pragma once

#include <bridle/bridle.hpp>

#include <string>
#include <vector>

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
};

/// Checks every name, value and file header. Loads no array and writes nothing.
Job bind_job(const Runtime& runtime, Kernel kernel, const Call& call);

}  // namespace bridle::cli
