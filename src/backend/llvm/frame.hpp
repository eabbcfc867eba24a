// What the parts of the emitter share while they write one function.
#pragma once

#include "backend/llvm/group.hpp"
#include "backend/llvm/values.hpp"

#include <cstddef>
#include <cstdint>

namespace bridle::cpu {

/// Entry's.
enum class Parameter : std::uint8_t { slots, first, groups, live_lanes, stream, allowance, fault };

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

  /// Ends the call if the work is past it.
  void watch_allowance() {
    group.leave_if(code.CreateICmpUGT(group.read(work)[0], argument(Parameter::allowance)), finish, true);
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
