// Holds devices to the interpreter's bits, work and verdict.
#pragma once

#include "generator/generate.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bridle::test {

/// In a finding: the interpreter on one thread, which the devices are held to.
inline const std::string reference_name = "reference";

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
  std::vector<Status> verdicts;   ///< The reference's, one for each trial.
  std::vector<Finding> findings;  ///< The first for each device.
};

using Runner = std::function<Outcome(const Kernel&, const Job&, const std::string& device)>;

/// `runner` runs the devices, and the twins of the source on `interp`, but never the reference.
Comparison compare(const Sample& sample, const std::vector<std::string>& devices,
                   const Runner& runner = run_job);

}  // namespace bridle::test
