#pragma once

#include "backend/backend.hpp"

#include <cstdint>
#include <vector>

namespace bridle::interp {

/// The most elements that run side by side: enough to repay the decoding of an instruction.
inline constexpr std::uint64_t block_lanes = 128;

struct Task {
  const ir::Kernel& kernel;
  const ir::Function& entry;
  const backend::Job& job;
  std::vector<ir::Bits> statics;
};

backend::Tally run_range(const Task& task, backend::Range range, std::uint64_t allowance);

}  // namespace bridle::interp
