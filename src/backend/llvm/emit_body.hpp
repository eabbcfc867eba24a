#pragma once

#include "backend/llvm/emit_memory.hpp"

namespace bridle::cpu {

/// Writes the kernel's body for the group that the frame and the lines have begun.
void emit_body(Frame& frame, Lines& lines, Memory& memory);

}  // namespace bridle::cpu
