// Control flow as lane masks. Code runs only while some lane is active, so a uniform value can stay a scalar.
// An idle lane computes rubbish that nothing looks at: only the results of branches and loops are blended.
#include "backend/llvm/emit.hpp"

#include "analysis/uniformity.hpp"
#include "backend/llvm/emit_memory.hpp"
#include "backend/llvm/group.hpp"

#include <llvm/IR/Module.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace bridle::cpu {
namespace {

using analysis::Spread;
using ir::Instruction;
using ir::Op;
using llvm::Value;

// Entry's parameters.
enum Parameter : std::uint8_t { slots, first, groups, live_lanes, stream, allowance, fault };

llvm::Function* declare(const std::string& symbol, llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* word = types.getInt32Ty();
  auto* type = llvm::FunctionType::get(
      types.getInt64Ty(), {types.getPtrTy(), word, word, word, word, types.getInt64Ty(), types.getPtrTy()},
      false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, symbol, module);
  function->addParamAttr(slots, llvm::Attribute::NoAlias);
  function->addParamAttr(slots, llvm::Attribute::ReadOnly);
  function->addFnAttr(llvm::Attribute::NoUnwind);
  function->addFnAttr("prefer-vector-width", "512");
  function->addFnAttr("min-legal-vector-width", "512");
  function->addFnAttr("probe-stack", "inline-asm");
  return function;
}

bool can_run_unasked(const ir::Region& region) {
  return std::ranges::all_of(region.code,
                             [](const Instruction& each) { return is_pure(each.op) && each.op != Op::load; });
}

class Emitter {
 public:
  Emitter(const Blueprint& blueprint, llvm::Function& function)
      : blueprint_(blueprint),
        function_(function),
        code_(llvm::BasicBlock::Create(function.getContext(), "entry", &function)),
        group_(code_, blueprint.shape),
        memory_(group_, blueprint,
                {argument(slots), code_.CreateIsNotNull(argument(stream)), argument(fault)}),
        spreads_(analysis::find_spreads(blueprint.function)),
        definitions_(blueprint.function.values.size()),
        values_(blueprint.function.values.size()) {
    ir::for_each_instruction(blueprint.function.body, [&](const Instruction& instruction) {
      if (is_computed(instruction.op)) definitions_[instruction.result().id] = &instruction;
    });
  }

  void run() {
    for (std::size_t k = 0; k < blueprint_.uniforms.size(); ++k) {
      const ir::Value uniform = blueprint_.uniforms[k];
      values_[uniform.id] = {group_.unpack(uniform.type, memory_.slot(k, code_.getInt64Ty()))};
    }
    const Parts lanes = group_.rising(code_.getInt32(0));
    const Parts live = group_.spread({argument(live_lanes)});
    active_ = group_.mask(group_.each(
        [&](unsigned part) { return group_.held(code_.CreateICmpSLT(lanes[part], live[part])); }));
    work_ = group_.variable({code_.getInt64(0)});
    const Parts done = group_.variable({code_.getInt32(0)});
    Value* width = code_.getInt32(blueprint_.shape.lanes());
    Value* end = code_.CreateMul(argument(groups), width);

    llvm::BasicBlock* next_group = group_.new_block("group");
    finish_ = group_.new_block("finish");
    group_.fall_into(next_group);
    Value* offset = group_.read(done)[0];
    first_element_ = code_.CreateAdd(argument(first), offset);
    memory_.begin_group(offset, first_element_);
    emit(blueprint_.function.body);
    watch_allowance();
    offset = code_.CreateAdd(offset, width);
    group_.write(done, {offset});
    group_.leave_if(code_.CreateICmpNE(offset, end), next_group);
    group_.fall_into(finish_);
    code_.CreateRet(group_.read(work_)[0]);
  }

 private:
  struct Loop {
    std::vector<std::pair<std::size_t, Parts>> results;  // Those that exits write, with their positions.
    llvm::BasicBlock* after;
    bool diverges;
  };

  Value* argument(Parameter parameter) const { return function_.getArg(parameter); }
  bool is_uniform(ir::Value value) const { return spreads_[value.id] == Spread::uniform; }

  Parts get(ir::Value value) const {
    const auto bits = blueprint_.function.constant(value);
    return bits ? Parts{group_.constant(value.type, *bits)} : values_[value.id];
  }

  std::vector<Parts> variables_for(const ir::Values& values) {
    std::vector<Parts> variables;
    for (const ir::Value value : values) {
      const Parts zero{group_.constant(value.type, 0)};
      variables.push_back(group_.variable(is_uniform(value) ? zero : group_.spread(zero)));
    }
    return variables;
  }

