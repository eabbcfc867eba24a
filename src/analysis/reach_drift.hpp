// How far values lie from those that they are stepped from, which tells how a loop's variables move in a
// turn.
#pragma once

#include "analysis/reach_numbers.hpp"
#include "ir/function.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace bridle::analysis {

/// An integer is the value `root` plus one of `offsets`, wrapped. No offset is past 2^62 either way.
struct Drift {
  std::uint32_t root = 0;
  Piece offsets;
};

/// By id. `statics` is what ir::evaluate_prologue gives.
std::vector<Drift> drifts(const ir::Function& function, std::span<const ir::Bits> statics);

}  // namespace bridle::analysis
