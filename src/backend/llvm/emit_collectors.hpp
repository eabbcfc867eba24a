// What a group gives to collectors: the ops `reduce`, `scatter` and `emit`.
#pragma once

#include "backend/llvm/frame.hpp"

namespace bridle::cpu {

void emit_reduce(Frame& frame, const ir::Instruction& instruction);
void emit_scatter(Frame& frame, const ir::Instruction& instruction);
void emit_append(Frame& frame, const ir::Instruction& instruction);

}  // namespace bridle::cpu