  void write(const std::vector<Parts>& variables, const ir::Values& values) {
    for (std::size_t k = 0; k < values.size(); ++k) group_.write(variables[k], get(values[k]));
  }

  // Writes only the active lanes.
  void blend(const Parts& variable, ir::Value value) {
    group_.write(variable, group_.blend(active_.vectors, get(value), group_.read(variable)));
  }

  void define(const ir::Values& values, const std::vector<Parts>& variables) {
    for (std::size_t k = 0; k < values.size(); ++k) values_[values[k].id] = group_.read(variables[k]);
  }

  void watch_allowance() {
    group_.leave_if(code_.CreateICmpUGT(group_.read(work_)[0], argument(allowance)), finish_, true);
  }

  void emit(const ir::Region& region, const Loop* loop = nullptr) {
    for (const Instruction& instruction : region.code) {
      const Op op = instruction.op;
      const ir::Values& operands = instruction.operands;
      if (is_pure(op)) {
        values_[instruction.result().id] = value_of(instruction);
      } else if (op == Op::count) {
        count(group_.where(active_, get(operands[0])), instruction.immediate);
      } else if (op == Op::fault) {
        memory_.fault(get(operands[0]), active_, instruction.immediate, get(operands[1]));
      } else if (op == Op::store) {
        memory_.store(instruction.immediate, get(operands[0]));
      } else if (op == Op::branch) {
        branch(instruction);
      } else if (op == Op::exit_if) {
        exit_if(instruction, *loop);
      } else {
        repeat(instruction);
      }
    }
  }

  Parts value_of(const Instruction& instruction) {
    if (instruction.op == Op::element) return group_.rising(first_element_);
    if (instruction.op == Op::load_own) return memory_.load_own(instruction.immediate);
    llvm::SmallVector<Parts, 3> operands;
    for (const ir::Value operand : instruction.operands) operands.push_back(get(operand));
    if (instruction.op != Op::load) return emit_arithmetic(group_, instruction, std::move(operands));
    return memory_.load(instruction.immediate, operands[0], operands[1], active_,
                        spreads_[instruction.operands[0].id] == Spread::indexed);
  }

  void count(const Mask& lanes, std::uint64_t ops) {
    Value* charge =
        code_.CreateMul(code_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, lanes.bits), code_.getInt64(ops));
    group_.write(work_, {code_.CreateAdd(group_.read(work_)[0], charge)});
  }

  void branch(const Instruction& instruction) {
    const Parts condition = get(instruction.operands[0]);
    const bool rare = instruction.immediate != 0;
    const std::vector<Parts> results = variables_for(instruction.results);
    const auto whole_arm = [&](std::size_t arm) {
      emit(instruction.regions[arm]);
      write(results, instruction.regions[arm].yields);
    };
    if (is_uniform(instruction.operands[0])) {
      group_.either(condition[0], rare, [&] { whole_arm(0); }, [&] { whole_arm(1); });
      return define(instruction.results, results);
    }

    // The first arm fills every lane, and the second blends over it. So one that is empty or usual goes
    // first.
    const std::size_t first_arm = rare || instruction.regions[1].code.empty() ? 1 : 0;
    const ir::Region& first_region = instruction.regions[first_arm];
    const ir::Region& second_region = instruction.regions[1 - first_arm];
    const Mask outer = active_;
    active_ = group_.where(outer, condition, first_arm == 0);
    if (first_region.code.empty() || (rare && can_run_unasked(first_region))) {
      whole_arm(first_arm);
    } else {
      group_.only_if(group_.any(active_), false, [&] { whole_arm(first_arm); });
    }
    active_ = group_.where(outer, condition, first_arm != 0);
    group_.only_if(group_.any(active_), rare, [&] {
      emit(second_region);
      for (std::size_t k = 0; k < results.size(); ++k) blend(results[k], second_region.yields[k]);
    });
    active_ = outer;
    define(instruction.results, results);
  }

  // The param that counts the loop's turns by ones, if every exit gives it as this result.
  std::optional<std::size_t> counter_behind(const ir::Region& turn, std::size_t result) const {
    std::optional<ir::Value> given;
    for (const Instruction& exit : turn.code) {
      if (exit.op != Op::exit_if) continue;
      if (given && *given != exit.operands[result + 1]) return std::nullopt;
      given = exit.operands[result + 1];
    }
    const auto param = std::ranges::find(turn.params, *given);
    if (param == turn.params.end() || !is_integer(param->type)) return std::nullopt;
    const std::size_t position = param - turn.params.begin();
    const Instruction* step = definitions_[turn.yields[position].id];
    const bool by_one = step != nullptr && step->op == Op::add && step->operands[0] == *param &&
                        blueprint_.function.constant(step->operands[1]) == 1U;
    return by_one ? std::optional(position) : std::nullopt;
  }

