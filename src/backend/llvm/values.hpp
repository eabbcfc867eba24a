// What each value of native IR has become in the generated code.
#pragma once

#include "analysis/uniformity.hpp"
#include "backend/llvm/group.hpp"

#include <deque>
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
    forget_body();
  }

  /// So that it can be written again.
  void forget_body() {
    for (std::size_t id = 0; id < parts_.size(); ++id) {
      definitions_[id] = nullptr;
      if (!function.values[id].is_static) parts_[id].clear();
    }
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

  /// Splits off a `bit_not`, so that the mask of a condition serves for its negation too.
  std::pair<ir::Value, bool> as_test(ir::Value condition) const {
    const ir::Instruction* negation = made_by(ir::Op::bit_not, condition);
    return {negation != nullptr ? negation->operands[0] : condition, negation == nullptr};
  }

  /// A loaded f32 is flushed by a product with a hidden 1. This gives the value from before that, which will
  /// do for arithmetic that flushes its operands; and any other value as it is.
  ir::Value before_flush(ir::Value value) const {
    const ir::Instruction* product = made_by(ir::Op::mul, value);
    if (product == nullptr) return value;
    const ir::Instruction* hidden = made_by(ir::Op::opaque, product->operands[0]);
    const ir::Instruction* factor = made_by(ir::Op::opaque, product->operands[1]);
    if (hidden == nullptr || factor == nullptr || value.type != ir::Type::f32 ||
        function.constant(factor->operands[0]) != ir::pack(1.0F))
      return value;
    const ir::Instruction* cast = made_by(ir::Op::bitcast, hidden->operands[0]);
    const auto is_loaded = [&](ir::Value bits) {
      return made_by(ir::Op::load, bits) != nullptr || made_by(ir::Op::load_own, bits) != nullptr;
    };
    return cast != nullptr && is_loaded(cast->operands[0]) ? cast->result() : value;
  }

  /// The `load_own` whose bits these are, perhaps widened; or null.
  const ir::Instruction* own_load_behind(ir::Value value) const {
    const ir::Instruction* step = definition(value);
    while (step != nullptr && keeps_bits(*step)) step = definition(step->operands[0]);
    return step != nullptr && step->op == ir::Op::load_own ? step : nullptr;
  }

  /// From here on, a result of a branch counts as made by a `select`.
  const ir::Instruction& as_select(const ir::Instruction& branch, std::size_t result) {
    const ir::Values operands{branch.operands[0], branch.regions[0].yields[result],
                              branch.regions[1].yields[result]};
    selects_.push_back({ir::Op::select, operands, {branch.results[result]}});
    return *(definitions_[branch.results[result].id] = &selects_.back());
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
  std::vector<analysis::Spread> spreads;  ///< For the copy of the body that is being written.

 private:
  static bool keeps_bits(const ir::Instruction& step) {
    if (step.op != ir::Op::convert) return step.op == ir::Op::bitcast;
    const ir::Type from = step.operands[0].type;
    return is_integer(from) && is_integer(step.result().type) && width(from) <= width(step.result().type);
  }

  Group& group_;
  std::vector<const ir::Instruction*> definitions_;
  std::deque<ir::Instruction> selects_;
  std::vector<Parts> parts_;
};

}  // namespace bridle::cpu
