// Well-typed random kernels, with data to run them on. A seed gives the same sample on every machine.
#pragma once

#include "support/job.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace bridle::test {

/// A budget in terms of the job's work, which is known only once it has run.
enum class Budget : std::uint8_t { none, exact, one_short, half };

struct Trial {
  Job job;
  Budget budget = Budget::none;
};

struct Sample {
  std::string source;
  /// Of several sizes and with different params, since a run costs far less than a native compile.
  std::vector<Trial> trials;
};

Sample generate(std::uint64_t seed);

}  // namespace bridle::test
