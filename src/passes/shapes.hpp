// Questions about the shape of native IR.
#pragma once

#include "ir/function.hpp"

#include <cstddef>
#include <optional>

namespace bridle::passes {

/// Both look inside its branches and loops too.
std::size_t count_of(const ir::Region& region, ir::Op op);
inline bool contains(const ir::Region& region, ir::Op op) { return count_of(region, op) != 0; }

inline bool is_rare_branch(const ir::Instruction& instruction) {
  return instruction.op == ir::Op::branch && instruction.immediate != 0;
}

/// Whether it is a pure op, or a branch with nothing else in it.
bool has_no_effect(const ir::Instruction& instruction);

/// Whether it asks for the element's row or column.
bool names_rows(const ir::Function& function);

/// Its weight without the arms that are rarely taken.
std::size_t usual_weight(const ir::Region& region);

/// The most of the body's values that lie between their definition and their last use at once, as the code is
/// written: a loop may keep more.
std::size_t most_live_values(const ir::Function& function);

/// Which of the turn's params, if any, is an integer that goes up by one in every turn.
std::optional<std::size_t> find_turn_counter(const ir::Function& function, const ir::Region& turn);

}  // namespace bridle::passes
