// What the parts of the emitter share while they write one function.
#pragma once

#include "backend/host/caller.hpp"
#include "backend/llvm/group.hpp"
#include "backend/llvm/values.hpp"

#include <cstddef>
#include <cstdint>

namespace bridle::cpu {

/// Entry's.
enum class Parameter : std::uint8_t { slots, first, groups, live_lanes, stream, allowance, outcome };

struct Frame {
  Frame(const Blueprint& blueprint, llvm::Function& function)
      : blueprint(blueprint),
        layout(blueprint.layout()),
        function(function),
        code(llvm::BasicBlock::Create(function.getContext(), "entry", &function)),
        group(code, blueprint.shape),
        values(group, blueprint.function) {}

  llvm::Value* argument(Parameter parameter) const {
    return function.getArg(static_cast<unsigned>(parameter));
  }
  llvm::Value* slot(std::size_t index, llvm::Type* type) {
    return code.CreateLoad(type, group.at(code.getInt64Ty(), argument(Parameter::slots), index));
  }
  llvm::Value* number_in(std::size_t index) { return slot(index, code.getInt64Ty()); }
  llvm::Value* address_in(std::size_t index) { return slot(index, code.getPtrTy()); }

  /// Whether every element of the group is sure to be here.
  bool is_converged() const { return active.bits == live.bits; }

  /// After the group at `offset`: ends the call if no other may start.
  void watch_between_groups() {
    llvm::Value* is_spent = code.CreateICmpUGT(group.read(work)[0], argument(Parameter::allowance));
    stop_if(is_spent, group.shape.lanes());
    stop_if(is_cancelled(), group.shape.lanes());
  }

  /// After a turn of a loop: abandons the group if the job has failed.
  void watch_in_loop() {
    if (blueprint.long_elements)
      stop_if(code.CreateICmpUGT(group.read(work)[0], number_in(layout.budget())), 0);
    if (!blueprint.slow_elements) return;
    if (!blueprint.calls_host()) return stop_if(is_cancelled(), 0);
    group.only_if(is_cancelled(), true, [&] {
      stop_if(code.CreateICmpUGE(group.read(work)[0], in_cut(offsetof(host::Cut, grace))), 0);
    });
  }

  llvm::Value* in_cut(std::size_t member) {
    return code.CreateLoad(code.getInt64Ty(), group.member(address_in(layout.host_cut()), member));
  }
  llvm::Value* cut_end() { return in_cut(offsetof(host::Cut, end)); }

  llvm::Value* is_cancelled() {
    llvm::LoadInst* flag = code.CreateLoad(code.getInt8Ty(), address_in(layout.cancel()));
    flag->setAtomic(llvm::AtomicOrdering::Monotonic);
    return code.CreateIsNotNull(flag);
  }

  /// Ends the call, with so many of this group's lanes ended.
  void stop_if(llvm::Value* condition, unsigned ended_lanes) {
    llvm::BasicBlock* stop = group.new_block("stop");
    group.leave_if(condition, stop, true);
    const llvm::IRBuilderBase::InsertPointGuard stay(code);
    code.SetInsertPoint(stop);
    code.CreateStore(code.CreateAdd(offset, code.getInt64(ended_lanes)),
                     group.member(argument(Parameter::outcome), offsetof(Outcome, ended_lanes)));
    code.CreateBr(finish);
  }

  const Blueprint& blueprint;
  const SlotLayout layout;
  llvm::Function& function;
  llvm::IRBuilder<> code;
  Group group;
  Values values;
  Parts work;  ///< A variable.
  llvm::BasicBlock* finish = nullptr;

  llvm::Value* offset = nullptr;         ///< Of the group from the call's first element, as an i64.
  llvm::Value* first_element = nullptr;  ///< Of the group.
  llvm::Value* is_whole = nullptr;       ///< Whether every lane is an element.
  Mask live{};                           ///< The lanes that are elements.
  Mask active{};                         ///< Those that have come to the code being written.
};

}  // namespace bridle::cpu
