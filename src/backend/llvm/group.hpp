// LLVM values for a whole group of elements, and masks over its lanes.
#pragma once

#include "backend/llvm/entry.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/IRBuilder.h>

#include <array>
#include <functional>
#include <optional>
#include <span>

namespace bridle::cpu {

/// One scalar if the value is uniform; else one of the processor's own vectors for each part of the group.
/// LLVM could split one wide vector itself, but would pack its masks into bytes and unpack them at every use.
using Parts = llvm::SmallVector<llvm::Value*, 4>;

inline bool is_uniform(const Parts& parts) { return !parts[0]->getType()->isVectorTy(); }

/// Lanes in two forms: vectors for blending, and the bits of an i64 for testing and counting. What is not
/// used is dropped.
struct Mask {
  Parts vectors;
  llvm::Value* bits;
};

inline std::optional<std::uint64_t> constant_in(const Parts& parts) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(parts[0]);
  return constant != nullptr && is_uniform(parts) ? std::optional(constant->getZExtValue()) : std::nullopt;
}

class Group {
 public:
  /// The places on the stack through which a group's values pass to be indexed.
  enum class Scratch : std::uint8_t { places, values, results };

  Group(llvm::IRBuilder<>& code, GroupShape shape) : code(code), shape(shape) {}

  llvm::Type* scalar_type(ir::Type type) const;
  llvm::Type* vector_type(llvm::Type* scalar) const {
    return llvm::FixedVectorType::get(scalar, shape.vector_lanes);
  }
  llvm::Value* constant(ir::Type type, ir::Bits bits) const;
  /// From the i64 that holds its bits.
  llvm::Value* unpack(ir::Type type, llvm::Value* bits);

  /// Between a comparison's i1 lanes and the form in which a bool is held.
  llvm::Value* held(llvm::Value* truth);
  llvm::Value* truth(llvm::Value* held);

  template <class Make>
  Parts each(Make make) const {
    Parts parts;
    for (unsigned part = 0; part < shape.vectors; ++part) parts.push_back(make(part));
    return parts;
  }

  /// As vectors, if it is not yet.
  Parts spread(const Parts& value);
  /// `first` in lane 0, and one more in each lane after it.
  Parts rising(llvm::Value* first);
  /// Unsigned integers at another width.
  Parts resize(const Parts& value, llvm::Type* scalar);
  Parts blend(const Parts& condition, const Parts& if_true, const Parts& if_false);

  /// Adds one to the integers in the mask's lanes.
  Parts increment(const Parts& value, const Mask& lanes);

  Mask mask(const Parts& condition);
  Mask mask_of_bits(llvm::Value* bits);
  /// The lanes of `within` in which the condition has this truth.
  Mask where(const Mask& within, const Parts& condition, bool holds = true);
  llvm::Value* any(const Mask& mask) { return code.CreateIsNotNull(mask.bits); }

  /// Memory that becomes registers again, for what control flow merges.
  Parts variable(const Parts& like);
  /// One that starts as zero when the function does.
  Parts variable_of_call(llvm::Type* type);
  Parts read(const Parts& variable);
  void write(const Parts& variable, const Parts& value);

  llvm::AllocaInst* allocate(llvm::Type* type);
  llvm::Value* scratch(Scratch which);
  /// Gives a way to read the lane whose number is an i64, until the scratch is used again.
  std::function<llvm::Value*(llvm::Value*)> by_lane(const Parts& value, Scratch which);
  /// The module's table of this name. Its bytes are zeros if there is no `fill`.
  llvm::Value* constant_bytes(const char* name, std::size_t count,
                              llvm::function_ref<void(std::span<std::uint8_t>)> fill);
  /// The address of item `index`, which is unsigned.
  llvm::Value* at(llvm::Type* item, llvm::Value* start, llvm::Value* index);
  llvm::Value* at(llvm::Type* item, llvm::Value* start, std::uint64_t index) {
    return code.CreateConstGEP1_64(item, start, index);
  }
  /// A member of a struct of the host's.
  llvm::Value* member(llvm::Value* record, std::size_t offset) {
    return at(code.getInt8Ty(), record, offset);
  }
  /// The bits of one of the mask's vectors.
  llvm::Value* bits_of_part(const Mask& mask, llvm::Value* part);

  llvm::BasicBlock* new_block(const char* name);
  /// Goes to `target` if the condition holds, and else on, in a new block.
  void leave_if(llvm::Value* condition, llvm::BasicBlock* target, bool rarely = false);

  template <class Emit>
  void only_if(llvm::Value* condition, bool rarely, Emit emit) {
    llvm::BasicBlock* then = new_block("then");
    llvm::BasicBlock* after = new_block("after");
    branch(condition, then, after, rarely);
    code.SetInsertPoint(then);
    emit();
    fall_into(after);
  }

  template <class IfTrue, class IfFalse>
  void either(llvm::Value* condition, bool rarely, IfTrue if_true, IfFalse if_false) {
    llvm::BasicBlock* then = new_block("then");
    llvm::BasicBlock* otherwise = new_block("else");
    llvm::BasicBlock* after = new_block("after");
    branch(condition, then, otherwise, rarely);
    code.SetInsertPoint(then);
    if_true();
    code.CreateBr(after);
    code.SetInsertPoint(otherwise);
    if_false();
    fall_into(after);
  }

  void fall_into(llvm::BasicBlock* block);

  /// A loop in the generated code, which gives `emit` each vector's number as an i64.
  void for_each_part(llvm::function_ref<void(llvm::Value*)> emit);
  /// Likewise for each lane of the mask, from the lowest.
  void for_each_lane(const Mask& lanes, llvm::function_ref<void(llvm::Value*)> emit);
  /// The same, but quicker if the mask is full, for an `emit` that makes little code. Only the first few are.
  void for_each_lane_unrolled(const Mask& lanes, llvm::function_ref<void(llvm::Value*)> emit);

  llvm::IRBuilder<>& code;
  const GroupShape shape;

 private:
  void branch(llvm::Value* condition, llvm::BasicBlock* if_true, llvm::BasicBlock* if_false, bool rarely);
  std::optional<Parts> cheaper_opposite(const Parts& condition);

  std::array<llvm::Value*, 3> scratches_{};
  unsigned unrolled_ = 0;
};

/// An op for which `is_computed` holds, or `opaque`.
Parts emit_arithmetic(Group& group, const ir::Instruction& instruction, llvm::SmallVector<Parts, 3> operands);

}  // namespace bridle::cpu
