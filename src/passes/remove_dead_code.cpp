// Keeps what an effect depends on: also single results of a branch, and single values that a loop carries.
#include "passes/passes.hpp"

#include <algorithm>
#include <span>

namespace bridle::passes {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;
using ir::Values;

// A `turn` has served its purpose, the worst case, before any pass runs.
bool matters_by_itself(Op op) {
  return info(op).kind == ir::Kind::effect && op != Op::turn && op != Op::fetch && op != Op::get_local;
}

class Liveness {
 public:
  explicit Liveness(const ir::Function& function)
      : origins_(function.values.size()), live_(function.values.size()) {
    survey(function.prologue, none);
    survey(function.body, none);
    for (const Value yielded : function.body.yields) use(yielded);
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      follow(origins_[value.id]);
    }
  }

  // Must be called for the prologue and then for the body, so that it meets instructions as `survey` did.
  void sweep(ir::Region& region, const Values& loop_results = {}) {
    std::vector<Instruction> kept;
    for (Instruction& instruction : region.code) {
      const bool needed = nodes_[swept_++].needed || instruction.op == Op::exit_if;
      for (ir::Region& inner : instruction.regions) {
        sweep(inner, instruction.results);
        keep_live(inner.yields, instruction.op == Op::loop ? inner.params : instruction.results);
        if (instruction.op == Op::loop) keep_live(instruction.operands, inner.params);
        std::erase_if(inner.params, [&](Value param) { return !live_[param.id]; });
      }
      if (instruction.op == Op::exit_if) keep_live(instruction.operands, loop_results, 1);
      if (!instruction.regions.empty())
        std::erase_if(instruction.results, [&](Value v) { return !live_[v.id]; });
      if (needed) kept.push_back(std::move(instruction));
    }
    region.code = std::move(kept);
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  struct Node {
    const Instruction* instruction;
    std::size_t parent;
    bool needed = false;
    std::vector<const Instruction*> exits;
  };

  struct Origin {
    std::size_t node = none;
    std::size_t position = 0;
    bool is_param = false;
  };

  // Drops values[skipped + k] wherever deciders[k] is dead.
  void keep_live(Values& values, const Values& deciders, std::size_t skipped = 0) const {
    std::size_t kept = skipped;
    for (std::size_t k = 0; k < deciders.size(); ++k) {
      if (live_[deciders[k].id]) values[kept++] = values[skipped + k];
    }
    values.resize(kept);
  }

  void survey(const ir::Region& region, std::size_t parent) {
    for (std::size_t k = 0; k < region.params.size(); ++k) origins_[region.params[k].id] = {parent, k, true};
    for (const Instruction& instruction : region.code) {
      const std::size_t node = nodes_.size();
      nodes_.push_back({&instruction, parent});
      for (std::size_t k = 0; k < instruction.results.size(); ++k)
        origins_[instruction.results[k].id] = {node, k};
      for (const Instruction& inner :
           instruction.op == Op::loop ? instruction.regions[0].code : std::span<const Instruction>()) {
        if (inner.op == Op::exit_if) nodes_[node].exits.push_back(&inner);
      }
      for (const ir::Region& inner : instruction.regions) survey(inner, node);
      if (matters_by_itself(instruction.op)) need(node);
    }
  }

  void use(Value value) {
    if (!live_[value.id]) pending_.push_back(value);
    live_[value.id] = true;
  }

  void need(std::size_t index) {
    for (; index != none && !nodes_[index].needed; index = nodes_[index].parent) {
      Node& node = nodes_[index];
      node.needed = true;
      for (const Instruction* exit : node.exits) use(exit->operands[0]);
      if (node.instruction->op == Op::loop) continue;
      for (const Value operand : node.instruction->operands) use(operand);
    }
  }

  void follow(const Origin& origin) {
    if (origin.node == none) return;  // One of the function's own params.
    need(origin.node);
    const Node& node = nodes_[origin.node];
    if (origin.is_param) use(node.instruction->operands[origin.position]);
    if (origin.is_param || node.instruction->op == Op::branch) {
      for (const ir::Region& region : node.instruction->regions) use(region.yields[origin.position]);
    } else {
      for (const Instruction* exit : node.exits) use(exit->operands[origin.position + 1]);
    }
  }

  std::vector<Node> nodes_;
  std::vector<Origin> origins_;
  std::vector<bool> live_;
  Values pending_;
  std::size_t swept_ = 0;
};

}  // namespace

void remove_dead_code(ir::Function& function) {
  Liveness liveness(function);
  liveness.sweep(function.prologue);
  liveness.sweep(function.body);
}

}  // namespace bridle::passes
