// What is known of each value's size, whatever a run's arguments and data are.
#pragma once

#include "analysis/hull.hpp"
#include "ir/kernel.hpp"

#include <array>
#include <vector>

namespace bridle::analysis {

/// Of one computed instruction, in the elements that reach it. An idle lane may hold anything.
struct Bounds {
  Hull result;
  std::array<Hull, 2> operands;  ///< The first two.

  static Bounds unknown(const ir::Instruction& instruction);
};

/// By the id of each computed result, for the kernel's checked IR with no `call` or `locate` left in its
/// body. Those of code that no element reaches are empty. The time is linear in the function's size.
std::vector<Bounds> find_bounds(const ir::Function& function, const ir::Kernel& kernel);

}  // namespace bridle::analysis
