// What the shape of a native loop tells about its turns.
#pragma once

#include "ir/function.hpp"

#include <cstddef>
#include <optional>

namespace bridle::spirv {

bool contains(const ir::Region& region, ir::Op op);

/// Which of the turn's params, if any, is an integer that goes up by one in every turn.
std::optional<std::size_t> find_turn_counter(const ir::Function& function, const ir::Region& turn);

/// The bounds checks, directly in a loop, that its counter passes because it runs from 0 or more up to that
/// very length.
ir::Values passed_checks(const ir::Function& function, const ir::Instruction& loop);

/// How to write several turns of a loop in a row.
struct Unrolling {
  unsigned copies = 1;
  std::optional<ir::Value> end_test;  ///< Which can hold in the first copy only.
};

/// Only small innermost loops of a constant length are worth it: their test is much of their time.
Unrolling plan_unrolling(const ir::Function& function, const ir::Instruction& loop);

}  // namespace bridle::spirv
