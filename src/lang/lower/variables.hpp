// Turns assignments into SSA values while branches and loops are built.
#pragma once

#include "ir/builder.hpp"
#include "lang/lower/operand.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace bridle::lang {

using Variable = std::uint32_t;

class Variables {
 public:
  /// Is told how many values a branch or a loop's exit passes on, where their price is to be counted.
  using Pay = std::function<void(std::size_t values)>;

  Variables(ir::Builder& builder, Pay pay) : builder_(builder), pay_(std::move(pay)) {}

  /// Variables form a stack. Gives the first of `count` new ones, which have no value.
  Variable push(std::size_t count = 1);
  void pop_from(Variable first) { current_.resize(first); }

  Operand get(Variable variable) const { return current_[variable]; }
  void set(Variable variable, Operand operand);
  Operands get(Variable first, std::size_t count) const;
  void set(Variable first, const Operands& operands);

  /// Builds a branch, and merges what its arms give and assign. Where both give an area, it is the same one.
  Operands branch(const Operand& condition, const std::function<Operands()>& if_true,
                  const std::function<Operands()>& if_false, bool rare = false);

  /// Builds a loop. `changed` must hold each variable from before it that `turn` assigns.
  void loop(std::vector<Variable> changed, const std::function<void()>& turn);
  /// Only directly in a loop's turn.
  void exit_if(ir::Value condition);

  /// How often a variable has been passed through a branch or a loop since this was last called.
  std::uint64_t take_passed() { return std::exchange(passed_, 0); }

 private:
  struct Arm;
  class Merger;

  Arm build(const std::function<Operands()>& arm);
  ir::Values values_of(const std::vector<Variable>& variables);

  ir::Builder& builder_;
  Pay pay_;
  std::uint64_t passed_ = 0;
  std::vector<Operand> current_;
  std::vector<std::map<Variable, Operand>> before_arms_;  // For each open arm: what it overwrote.
  std::vector<std::vector<Variable>> carried_;            // For each open loop.
};

}  // namespace bridle::lang
