#include "backend/llvm/group.hpp"

#include <llvm/IR/MDBuilder.h>

#include <numeric>
#include <vector>

namespace bridle::cpu {

llvm::Type* Group::scalar_type(ir::Type type) const {
  if (!is_float(type)) return code.getIntNTy(width(type));
  return type == ir::Type::f32 ? code.getFloatTy() : code.getDoubleTy();
}

llvm::Value* Group::constant(ir::Type type, ir::Bits bits) const {
  return llvm::ConstantExpr::getBitCast(code.getIntN(width(type), bits), scalar_type(type));
}

llvm::Value* Group::unpack(ir::Type type, llvm::Value* bits) {
  return code.CreateBitCast(code.CreateTrunc(bits, code.getIntNTy(width(type))), scalar_type(type));
}

llvm::Value* Group::held(llvm::Value* truth) {
  if (shape.mask_registers || !truth->getType()->isVectorTy()) return truth;
  return code.CreateSExt(truth, vector_type(code.getInt32Ty()));
}

llvm::Value* Group::truth(llvm::Value* held) {
  return held->getType()->isIntOrIntVectorTy(1) ? held : code.CreateIsNeg(held);
}

Parts Group::spread(const Parts& value) {
  if (!is_uniform(value)) return value;
  llvm::Value* scalar = value[0];
  if (scalar->getType()->isIntegerTy(1) && !shape.mask_registers)
    scalar = code.CreateSExt(scalar, code.getInt32Ty());
  return Parts(shape.vectors, code.CreateVectorSplat(shape.vector_lanes, scalar));
}

Parts Group::rising(llvm::Value* first) {
  llvm::Value* base = code.CreateVectorSplat(shape.vector_lanes, first);
  return each([&](unsigned part) {
    std::vector<std::uint32_t> lanes(shape.vector_lanes);
    std::iota(lanes.begin(), lanes.end(), part * shape.vector_lanes);
    return code.CreateAdd(base, llvm::ConstantDataVector::get(code.getContext(), lanes));
  });
}

Parts Group::blend(const Parts& condition, const Parts& if_true, const Parts& if_false) {
  const Parts choice = spread(condition);
  const Parts a = spread(if_true);
  const Parts b = spread(if_false);
  return each([&](unsigned part) { return code.CreateSelect(truth(choice[part]), a[part], b[part]); });
}

Parts Group::increment(const Parts& value, const Mask& lanes) {
  return each([&](unsigned part) {
    return code.CreateSub(value[part], code.CreateSExt(lanes.vectors[part], value[part]->getType()));
  });
}

Mask Group::mask(const Parts& condition) {
  if (is_uniform(condition)) return {spread(condition), code.CreateSExt(condition[0], code.getInt64Ty())};
  const Parts vectors = each([&](unsigned part) {
    if (shape.mask_registers) return condition[part];
    // Unfenced, LLVM repeats the comparison, inverted, in each block that uses the mask.
    llvm::Type* floats = vector_type(code.getFloatTy());
    return code.CreateBitCast(code.CreateArithmeticFence(code.CreateBitCast(condition[part], floats), floats),
                              condition[part]->getType());
  });
  llvm::Value* bits = nullptr;
  for (unsigned part = 0; part < shape.vectors; ++part) {
    llvm::Value* lanes = code.CreateBitCast(truth(condition[part]), code.getIntNTy(shape.vector_lanes));
    lanes = code.CreateZExt(lanes, code.getInt64Ty());
    bits = part == 0 ? lanes
                     : code.CreateOr(bits, code.CreateShl(lanes, std::uint64_t{part} * shape.vector_lanes));
  }
  return {vectors, bits};
}

Mask Group::where(const Mask& within, const Parts& condition, bool holds) {
  const Mask lanes = mask(condition);
  const auto narrow = [&](llvm::Value* outer, llvm::Value* inner) {
    return code.CreateAnd(outer, holds ? inner : code.CreateNot(inner));
  };
  return {each([&](unsigned part) { return narrow(within.vectors[part], lanes.vectors[part]); }),
          narrow(within.bits, lanes.bits)};
}

llvm::Value* Group::stack_array(llvm::Type* type, unsigned count) {
  llvm::BasicBlock& entry = code.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type, code.getInt32(count));
}

Parts Group::variable(const Parts& like) {
  Parts slots;
  for (llvm::Value* part : like) slots.push_back(stack_array(part->getType(), 1));
  write(slots, like);
  return slots;
}

Parts Group::read(const Parts& variable) {
  Parts value;
  for (llvm::Value* slot : variable)
    value.push_back(code.CreateLoad(llvm::cast<llvm::AllocaInst>(slot)->getAllocatedType(), slot));
  return value;
}

void Group::write(const Parts& variable, const Parts& value) {
  const bool holds_vectors = llvm::cast<llvm::AllocaInst>(variable[0])->getAllocatedType()->isVectorTy();
  const Parts parts = holds_vectors ? spread(value) : value;
  for (std::size_t part = 0; part < parts.size(); ++part) code.CreateStore(parts[part], variable[part]);
}

llvm::BasicBlock* Group::new_block(const char* name) {
  return llvm::BasicBlock::Create(code.getContext(), name, code.GetInsertBlock()->getParent());
}

void Group::branch(llvm::Value* condition, llvm::BasicBlock* if_true, llvm::BasicBlock* if_false,
                   bool rarely) {
  code.CreateCondBr(condition, if_true, if_false,
                    rarely ? llvm::MDBuilder(code.getContext()).createUnlikelyBranchWeights() : nullptr);
}

void Group::leave_if(llvm::Value* condition, llvm::BasicBlock* target, bool rarely) {
  llvm::BasicBlock* on = new_block("on");
  branch(condition, target, on, rarely);
  code.SetInsertPoint(on);
}

void Group::fall_into(llvm::BasicBlock* block) {
  code.CreateBr(block);
  block->moveAfter(code.GetInsertBlock());
  code.SetInsertPoint(block);
}

}  // namespace bridle::cpu
