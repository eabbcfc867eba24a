// Finds the pairs of shifts that rotate an integer by a constant.
#pragma once

#include "ir/function.hpp"

#include <optional>
#include <vector>

namespace bridle::spirv {

struct Rotation {
  ir::Value value;
  ir::Bits left;  ///< Above 0, and below the width.
};

/// The function must outlive it.
class Rotations {
 public:
  explicit Rotations(const ir::Function& function) : function_(function), makers_(function.values.size()) {}

  /// To be given a function's arithmetic in order.
  void note(const ir::Instruction& instruction) { makers_[instruction.result().id] = &instruction; }
  std::optional<Rotation> made_by(const ir::Instruction& instruction) const;

 private:
  /// An op's first operand, and the constant that is its second.
  struct Operands {
    ir::Value value;
    ir::Bits constant;
  };

  std::optional<Operands> operands_of(ir::Value result, ir::Op op) const;
  std::optional<Operands> logical_right_shift(ir::Value result) const;

  const ir::Function& function_;
  std::vector<const ir::Instruction*> makers_;
};

}  // namespace bridle::spirv
