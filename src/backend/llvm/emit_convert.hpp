#pragma once

#include "backend/llvm/group.hpp"

namespace bridle::cpu {

/// A native `convert` of a scalar or of one vector.
llvm::Value* emit_convert(Group& group, llvm::Value* value, ir::Type from, ir::Type to);

}  // namespace bridle::cpu
