#pragma once

#include "backend/spirv/module.hpp"
#include "ir/function.hpp"

namespace bridle::spirv {

/// Emits a native instruction whose op `is_computed`, and gives its result.
Id compute(Module& module, const ir::Instruction& instruction, const Words& operands);

/// The u64 with these halves.
Id join_halves(Module& module, Id low, Id high);

}  // namespace bridle::spirv
