#include "backend/spirv/body.hpp"

#include "backend/spirv/arithmetic.hpp"
#include "backend/spirv/loops.hpp"
#include "base/failure.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Instruction;
using ir::Op;
using ir::Type;
using Variables = std::vector<Variable>;

// Whatever the modes say, drivers have rules about 0 and 1 that forget NaN or the sign of a zero: lavapipe
// takes `x * 0.0` for 0, and a choice between -1 and 0 for one between -1 and -0. Its rules do not look at
// types, so neither does this.
bool invites_rewriting(Type type, ir::Bits constant) {
  if (type == Type::boolean) return false;
  const ir::Bits size = constant & ~ir::sign_bit(type);
  const ir::Bits one = ir::width(type) == 32 ? ir::pack(1.0F) : ir::pack(1.0);
  return size == one || (size == 0 && ir::is_float(type));
}

bool is_faulting_exit(const Instruction& first, const Instruction& second) {
  return first.op == Op::fault && second.op == Op::exit_if && first.operands[0] == second.operands[0];
}

// Counts are not emitted where they stand. They add up in `owed_` for as long as every path shares them, and
// the meter is told only of the differences between paths.
class Body {
 public:
  Body(const Invocation& invocation, const Element& element)
      : invocation_(invocation),
        element_(element),
        function_(invocation.function),
        module_(invocation.module),
        meter_(invocation.meter),
        values_(invocation.uniforms) {}

  /// Gives the work that the region still owes at its end.
  std::uint64_t emit(const ir::Region& region, std::uint64_t owed_at_start = 0) {
    const std::uint64_t outer = std::exchange(owed_, owed_at_start);
    for (auto next = region.code.begin(); next != region.code.end();) {
      const Instruction& instruction = *next++;
      if (next != region.code.end() && is_faulting_exit(instruction, *next)) {
        exit_if(*next++, &instruction);
      } else {
        emit(instruction);
      }
    }
    return std::exchange(owed_, outer);
  }

 private:
  struct Loop {
    Variables results;
    std::optional<std::uint64_t> owed_at_first_exit;
    std::optional<Variable> surcharge;  ///< What the exit taken owes beyond the first.
  };

  Id hidden(ir::Value value) {
    const std::optional<ir::Bits> constant = function_.constant(value);
    return invocation_.parameters.opaque(
        value.type, constant ? module_.constant(value.type, *constant) : values_[value.id]);
  }

  Id hidden_if_constant(ir::Value value) { return function_.constant(value) ? hidden(value) : id(value); }

  Id id(ir::Value value) {
    const std::optional<ir::Bits> constant = function_.constant(value);
    if (!constant) return values_[value.id];
    return invites_rewriting(value.type, *constant) ? hidden(value) : module_.constant(value.type, *constant);
  }

  Variables variables_like(const ir::Values& values) {
    Variables variables;
    for (const ir::Value value : values) variables.push_back(module_.variable(value.type));
    return variables;
  }

  void set(const Variables& variables, std::span<const ir::Value> values) {
    for (std::size_t k = 0; k < variables.size(); ++k) module_.set(variables[k], id(values[k]));
  }

  void define(const ir::Values& values, const Variables& variables) {
    for (std::size_t k = 0; k < variables.size(); ++k) values_[values[k].id] = module_.get(variables[k]);
  }

  void emit(const Instruction& instruction) {
    const auto operand = [&](std::size_t k) { return id(instruction.operands[k]); };
    const auto give = [&](Id result) { values_[instruction.result().id] = result; };
    const Op op = instruction.op;
    if (op == Op::element) {
      give(ir::width(instruction.result().type) == 32
               ? element_.index
               : module_.emit(OpUConvert, Type::u64, {element_.index}));
    } else if (op == Op::opaque) {
      give(hidden(instruction.operands[0]));
    } else if (op == Op::load_own) {
      give(load_own(instruction.immediate));
    } else if (op == Op::load) {
      give(load(instruction));
    } else if (op == Op::store) {
      module_.set(element_.outputs[instruction.immediate], operand(0));
    } else if (op == Op::count) {
      count(instruction);
    } else if (op == Op::fault) {
      fault(instruction, operand(0));
    } else if (op == Op::branch) {
      branch(instruction);
    } else if (op == Op::loop) {
      loop(instruction);
    } else if (op == Op::exit_if) {
      exit_if(instruction);
    } else {
      give(arithmetic(instruction));
    }
  }

  Id arithmetic(const Instruction& instruction) {
    ensure(ir::is_computed(instruction.op), "the IR given to the SPIR-V backend is not native");
    const Type from = instruction.operands[0].type;
    const Type to = instruction.result().type;
    Words operands;
    for (const ir::Value value : instruction.operands) operands.push_back(id(value));
    // NVIDIA's driver decides `abs(x) > -0.5` and `abs(x) >= -abs(x)` without a thought for NaN. It can
    // decide nothing once one side is hidden, which is free for a static one.
    if (ir::is_float(from) && to == Type::boolean) {
      const std::size_t side = function_.is_static(instruction.operands[0]) ? 0 : 1;
      operands[side] = hidden(instruction.operands[side]);
    }
    const Id result = compute(module_, instruction, operands);
    // A driver that sees an integer to be 0 or 1 rewrites its float as it would those constants. And NVIDIA's
    // goes wrong when it merges a high product into a sum that has it several times.
    const bool from_integer = instruction.op == Op::convert && ir::is_integer(from) && ir::is_float(to);
    const bool hide =
        from_integer || instruction.op == Op::mul_hi || (to == Type::boolean && invocation_.hide_conditions);
    return hide ? invocation_.parameters.opaque(to, result) : result;
  }

