// What the shape of a native loop tells about its turns.
#pragma once

#include "ir/function.hpp"

#include <cstdint>
#include <map>

namespace bridle::spirv {

/// Whether some conditions hold, by their values' ids.
using Truths = std::map<std::uint32_t, bool>;

/// What is known of an element that does not take this exit of the turn.
Truths truths_of_staying(const ir::Region& turn, const ir::Instruction& exit);

/// How to write several turns of a loop in a row.
struct Unrolling {
  unsigned copies = 1;
  Truths after_first;  ///< The tests of its counters, which can end the loop in the first copy only.
};

/// Only small innermost loops with a constant bound are worth it: their test is much of their time.
Unrolling plan_unrolling(const ir::Function& function, const ir::Instruction& loop);

}  // namespace bridle::spirv
