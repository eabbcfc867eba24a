#include "backend/spirv/rotations.hpp"

namespace bridle::spirv {

using ir::Op;

std::optional<Rotation> Rotations::made_by(const ir::Instruction& instruction) const {
  if (instruction.op != Op::bit_or && instruction.op != Op::bit_xor) return std::nullopt;
  for (const std::size_t side : {0U, 1U}) {
    const std::optional<Operands> left = operands_of(instruction.operands[side], Op::shl);
    const std::optional<Operands> right = logical_right_shift(instruction.operands[1 - side]);
    if (left && right && left->value == right->value &&
        left->constant + right->constant == ir::width(left->value.type)) {
      return Rotation{left->value, left->constant};
    }
  }
  return std::nullopt;
}

std::optional<Rotations::Operands> Rotations::operands_of(ir::Value result, Op op) const {
  const ir::Instruction* const maker = makers_[result.id];
  if (maker == nullptr || maker->op != op) return std::nullopt;
  const std::optional<ir::Bits> constant = function_.constant(maker->operands[1]);
  return constant ? std::optional(Operands{maker->operands[0], *constant}) : std::nullopt;
}

// A signed shift is one too, once a mask has cleared the copies of the sign.
std::optional<Rotations::Operands> Rotations::logical_right_shift(ir::Value result) const {
  const std::optional<Operands> masked = operands_of(result, Op::bit_and);
  if (!masked) return ir::is_signed(result.type) ? std::nullopt : operands_of(result, Op::shr);
  const std::optional<Operands> shift = operands_of(masked->value, Op::shr);
  return shift && masked->constant == ir::all_ones(result.type) >> shift->constant ? shift : std::nullopt;
}

}  // namespace bridle::spirv
