#include "passes/rewrite.hpp"

#include <algorithm>
#include <utility>

namespace bridle::passes {
namespace {

using ir::Op;
using ir::Values;

class Copier {
 public:
  Copier(ir::Builder& builder, const ir::Function& function, const Rule& rule)
      : builder_(builder), rule_(rule), copies_(function.values.size()) {}

  Values code(const ir::Region& region, const Values& params) {
    note(region.params, params);
    for (const ir::Instruction& instruction : region.code) note(instruction.results, copy(instruction));
    return copies_of(region.yields);
  }

 private:
  Values copies_of(Values values) const {
    for (ir::Value& value : values) value = copies_[value.id];
    return values;
  }

  void note(const Values& originals, const Values& copies) {
    for (std::size_t k = 0; k < originals.size(); ++k) copies_[originals[k].id] = copies[k];
  }

  ir::Region nested(const ir::Region& region) {
    builder_.open();
    return builder_.close(code(region, copy_params(builder_, region)));
  }

  Values copy(const ir::Instruction& instruction) {
    const Op op = instruction.op;
    Values operands = copies_of(instruction.operands);
    if (op == Op::loop) return builder_.loop(std::move(operands), nested(instruction.regions[0]));
    if (op == Op::branch) {
      ir::Region if_true = nested(instruction.regions[0]);
      return builder_.branch(operands[0], std::move(if_true), nested(instruction.regions[1]),
                             instruction.immediate != 0);
    }
    if (!builder_.would_be_static(op, operands)) {
      if (auto replaced = rule_(builder_, instruction, operands)) return std::move(*replaced);
    }
    if (!is_pure(op)) return copy_effect(builder_, instruction, std::move(operands));
    return {builder_.emit(op, instruction.result().type, std::move(operands), instruction.immediate)};
  }

  ir::Builder& builder_;
  const Rule& rule_;
  Values copies_;
};

}  // namespace

Values copy_params(ir::Builder& builder, const ir::Region& region) {
  Values params = region.params;
  for (ir::Value& param : params) param = builder.add_param(param.type);
  return params;
}

Values copy_effect(ir::Builder& builder, const ir::Instruction& effect, Values operands) {
  std::vector<ir::Type> results(effect.results.size());
  std::ranges::transform(effect.results, results.begin(), &ir::Value::type);
  return builder.effect(effect.op, std::move(operands), effect.immediate, results);
}

Values copy_into(ir::Builder& builder, const ir::Function& function, const Values& params, const Rule& rule) {
  Copier copier(builder, function, rule);
  copier.code(function.prologue, {});
  return copier.code(function.body, params);
}

ir::Function rewrite(const ir::Function& function, const Rule& rule) {
  ir::Builder builder;
  return builder.finish(copy_into(builder, function, copy_params(builder, function.body), rule));
}

}  // namespace bridle::passes
