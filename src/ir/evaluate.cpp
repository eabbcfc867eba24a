#include "ir/evaluate.hpp"

#include "base/failure.hpp"
#include "ir/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace bridle::ir {
namespace {

class Evaluator {
 public:
  Evaluator(const Function& function, const Library& library, std::span<const Bits> arguments = {})
      : library_(library), arguments_(arguments), values_(function.values.size()) {
    run(function.prologue);
  }

  Evaluation run_entry(const Kernel& kernel, std::uint64_t& fuel) {
    tables_ = kernel.inputs;
    locals_.resize(kernel.local_words);
    fuel_ = fuel;
    is_metered_ = true;
    outcome_.results = call(kernel.entry.body, {});
    fuel = fuel_;
    return std::move(outcome_);
  }

  std::vector<Bits> take_values() { return std::move(values_); }

  std::vector<Bits> call(const Region& body, std::span<const Bits> params) {
    set(body.params, params);
    run(body);
    return get(body.yields);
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

  void burn(std::uint64_t ops) {
    outcome_.out_of_fuel |= ops > fuel_;
    fuel_ -= std::min(ops, fuel_);
  }

  void repeat(const Instruction& loop) {
    const Region& turn = loop.regions[0];
    set(turn.params, get(loop.operands));
    const Instruction* exit = nullptr;
    for (std::uint64_t before = fuel_; (exit = run(turn)) == nullptr; before = fuel_) {
      if (is_metered_ && fuel_ == before) burn(1);  // A loop that copies counts nothing in its turns.
      set(turn.params, get(turn.yields));
    }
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
      give(evaluate_call(library_, instruction.immediate, get(instruction.operands)));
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
      burn(operand(0) * instruction.immediate);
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
  std::span<const Buffer> tables_;
  bool is_metered_ = false;  // A prologue and the library count nothing.
  std::uint64_t fuel_ = 0;
  std::vector<Bits> locals_;
  std::vector<Bits> values_;
  Evaluation outcome_;
};

}  // namespace

std::vector<Bits> evaluate_prologue(const Function& function, const Library& library,
                                    std::span<const Bits> arguments) {
  return Evaluator(function, library, arguments).take_values();
}

Bits evaluate_call(const Library& library, std::size_t function, std::span<const Bits> params) {
  const Function& called = library[function].function;
  return Evaluator(called, library).call(called.body, params).front();
}

Evaluation evaluate(const Kernel& kernel, const Library& library, std::uint64_t& fuel) {
  return Evaluator(kernel.entry, library).run_entry(kernel, fuel);
}

}  // namespace bridle::ir
