// Cuts a failing sample down.
#pragma once

#include "generator/compare.hpp"

#include <functional>

namespace bridle::test {

using StillFails = std::function<bool(const Sample&)>;

/// The sample without each trial, statement, block and bracketed expression that its failure does not need.
Sample reduced(Sample sample, const StillFails& still_fails);

/// Whether a sample shows a finding of this kind on this device, and for a refusal, with these words.
StillFails shows(const Finding& finding, const Runner& runner = run_job);

}  // namespace bridle::test
