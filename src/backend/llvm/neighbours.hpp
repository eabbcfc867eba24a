// A stencil reads each row several times, a few cells apart. Many such loads cross a cache
// line, so it is quicker to load the row once and shift it in registers.
#pragma once

#include "backend/llvm/lines.hpp"

#include <map>

namespace bridle::cpu {

/// A load's cell is `shift` past that of another load of the same input, all through a smooth stretch.
struct Neighbour {
  ir::Value anchor;
  int shift;
};
using Neighbours = std::map<const ir::Instruction*, Neighbour>;

Neighbours find_neighbours(const Blueprint& blueprint, const Lines::Stretch& stretch);

}  // namespace bridle::cpu
