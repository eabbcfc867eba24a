// Control flow as lane masks. Code runs only while some lane is active, so a uniform value can stay a scalar.
// An idle lane computes rubbish that nothing looks at: only the results of branches and loops are blended.
#include "backend/llvm/emit.hpp"

#include "analysis/uniformity.hpp"
#include "backend/llvm/emit_memory.hpp"
#include "backend/llvm/group.hpp"

#include <llvm/IR/Module.h>

#include <algorithm>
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
        values_(blueprint.function.values.size()) {}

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
    std::vector<Parts> results;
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

  void write(const std::vector<Parts>& variables, const ir::Value* values) {
    for (const Parts& variable : variables) group_.write(variable, get(*values++));
  }

  // Only in the active lanes.
  void blend(const std::vector<Parts>& variables, const ir::Value* values) {
    for (const Parts& variable : variables) {
      group_.write(variable, group_.blend(active_.vectors, get(*values++), group_.read(variable)));
    }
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
        memory_.fault(group_.where(active_, get(operands[0])), instruction.immediate, get(operands[1]));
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
      write(results, instruction.regions[arm].yields.data());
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
      blend(results, second_region.yields.data());
    });
    active_ = outer;
    define(instruction.results, results);
  }

  void repeat(const Instruction& instruction) {
    const ir::Region& turn = instruction.regions[0];
    const bool diverges = std::ranges::any_of(turn.code, [&](const Instruction& each) {
      return each.op == Op::exit_if && !is_uniform(each.operands[0]);
    });
    const Loop loop{variables_for(instruction.results), group_.new_block("done"), diverges};
    const std::vector<Parts> params = variables_for(turn.params);
    write(params, instruction.operands.data());
    const Mask outer = active_;
    const Parts vectors = group_.variable(outer.vectors);
    const Parts bits = group_.variable({outer.bits});

    llvm::BasicBlock* header = group_.new_block("turn");
    group_.fall_into(header);
    active_ = {group_.read(vectors), group_.read(bits)[0]};
    define(turn.params, params);
    emit(turn, &loop);
    if (blueprint_.long_elements) watch_allowance();
    write(params, turn.yields.data());
    group_.write(vectors, active_.vectors);
    group_.write(bits, {active_.bits});
    code_.CreateBr(header);

    loop.after->moveAfter(code_.GetInsertBlock());
    code_.SetInsertPoint(loop.after);
    active_ = outer;
    define(instruction.results, loop.results);
  }

  void exit_if(const Instruction& exit, const Loop& loop) {
    const Parts condition = get(exit.operands[0]);
    const ir::Value* values = exit.operands.data() + 1;
    if (is_uniform(exit.operands[0])) {
      llvm::BasicBlock* leave = group_.new_block("leave");
      group_.leave_if(condition[0], leave);
      const llvm::IRBuilderBase::InsertPointGuard stay(code_);
      code_.SetInsertPoint(leave);
      loop.diverges ? blend(loop.results, values) : write(loop.results, values);
      code_.CreateBr(loop.after);
      return;
    }
    // The lanes that stay are written too, which their own exits put right. So the blend need not wait for
    // the test.
    blend(loop.results, values);
    active_ = group_.where(active_, condition, false);
    group_.leave_if(code_.CreateIsNull(active_.bits), loop.after);
  }

  const Blueprint& blueprint_;
  llvm::Function& function_;
  llvm::IRBuilder<> code_;
  Group group_;
  Memory memory_;
  std::vector<Spread> spreads_;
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
