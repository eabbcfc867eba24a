// Compares a range of seeds in worker processes, so that a crash or a hang costs one kernel and names it.
#pragma once

#include "generator/compare.hpp"

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace bridle::test {

struct Campaign {
  std::uint64_t seed = 1;
  std::uint64_t count = 100;
  std::uint64_t jobs = 1;
  std::vector<std::string> devices;
  std::chrono::milliseconds patience = std::chrono::minutes(5);  ///< For one run.
  bool allow_declines = false;
  bool reduce = false;
  std::function<Sample(std::uint64_t seed)> sample_of = generate;
  Runner runner = run_job;
};

/// Prints each failure as it comes, then a summary, and says whether all kernels passed. It forks, so the
/// process must have started no thread.
bool run_campaign(const Campaign& campaign, std::FILE* log);

}  // namespace bridle::test
