// Appends instructions to a function. It folds what is constant, and moves what is static into the prologue.
#pragma once

#include "ir/function.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace bridle::ir {

class Builder {
 public:
  /// Starts with the body open.
  Builder() : open_(1) {}
  /// `on_growth` is called for each value and each instruction, and may throw.
  explicit Builder(std::function<void()> on_growth) : on_growth_(std::move(on_growth)), open_(1) {}

  const Function& function() const { return function_; }
  Function finish(Values yields = {});

  /// In the source, of the instructions that follow.
  void set_place(std::uint32_t at) { at_ = at; }
  std::uint32_t place() const { return at_; }

  Value constant(Type type, Bits bits);
  Value boolean(bool value) { return constant(Type::boolean, pack(value)); }
  /// `value` in any number type.
  Value number(Type type, double value);
  bool is(Value value, Bits bits) const { return function_.constant(value) == bits; }

  bool would_be_static(Op op, const Values& operands) const;

  /// Any op with one result and no region.
  Value emit(Op op, Type type, Values operands, std::uint64_t immediate = 0);
  /// An arithmetic op or a comparison.
  Value emit(Op op, Values operands);
  Value select(Value condition, Value if_true, Value if_false);
  Value convert(Type type, Value value);
  Value bitcast(Type type, Value value);
  /// Any op with no result and no region.
  void effect(Op op, Values operands, std::uint64_t immediate = 0);
  /// An effect with results.
  Values effect(Op op, Values operands, std::uint64_t immediate, const std::vector<Type>& results);
  /// Adds to the count before, unless the element may have left in between. `at` is the place in the source
  /// that it is for.
  void count(std::uint64_t ops, std::optional<std::uint32_t> at = {});
  /// Adds to the worst case alone, for an op that counts its own cost: a `count` whose condition is false.
  void allow_for(std::uint64_t ops, std::uint32_t at);

  /// Instructions go into a new region until it is closed.
  void open() { open_.emplace_back(); }
  Value add_param(Type type);
  Region close(Values yields = {});

  /// Takes in an instruction from a closed region that will not be used itself.
  void adopt(Instruction instruction) { open_.back().code.push_back(std::move(instruction)); }

  Values branch(Value condition, Region if_true, Region if_false, bool rare = false);
  /// The results' types are those of the values at the region's exits.
  Values loop(Values first, Region turn);

 private:
  Value define(Type type, ValueInfo info = {});
  Instruction& append(Instruction instruction);
  Values construct(Instruction instruction, const Values& results_like);

  std::function<void()> on_growth_;
  Function function_;
  std::vector<Region> open_;
  std::uint32_t at_ = 0;
  std::map<std::pair<Type, Bits>, Value> constants_;
};

}  // namespace bridle::ir
