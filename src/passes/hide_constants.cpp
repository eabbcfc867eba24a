// A value is *hidden* if no compiler can know it. Each operand of float arithmetic is hidden or a constant
// other than zero, and at least one is hidden, which makes the result hidden too. Constants and floats made
// from integers are not, and neither is a choice among them.
#include "passes/passes.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace bridle::passes {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;

class Hider {
 public:
  Hider(ir::Function& function, const Target& target) : function_(function), target_(target) {
    for (const ir::ValueInfo& value : function.values) hidden_.push_back(value.is_static && !value.constant);
    for (const Value param : function.body.params) hidden_[param.id] = true;
  }

  void visit(ir::Region& region, bool is_turn) {
    std::vector<Instruction> code;
    for (Instruction& instruction : region.code) {
      visit(instruction, code);
      code.push_back(std::move(instruction));
    }
    if (is_turn) hide_all(region.yields, code);
    region.code = std::move(code);
  }

 private:
  bool is_hidden(Value value) const { return hidden_[value.id]; }

  bool is_nonzero_constant(Value value) const {
    return (function_.constant(value).value_or(0) & ~sign_bit(value.type)) != 0;
  }

  void hide_all(std::span<Value> values, std::vector<Instruction>& code) {
    for (Value& value : values) {
      if (!is_float(value.type) || is_hidden(value)) continue;
      const Value hidden{static_cast<std::uint32_t>(function_.values.size()), value.type};
      function_.values.emplace_back();
      hidden_.push_back(true);
      code.push_back({Op::opaque, {std::exchange(value, hidden)}, {hidden}});
    }
  }

  void visit(Instruction& instruction, std::vector<Instruction>& code) {
    const Op op = instruction.op;
    ir::Values& operands = instruction.operands;
    if (op == Op::reduce) hide_all(operands, code);  // The backend goes on to combine them.
    if (op == Op::loop) {
      // What enters a loop is hidden once, rather than at its uses in every turn.
      hide_all(operands, code);
      for (const Value param : instruction.regions[0].params) hidden_[param.id] = true;
    }
    for (ir::Region& region : instruction.regions) visit(region, op == Op::loop);
    for (std::size_t k = 0; op == Op::branch && k < instruction.results.size(); ++k) {
      hidden_[instruction.results[k].id] =
          is_hidden(instruction.regions[0].yields[k]) && is_hidden(instruction.regions[1].yields[k]);
    }
    if (!is_pure(op) || !is_float(instruction.result().type)) return;

    const std::uint32_t result = instruction.result().id;
    if (op == Op::add || op == Op::sub || op == Op::mul || op == Op::div || op == Op::fma) {
      // A driver may drop `+ 0.0` and `* 0.0` even when told to keep NaN and signed zeros, and it may find a
      // zero where Bridle sees none.
      for (Value& operand : operands) {
        if (!is_nonzero_constant(operand)) hide_all(std::span(&operand, 1), code);
      }
      if (!is_hidden(operands[0]) && !is_hidden(operands[1])) hide_all(std::span(operands).first(1), code);
      hidden_[result] = true;
    } else if (op == Op::select) {
      // A shader hides a constant once, for all its elements. A processor would lose its `max`.
      const auto is_constant = [&](Value arm) { return function_.constant(arm).has_value(); };
      const std::span arms = std::span(operands).subspan(1);
      if (target_.is_shader && std::ranges::count_if(arms, is_constant) == 1)
        hide_all(arms.subspan(is_constant(arms[0]) ? 0 : 1, 1), code);
      hidden_[result] = is_hidden(operands[1]) && is_hidden(operands[2]);
    } else {
      hidden_[result] = op == Op::opaque || (is_float(operands[0].type) && is_hidden(operands[0]));
    }
  }

  ir::Function& function_;
  const Target& target_;
  std::vector<bool> hidden_;
};

}  // namespace

void hide_constants(ir::Function& function, const Target& target) {
  Hider(function, target).visit(function.body, false);
}

}  // namespace bridle::passes
