#include "ir/evaluate.hpp"

#include "base/failure.hpp"
#include "base/saturating.hpp"
#include "ir/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace bridle::ir {
namespace {

class Evaluator {
 public:
  Evaluator(const Function& function, const Library& library, Spent most = {saturated, saturated})
      : function_(function), library_(library), most_(most), values_(function.values.size()) {}

  std::vector<Bits> run_prologue(std::span<const Bits> arguments) {
    arguments_ = arguments;
    run(function_.prologue);
    return std::move(values_);
  }

  Evaluation run_entry(const Kernel& kernel) {
    tables_ = kernel.inputs;
    locals_.resize(kernel.local_words);
    return call({});
  }

  Evaluation call(std::span<const Bits> params) {
    run(function_.prologue);
    set(function_.body.params, params);
    run(function_.body);
    outcome_.results = get(function_.body.yields);
    return std::move(outcome_);
  }

 private:
  std::vector<Bits> get(std::span<const Value> from) const {
    std::vector<Bits> bits(from.size());
    std::ranges::transform(from, bits.begin(), [&](Value value) { return values_[value.id]; });
    return bits;
  }

  void set(const Values& to, std::span<const Bits> bits) {
    for (std::size_t k = 0; k < to.size(); ++k) values_[to[k].id] = bits[k];
  }

  // Gives the exit that ended the region, if one did.
  const Instruction* run(const Region& region) {
    for (const Instruction& instruction : region.code) {
      outcome_.spent.instructions += 1 + instruction.operands.size() / 4;
      if (instruction.op != Op::exit_if) {
        step(instruction);
      } else if (values_[instruction.operands[0].id] != 0 || has_given_up()) {
        return &instruction;
      }
    }
    outcome_.spent.instructions += 1 + region.yields.size() / 4;
    return nullptr;
  }

  bool has_given_up() const { return outcome_.spent.exceeds(most_); }

  void repeat(const Instruction& loop) {
    const Region& turn = loop.regions[0];
    set(turn.params, get(loop.operands));
    const Instruction* exit = nullptr;
    while ((exit = run(turn)) == nullptr) set(turn.params, get(turn.yields));
    set(loop.results, get(std::span(exit->operands).subspan(1)));
  }

  void step(const Instruction& instruction) {
    const Op op = instruction.op;
    const auto operand = [&](std::size_t k) {
      return k < instruction.operands.size() ? values_[instruction.operands[k].id] : 0;
    };
    const auto give = [&](Bits bits) { values_[instruction.result().id] = bits; };
    if (is_computed(op)) {
      give(compute(op, instruction.operands[0].type, instruction.result().type, operand(0), operand(1),
                   operand(2)));
    } else if (op == Op::constant) {
      give(instruction.immediate);
    } else if (op == Op::argument) {
      give(arguments_[instruction.immediate]);
    } else if (op == Op::call) {
      if (has_given_up()) return;
      const Evaluation called = evaluate_call(library_, instruction.immediate, get(instruction.operands));
      outcome_.spent.instructions += called.spent.instructions;
      give(called.results.front());
    } else if (op == Op::locate) {
      // A constant's arrays are indexed one axis at a time.
      const bool inside = operand(0) < operand(1);
      if (!inside && !outcome_.fault_site) outcome_.fault_site = instruction.immediate;
      set(instruction.results, std::array{operand(0) & all_ones(Type::u32), pack(inside)});
    } else if (op == Op::load) {
      const Buffer& table = tables_[instruction.immediate];
      Bits bits = 0;
      if (operand(1) != 0) {
        std::memcpy(&bits, &table.constant[(operand(0) * table.width + operand(2)) * table.stride()],
                    table.stride());
      }
      give(bits);
    } else if (op == Op::get_local) {
      give(operand(1) != 0 ? locals_[operand(0)] : 0);
    } else if (op == Op::set_local) {
      if (operand(1) != 0) locals_[operand(0)] = operand(2);
    } else if (op == Op::count) {
      outcome_.spent.work = saturating_add(outcome_.spent.work, operand(0) * instruction.immediate);
    } else if (op == Op::fault) {
      if (operand(0) != 0 && !outcome_.fault_site) outcome_.fault_site = instruction.immediate;
    } else if (op == Op::branch) {
      const Region& taken = instruction.regions[operand(0) != 0 ? 0 : 1];
      run(taken);
      set(instruction.results, get(taken.yields));
    } else if (op == Op::loop) {
      repeat(instruction);
    } else {
      ensure(op == Op::turn, "the host was asked to evaluate an op that needs an element");
    }
  }

  const Function& function_;
  const Library& library_;
  Spent most_;
  std::span<const Bits> arguments_;
  std::span<const Buffer> tables_;
  std::vector<Bits> locals_;
  std::vector<Bits> values_;
  Evaluation outcome_;
};

}  // namespace

std::vector<Bits> evaluate_prologue(const Function& function, const Library& library,
                                    std::span<const Bits> arguments) {
  return Evaluator(function, library).run_prologue(arguments);
}

Evaluation evaluate_call(const Library& library, std::size_t function, std::span<const Bits> params) {
  return Evaluator(library[function].function, library).call(params);
}

Evaluation evaluate(const Kernel& kernel, const Library& library, Spent most) {
  return Evaluator(kernel.entry, library, most).run_entry(kernel);
}

}  // namespace bridle::ir
