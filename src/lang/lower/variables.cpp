#include "lang/lower/variables.hpp"

#include <algorithm>

namespace bridle::lang {

struct Variables::Arm {
  ir::Region region;
  Operands result;
  std::map<Variable, Operand> assigned;
};

// Joins pairs of operands, making a result of the branch only where nothing simpler does.
class Variables::Merger {
 public:
  Merger(ir::Builder& builder, const Operand& condition)
      : builder_(builder), condition_(condition), first_inner_(builder.function().values.size()) {}

  void add(const Operand& if_true, const Operand& if_false) {
    Operand merged = if_true.value || if_true.area ? if_true : if_false;
    merged.anchor.reset();
    std::optional<std::size_t> result;
    if (if_true.value && if_false.value) {
      const bool same_index =
          if_true.form == Form::own && if_false.form == Form::own && if_true.axis == if_false.axis;
      if (!same_index) merged.form = combined(condition_.form, combined(if_true.form, if_false.form));
      merged.value = without_result(*if_true.value, *if_false.value);
      if (!merged.value) result = yield(*if_true.value, *if_false.value);
    } else if (merged.value && is_inner(*merged.value)) {
      const ir::Value unseen = builder_.constant(merged.value->type, 0);
      result = yield(if_true.value.value_or(unseen), if_false.value.value_or(unseen));
    }
    merged_.emplace_back(merged, result);
  }

  // Gives the merged operands, in the order that they were added.
  std::vector<Operand> finish(ir::Region if_true, ir::Region if_false, bool rare) {
    if_true.yields = std::move(true_yields_);
    if_false.yields = std::move(false_yields_);
    const ir::Values results =
        builder_.branch(*condition_.value, std::move(if_true), std::move(if_false), rare);
    std::vector<Operand> operands;
    for (auto& [operand, result] : merged_) {
      if (result) operand.value = results[*result];
      operands.push_back(operand);
    }
    return operands;
  }

 private:
  bool is_static(ir::Value value) const { return builder_.function().is_static(value); }
  bool is_inner(ir::Value value) const { return value.id >= first_inner_ && !is_static(value); }

  std::optional<ir::Value> without_result(ir::Value if_true, ir::Value if_false) {
    const ir::Value condition = *condition_.value;
    if (if_true == if_false) return if_true;
    if (if_true.type == ir::Type::boolean && builder_.is(if_true, 1) && builder_.is(if_false, 0))
      return condition;
    if (is_static(condition) && is_static(if_true) && is_static(if_false)) {
      const auto [entry, is_new] = selects_.try_emplace({if_true.id, if_false.id});
      if (is_new) entry->second = builder_.select(condition, if_true, if_false);
      return entry->second;
    }
    return std::nullopt;
  }

  // Equal pairs share a result, by which lowering sees that two of its flags are one.
  std::size_t yield(ir::Value if_true, ir::Value if_false) {
    const auto [entry, is_new] = results_.try_emplace({if_true.id, if_false.id}, true_yields_.size());
    if (is_new) {
      true_yields_.push_back(if_true);
      false_yields_.push_back(if_false);
    }
    return entry->second;
  }

  using Pair = std::pair<std::uint32_t, std::uint32_t>;

  ir::Builder& builder_;
  const Operand& condition_;
  std::size_t first_inner_;
  std::map<Pair, std::size_t> results_;
  std::map<Pair, ir::Value> selects_;
  ir::Values true_yields_;
  ir::Values false_yields_;
  std::vector<std::pair<Operand, std::optional<std::size_t>>> merged_;
};

Variable Variables::push(std::size_t count) {
  current_.resize(current_.size() + count);
  return static_cast<Variable>(current_.size() - count);
}

void Variables::set(Variable variable, Operand operand) {
  if (!before_arms_.empty()) before_arms_.back().try_emplace(variable, current_[variable]);
  operand.anchor.reset();
  current_[variable] = operand;
}

Operands Variables::get(Variable first, std::size_t count) const {
  const auto start = current_.begin() + first;
  return {start, start + static_cast<std::ptrdiff_t>(count)};
}

void Variables::set(Variable first, const Operands& operands) {
  for (const Operand& operand : operands) set(first++, operand);
}

// Leaves the variables as they were before the arm.
Variables::Arm Variables::build(const std::function<Operands()>& arm) {
  before_arms_.emplace_back();
  builder_.open();
  Operands result = arm();
  Arm built{builder_.close(), std::move(result), {}};
  for (const auto& [variable, before] : before_arms_.back()) {
    if (variable < current_.size()) built.assigned[variable] = std::exchange(current_[variable], before);
  }
  before_arms_.pop_back();
  return built;
}

Operands Variables::branch(const Operand& condition, const std::function<Operands()>& if_true,
                           const std::function<Operands()>& if_false, bool rare) {
  constexpr std::uint64_t dearness_of_merging = 10;  // Beside passing a variable at a loop's exit.
  Merger merger(builder_, condition);
  Arm first = build(if_true);
  Arm second = build(if_false);
  for (const auto& [variable, operand] : first.assigned)
    second.assigned.try_emplace(variable, current_[variable]);
  for (const auto& [variable, operand] : second.assigned) {
    merger.add(first.assigned.try_emplace(variable, current_[variable]).first->second, operand);
  }
  first.result.resize(std::max(first.result.size(), second.result.size()));
  second.result.resize(first.result.size());
  for (std::size_t k = 0; k < first.result.size(); ++k) merger.add(first.result[k], second.result[k]);
  passed_ += dearness_of_merging * (1 + second.assigned.size() + first.result.size());
  pay_(second.assigned.size());

  const std::vector<Operand> merged = merger.finish(std::move(first.region), std::move(second.region), rare);
  auto next = merged.begin();
  for (const auto& [variable, operand] : second.assigned) set(variable, *next++);
  return {next, merged.end()};
}

ir::Values Variables::values_of(const std::vector<Variable>& variables) {
  passed_ += variables.size();
  ir::Values values(variables.size());
  std::ranges::transform(variables, values.begin(),
                         [&](Variable variable) { return *current_[variable].value; });
  return values;
}

void Variables::loop(std::vector<Variable> changed, const std::function<void()>& turn) {
  std::erase_if(changed, [&](Variable variable) { return !current_[variable].value; });
  ir::Values first = values_of(changed);
  builder_.open();
  for (const Variable variable : changed)
    set(variable, Operand{builder_.add_param(current_[variable].value->type)});
  carried_.push_back(changed);
  turn();
  carried_.pop_back();
  const ir::Values results = builder_.loop(std::move(first), builder_.close(values_of(changed)));
  for (std::size_t k = 0; k < changed.size(); ++k) set(changed[k], Operand{results[k]});
}

void Variables::exit_if(ir::Value condition) {
  ir::Values operands = values_of(carried_.back());
  pay_(operands.size());
  operands.insert(operands.begin(), condition);
  builder_.effect(ir::Op::exit_if, std::move(operands));
}

}  // namespace bridle::lang