  void repeat(const Instruction& instruction) {
    const ir::Region& turn = instruction.regions[0];
    const bool diverges = analysis::diverges(instruction, spreads_);
    const std::vector<Parts> results = variables_for(instruction.results);
    Loop loop{.after = group_.new_block("done"), .diverges = diverges};
    // Such a result rises with the mask in each turn, which is cheaper than a blend at each exit.
    std::vector<Parts> counters;
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (const auto counter = diverges ? counter_behind(turn, k) : std::nullopt) {
        group_.write(counters.emplace_back(results[k]), get(instruction.operands[*counter]));
      } else {
        loop.results.emplace_back(k, results[k]);
      }
    }
    const std::vector<Parts> params = variables_for(turn.params);
    write(params, instruction.operands);
    const Mask outer = active_;
    const Parts vectors = group_.variable(outer.vectors);
    const Parts bits = group_.variable({outer.bits});

    llvm::BasicBlock* header = group_.new_block("turn");
    group_.fall_into(header);
    active_ = {group_.read(vectors), group_.read(bits)[0]};
    define(turn.params, params);
    emit(turn, &loop);
    if (blueprint_.long_elements) watch_allowance();
    for (const Parts& counter : counters)
      group_.write(counter, group_.increment(group_.read(counter), active_));
    write(params, turn.yields);
    group_.write(vectors, active_.vectors);
    group_.write(bits, {active_.bits});
    code_.CreateBr(header);

    loop.after->moveAfter(code_.GetInsertBlock());
    code_.SetInsertPoint(loop.after);
    active_ = outer;
    define(instruction.results, results);
  }

  void give_results(const Instruction& exit, const Loop& loop) {
    for (const auto& [position, variable] : loop.results) {
      const ir::Value value = exit.operands[position + 1];
      loop.diverges ? blend(variable, value) : group_.write(variable, get(value));
    }
  }

  // The uniform half of `while a && b` is tested apart, as a scalar.
  void exit_if(const Instruction& exit, const Loop& loop) {
    ir::Value condition = exit.operands[0];
    const auto is_made_by = [&](Op op) {
      return definitions_[condition.id] != nullptr && definitions_[condition.id]->op == op;
    };
    const bool holds = !is_made_by(Op::bit_not);
    if (!holds) condition = definitions_[condition.id]->operands[0];
    if (is_made_by(holds ? Op::bit_or : Op::bit_and)) {
      const ir::Values& halves = definitions_[condition.id]->operands;
      if (is_uniform(halves[0]) != is_uniform(halves[1])) {
        leave_where(halves[0], holds, exit, loop);
        condition = halves[1];
      }
    }
    leave_where(condition, holds, exit, loop);
  }

  void leave_where(ir::Value condition, bool holds, const Instruction& exit, const Loop& loop) {
    if (is_uniform(condition)) {
      llvm::BasicBlock* leave = group_.new_block("leave");
      Value* truth = get(condition)[0];
      group_.leave_if(holds ? truth : code_.CreateNot(truth), leave);
      const llvm::IRBuilderBase::InsertPointGuard stay(code_);
      code_.SetInsertPoint(leave);
      give_results(exit, loop);
      code_.CreateBr(loop.after);
      return;
    }
    // The lanes that stay are written too, which their own exits put right. So the blend need not wait for
    // the test.
    give_results(exit, loop);
    active_ = group_.where(active_, get(condition), !holds);
    group_.leave_if(code_.CreateIsNull(active_.bits), loop.after);
  }

  const Blueprint& blueprint_;
  llvm::Function& function_;
  llvm::IRBuilder<> code_;
  Group group_;
  Memory memory_;
  std::vector<Spread> spreads_;
  std::vector<const Instruction*> definitions_;  // Of the values that the body computes.
  std::vector<Parts> values_;
  Mask active_{};
  Parts work_;
  Value* first_element_ = nullptr;
  llvm::BasicBlock* finish_ = nullptr;
};

}  // namespace

void emit(const Blueprint& blueprint, const std::string& symbol, llvm::Module& module) {
  Emitter(blueprint, *declare(symbol, module)).run();
}

}  // namespace bridle::cpu