  Id load_own(std::uint64_t input) {
    const auto loaded = element_.loaded.find(input);
    return loaded != element_.loaded.end() ? loaded->second : invocation_.inputs[input].load(element_.index);
  }

  // Padding makes index 0 readable in any array, so no branch is needed.
  Id load(const Instruction& instruction) {
    const auto if_valid = [&](Id value) {
      return module_.emit(OpSelect, Type::u32, {id(instruction.operands[1]), value, module_.u32(0)});
    };
    return if_valid(invocation_.inputs[instruction.immediate].load(if_valid(id(instruction.operands[0]))));
  }

  bool is_unconditional_count(const Instruction& instruction) const {
    return instruction.op == Op::count && function_.constant(instruction.operands[0]) == ir::Bits{1};
  }

  void count(const Instruction& instruction) {
    if (is_unconditional_count(instruction)) {
      owed_ += instruction.immediate;
      return;
    }
    meter_.count(module_.emit(
        OpSelect, Type::u32,
        {id(instruction.operands[0]), module_.u32(word(instruction.immediate)), module_.u32(0)}));
  }

  std::uint64_t least_work(const ir::Region& arm) const {
    std::uint64_t work = 0;
    for (const Instruction& inner : arm.code) work += is_unconditional_count(inner) ? inner.immediate : 0;
    return work;
  }

  void branch(const Instruction& instruction) {
    const std::vector<ir::Region>& arms = instruction.regions;
    const Variables results = variables_like(instruction.results);
    const std::uint64_t shared = std::min(least_work(arms[0]), least_work(arms[1]));
    const auto take = [&](const ir::Region& arm) {
      meter_.count_fixed(emit(arm) - shared);
      set(results, arm.yields);
    };
    module_.branch(
        id(instruction.operands[0]), [&] { take(arms[0]); }, [&] { take(arms[1]); },
        instruction.immediate != 0);
    define(instruction.results, results);
    owed_ += shared;
  }

  // Gives the work of all the copies, and leaves the params for the next time round in `params`.
  std::uint64_t emit_turns(const ir::Region& turn, const Unrolling& unrolling, const Variables& params) {
    define(turn.params, params);
    std::uint64_t work = emit(turn);
    for (unsigned copy = 1; copy < unrolling.copies; ++copy) {
      Words next;
      for (const ir::Value yield : turn.yields) next.push_back(id(yield));
      for (std::size_t k = 0; k < next.size(); ++k) values_[turn.params[k].id] = next[k];
      known_false_ = unrolling.end_test;
      work = emit(turn, work);
      known_false_.reset();
    }
    set(params, turn.yields);
    return work;
  }

  // Where the loop counts its turns anyway, they are paid for after it. A long element cannot wait for that.
  void loop(const Instruction& instruction) {
    const ir::Region& turn = instruction.regions[0];
    const std::optional<std::size_t> counter =
        invocation_.long_elements ? std::nullopt : find_turn_counter(function_, turn);
    const Variables params = variables_like(turn.params);
    Loop loop{.results = variables_like(instruction.results)};
    const Unrolling unrolling = plan_unrolling(function_, instruction);
    if (std::ranges::count(turn.code, Op::exit_if, &Instruction::op) > 1) {
      loop.surcharge = module_.variable(Type::u32);
    }

    std::uint64_t turn_work = 0;
    Loop* const outer = std::exchange(loop_, &loop);
    // Given both of a loop's bounds, NVIDIA's driver 580 can miscount its turns.
    for (std::size_t k = 0; k < params.size(); ++k) {
      module_.set(params[k], hidden_if_constant(instruction.operands[k]));
    }
    meter_.loop(counts_work(turn), [&] {
      const std::uint64_t work = emit_turns(turn, unrolling, params);
      if (!counter) meter_.count_fixed(work);
      turn_work = work / unrolling.copies;
    });
    loop_ = outer;

    define(instruction.results, loop.results);
    owed_ += *loop.owed_at_first_exit;
    if (loop.surcharge) meter_.count(module_.get(*loop.surcharge));
    if (counter && turn_work != 0) {
      const Id turns = module_.emit(OpISub, Type::u32,
                                    {module_.get(params[*counter]), id(instruction.operands[*counter])});
      meter_.count(module_.emit(OpIMul, Type::u32, {turns, module_.u32(word(turn_work))}));
    }
  }

  void fault(const Instruction& instruction, Id condition) {
    meter_.fault(condition, element_.lane, word(instruction.immediate), id(instruction.operands[1]));
  }

  // A fault that comes with the exit is recorded on the way out, so that the other turns do not pay for it.
  void exit_if(const Instruction& instruction, const Instruction* with_fault = nullptr) {
    if (instruction.operands[0] == known_false_) return;
    if (!loop_->owed_at_first_exit) loop_->owed_at_first_exit = owed_;
    if (loop_->surcharge) {
      module_.set(*loop_->surcharge, module_.u32(word(owed_ - *loop_->owed_at_first_exit)));
    }
    set(loop_->results, std::span(instruction.operands).subspan(1));
    if (with_fault == nullptr) return module_.exit_if(id(instruction.operands[0]));
    const auto leave = [&] {
      const Id always = module_.constant(Type::boolean, 1);
      fault(*with_fault, always);
      module_.exit_if(always);
    };
    module_.branch(id(instruction.operands[0]), leave, {}, true);
  }

  const Invocation& invocation_;
  const Element& element_;
  const ir::Function& function_;
  Module& module_;
  Meter& meter_;
  Words values_;
  std::uint64_t owed_ = 0;
  std::optional<ir::Value> known_false_;
  Loop* loop_ = nullptr;  ///< The innermost.
};

}  // namespace

std::uint64_t emit_body(const Invocation& invocation, const Element& element) {
  return Body(invocation, element).emit(invocation.function.body);
}

}  // namespace bridle::spirv
