#include "passes/algebra.hpp"
#include "passes/passes.hpp"
#include "passes/rewrite.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace bridle::passes {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Region;
using ir::Value;
using ir::Values;

// Up to this price, running both arms costs less than finding out whether any lane needs each.
constexpr unsigned speculation_price = 16;

unsigned price_to_speculate(const Region& region) {
  unsigned price = 0;
  for (const Instruction& instruction : region.code) {
    const Op op = instruction.op;
    const bool harmless = (is_pure(op) && op != Op::load) || op == Op::count;
    price += harmless ? std::max(info(op).price, 1U) : speculation_price + 1;
    if (price > speculation_price) break;
  }
  return price;
}

class Simplifier {
 public:
  Simplifier(const ir::Function& function, Conditions conditions)
      : function_(function), conditions_(conditions), algebra_(builder_), copies_(function.values.size()) {}

  ir::Function run() {
    code(function_.prologue);
    note(function_.body.params, copy_params(builder_, function_.body));
    return builder_.finish(code(function_.body));
  }

 private:
  Values copies_of(std::span<const Value> originals) {
    Values copies(originals.size());
    std::ranges::transform(originals, copies.begin(),
                           [&](Value value) { return algebra_.resolve(copies_[value.id]); });
    return copies;
  }

  void assume(Value condition, bool holds) {
    if (conditions_ == Conditions::learned) algebra_.assume(condition, holds);
  }

  void note(const Values& originals, const Values& copies) {
    for (std::size_t k = 0; k < originals.size(); ++k) copies_[originals[k].id] = copies[k];
  }

  Values code(const Region& region) {
    for (const Instruction& instruction : region.code) note(instruction.results, copy(instruction));
    return copies_of(region.yields);
  }

  Values copy(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::branch) return branch(instruction);
    if (op == Op::loop) return loop(instruction);
    Values operands = copies_of(instruction.operands);
    if (is_pure(op))
      return {algebra_.make(op, instruction.result().type, std::move(operands), instruction.immediate)};
    if (op == Op::exit_if) {
      exit_if(operands[0], std::span(instruction.operands).subspan(1));
    } else if (op == Op::count) {
      count(operands[0], instruction.immediate);
    } else if (op != Op::fault || may_be_first_fault(operands[0])) {
      return copy_effect(builder_, instruction, std::move(operands));
    }
    return {};
  }

  // Only an element's first fault is reported.
  bool may_be_first_fault(Value condition) {
    return !builder_.is(condition, 0) && algebra_.first_to_fault(condition);
  }

  void count(Value condition, std::uint64_t ops) {
    if (builder_.is(condition, 1)) {
      builder_.count(ops);
    } else if (!builder_.is(condition, 0) && ops > 0) {
      builder_.effect(Op::count, {condition}, ops);
    }
  }

  void exit_if(Value condition, std::span<const Value> results) {
    if (builder_.is(condition, 0)) return;
    algebra_.enter_scope();
    assume(condition, true);
    Values operands = copies_of(results);
    algebra_.leave_scope();
    operands.insert(operands.begin(), condition);
    builder_.effect(Op::exit_if, std::move(operands));
    assume(condition, false);
  }

  Region arm(const Region& region, Value condition, bool holds) {
    builder_.open();
    algebra_.enter_scope();
    assume(condition, holds);
    Values yields = code(region);
    algebra_.leave_scope();
    return builder_.close(std::move(yields));
  }

  // What both arms count anyway is counted once, outside them.
  void hoist_count(Region& a, Region& b) {
    const auto is_plain_count = [&](const Instruction& each) {
      return each.op == Op::count && builder_.is(each.operands[0], 1);
    };
    const auto in_a = std::ranges::find_if(a.code, is_plain_count);
    const auto in_b = std::ranges::find_if(b.code, is_plain_count);
    if (in_a == a.code.end() || in_b == b.code.end()) return;
    const std::uint64_t common = std::min(in_a->immediate, in_b->immediate);
    builder_.count(common);
    in_a->immediate -= common;
    in_b->immediate -= common;
    if (in_a->immediate == 0) a.code.erase(in_a);
    if (in_b->immediate == 0) b.code.erase(in_b);
  }

  void speculate(Region& region, Value condition) {
    for (Instruction& instruction : region.code) {
      if (instruction.op == Op::count) {
        count(algebra_.conjunction(condition, instruction.operands[0]), instruction.immediate);
      } else {
        builder_.adopt(std::move(instruction));
      }
    }
  }

  Values branch(const Instruction& instruction) {
    const Value condition = copies_of(instruction.operands)[0];
    if (const auto known = builder_.function().constant(condition))
      return code(instruction.regions[*known != 0 ? 0 : 1]);

    const std::size_t first_inner = builder_.function().values.size();
    Region if_true = arm(instruction.regions[0], condition, true);
    Region if_false = arm(instruction.regions[1], condition, false);
    hoist_count(if_true, if_false);

    const bool rare = instruction.immediate != 0;
    Values results = if_true.yields;
    if (!rare && price_to_speculate(if_true) + price_to_speculate(if_false) <= speculation_price) {
      speculate(if_true, condition);
      speculate(if_false, algebra_.negation(condition));
      for (std::size_t k = 0; k < results.size(); ++k) {
        results[k] = algebra_.make(Op::select, results[k].type, {condition, results[k], if_false.yields[k]});
      }
      return results;
    }
    const Values others = if_false.yields;
    const Values merged = builder_.branch(condition, std::move(if_true), std::move(if_false), rare);
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (results[k] != others[k] || !is_outer(results[k], first_inner)) results[k] = merged[k];
    }
    return results;
  }

  bool is_outer(Value value, std::size_t first_inner) const {
    return value.id < first_inner || builder_.function().is_static(value);
  }

  Values loop(const Instruction& instruction) {
    const Region& original = instruction.regions[0];
    const Values first = copies_of(instruction.operands);
    const std::size_t first_inner = builder_.function().values.size();
    builder_.open();
    algebra_.enter_scope();
    for (std::size_t k = 0; k < first.size(); ++k) {
      const Value param = builder_.add_param(first[k].type);
      const bool unchanged =
          original.yields[k] == original.params[k] || original.yields[k] == instruction.operands[k];
      copies_[original.params[k].id] = unchanged ? first[k] : param;
    }
    Region turn = builder_.close(code(original));
    algebra_.leave_scope();

    // A result that every exit takes from the same value outside the loop is that value.
    std::vector<std::optional<Value>> invariant;
    for (const Instruction& exit : turn.code) {
      if (exit.op != Op::exit_if) continue;
      if (invariant.empty()) invariant.assign(exit.operands.begin() + 1, exit.operands.end());
      for (std::size_t k = 0; k < invariant.size(); ++k) {
        if (invariant[k] != exit.operands[k + 1] || !is_outer(*invariant[k], first_inner))
          invariant[k].reset();
      }
    }
    Values results = builder_.loop(first, std::move(turn));
    for (std::size_t k = 0; k < results.size(); ++k) results[k] = invariant[k].value_or(results[k]);
    return results;
  }

  const ir::Function& function_;
  Conditions conditions_;
  ir::Builder builder_;
  Algebra algebra_;
  Values copies_;
};

}  // namespace

ir::Function simplify(const ir::Function& function, Conditions conditions) {
  return Simplifier(function, conditions).run();
}

}  // namespace bridle::passes
