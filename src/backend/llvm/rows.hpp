// The number of an element's row is the same in every lane, but for the few groups that cross a row's end. So
// along a stretch of one row, all that follows from it alone can be scalars.
#pragma once

#include "backend/llvm/values.hpp"

#include <optional>
#include <vector>

namespace bridle::cpu {

struct Rows {
  /// Quotients of the element's index by static values, outside all branches and loops.
  ir::Values numbers;
  /// The first one's divisor, if the kernel takes the remainder too.
  std::optional<ir::Value> length;
  /// Where the numbers are uniform.
  std::vector<analysis::Spread> spreads;
  /// Whether enough becomes scalar to repay a second copy of the body.
  bool repay = false;
};

Rows find_rows(const Values& values);

}  // namespace bridle::cpu
