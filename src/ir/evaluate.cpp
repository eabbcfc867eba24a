#include "ir/evaluate.hpp"

#include "base/failure.hpp"
#include "ir/arithmetic.hpp"

#include <algorithm>

namespace bridle::ir {
namespace {

class Evaluator {
 public:
  Evaluator(const Function& function, const Library& library, std::span<const Bits> arguments,
            std::uint64_t& fuel)
      : library_(library), arguments_(arguments), fuel_(fuel), values_(function.values.size()) {
    run(function.prologue);
  }

  std::vector<Bits> take_values() { return std::move(values_); }

  Evaluation call(const Region& body, std::span<const Bits> params) {
    set(body.params, params);
    run(body);
    outcome_.result = values_[body.yields.front().id];
    return outcome_;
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
      if (instruction.op != Op::exit_if) {
        step(instruction);
      } else if (values_[instruction.operands[0].id] != 0 || outcome_.out_of_fuel) {
        return &instruction;
      }
    }
    return nullptr;
  }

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
      give(evaluate(library_[instruction.immediate].function, library_, get(instruction.operands), fuel_)
               .result);
    } else if (op == Op::count) {
      const std::uint64_t ops = operand(0) * instruction.immediate;
      outcome_.out_of_fuel |= ops > fuel_;
      fuel_ -= std::min(ops, fuel_);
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

  const Library& library_;
  std::span<const Bits> arguments_;
  std::uint64_t& fuel_;
  std::vector<Bits> values_;
  Evaluation outcome_;
};

}  // namespace

std::vector<Bits> evaluate_prologue(const Function& function, const Library& library,
                                    std::span<const Bits> arguments) {
  std::uint64_t no_fuel = 0;  // A prologue counts nothing.
  return Evaluator(function, library, arguments, no_fuel).take_values();
}

Evaluation evaluate(const Function& function, const Library& library, std::span<const Bits> params,
                    std::uint64_t& fuel) {
  return Evaluator(function, library, {}, fuel).call(function.body, params);
}

}  // namespace bridle::ir
