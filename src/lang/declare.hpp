#pragma once

#include "ir/kernel.hpp"
#include "lang/check/checker.hpp"

#include <vector>

namespace bridle::lang {

struct Declarations {
  std::vector<typed::Declared> typed;  ///< Beside Kernel::declared.
  std::vector<typed::Function> sizes;  ///< One for each yield of Kernel::sizes.
};

/// Gives the kernel its declarations, and the buffers, params and collectors behind them. Throws Mistake.
Declarations declare(const syntax::Program& program, Checker& checker, Effort& effort, ir::Kernel& kernel);

}  // namespace bridle::lang
