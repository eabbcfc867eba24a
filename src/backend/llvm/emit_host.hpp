#pragma once

#include "backend/llvm/frame.hpp"

namespace bridle::cpu {

/// The op `host`.
void emit_host(Frame& frame, const ir::Instruction& instruction);

}  // namespace bridle::cpu
