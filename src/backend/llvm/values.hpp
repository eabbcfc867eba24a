// What each value of native IR has become in the generated code.
#pragma once

#include "analysis/uniformity.hpp"
#include "backend/llvm/group.hpp"

#include <utility>
#include <vector>

namespace bridle::cpu {

class Values {
 public:
  Values(Group& group, const ir::Function& function)
      : function(function),
        spreads(analysis::find_spreads(function)),
        group_(group),
        definitions_(function.values.size()),
        parts_(function.values.size()) {
    ir::for_each_instruction(function.body, [&](const ir::Instruction& instruction) {
      if (is_pure(instruction.op)) definitions_[instruction.result().id] = &instruction;
    });
  }

  bool is_uniform(ir::Value value) const { return spreads[value.id] == analysis::Spread::uniform; }
  bool is_indexed(ir::Value value) const { return spreads[value.id] == analysis::Spread::indexed; }

  /// The body's pure instruction that gives the value, or null.
  const ir::Instruction* definition(ir::Value value) const { return definitions_[value.id]; }
  /// Likewise, if it has this op.
  const ir::Instruction* made_by(ir::Op op, ir::Value value) const {
    return definition(value) != nullptr && definition(value)->op == op ? definition(value) : nullptr;
  }

  /// Empty until it is set.
  Parts get(ir::Value value) const {
    const auto bits = function.constant(value);
    return bits ? Parts{group_.constant(value.type, *bits)} : parts_[value.id];
  }
  llvm::SmallVector<Parts, 3> get(const ir::Values& values) const {
    llvm::SmallVector<Parts, 3> all;
    for (const ir::Value value : values) all.push_back(get(value));
    return all;
  }
  void set(ir::Value value, Parts parts) { parts_[value.id] = std::move(parts); }

  const ir::Function& function;
  const std::vector<analysis::Spread> spreads;

 private:
  Group& group_;
  std::vector<const ir::Instruction*> definitions_;
  std::vector<Parts> parts_;
};

}  // namespace bridle::cpu
