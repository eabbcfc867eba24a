// Holds devices to the interpreter's bits, work and verdict.
#pragma once

#include "generator/generate.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bridle::test {

struct Finding {
  enum class Kind : std::uint8_t {
    difference,
    decline,  ///< The device says that it cannot run the kernel.
    refusal,  ///< The source or its data is not accepted at all.
  };
  Kind kind;
  std::string device;
  std::string text;
};

struct Comparison {
  std::vector<Status> verdicts;   ///< The interpreter's, one for each trial.
  std::vector<Finding> findings;  ///< The first for each device.
};

using Runner = std::function<Outcome(const Kernel&, const Job&, const std::string& device)>;

/// The reference is always the real interpreter on one thread; `runner` runs the devices.
Comparison compare(const Sample& sample, const std::vector<std::string>& devices,
                   const Runner& runner = run_job);

/// The sample without each statement that `finding` does not need.
Sample reduced(Sample sample, const Finding& finding, const Runner& runner = run_job);

}  // namespace bridle::test
