#include "backend/llvm/group.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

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
    return code.CreateAdd(
        base, code.CreateZExt(llvm::ConstantDataVector::get(code.getContext(), lanes), base->getType()));
  });
}

Parts Group::resize(const Parts& value, llvm::Type* scalar) {
  Parts resized;
  for (llvm::Value* part : value)
    resized.push_back(code.CreateZExtOrTrunc(part, part->getType()->getWithNewType(scalar)));
  return resized;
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

Mask Group::mask_of_bits(llvm::Value* bits) {
  const Parts vectors = each([&](unsigned part) {
    llvm::Value* lanes = code.CreateLShr(bits, std::uint64_t{part} * shape.vector_lanes);
    return held(code.CreateBitCast(code.CreateTrunc(lanes, code.getIntNTy(shape.vector_lanes)),
                                   vector_type(code.getInt1Ty())));
  });
  return {vectors, bits};
}

// Without mask registers, some comparisons of integers are another one and a negation.
std::optional<Parts> Group::cheaper_opposite(const Parts& condition) {
  using Test = llvm::ICmpInst;
  Parts opposite;
  for (llvm::Value* part : condition) {
    const auto* widened = llvm::dyn_cast<llvm::SExtInst>(part);
    const auto* test = widened != nullptr ? llvm::dyn_cast<Test>(widened->getOperand(0)) : nullptr;
    if (test == nullptr ||
        !llvm::is_contained({Test::ICMP_NE, Test::ICMP_SLE, Test::ICMP_ULT}, test->getPredicate()))
      return std::nullopt;
    opposite.push_back(
        held(code.CreateICmp(test->getInversePredicate(), test->getOperand(0), test->getOperand(1))));
  }
  return opposite;
}

Mask Group::where(const Mask& within, const Parts& condition, bool holds) {
  const std::optional<Parts> opposite = cheaper_opposite(condition);
  if (opposite) holds = !holds;
  const Mask lanes = mask(opposite.value_or(condition));
  const auto narrow = [&](llvm::Value* outer, llvm::Value* inner) {
    return code.CreateAnd(outer, holds ? inner : code.CreateNot(inner));
  };
  return {each([&](unsigned part) { return narrow(within.vectors[part], lanes.vectors[part]); }),
          narrow(within.bits, lanes.bits)};
}

llvm::AllocaInst* Group::allocate(llvm::Type* type) {
  llvm::BasicBlock& entry = code.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

llvm::Value* Group::scratch(Scratch which) {
  llvm::Value*& place = scratches_[static_cast<std::size_t>(which)];
  if (place == nullptr) {
    llvm::AllocaInst* made = allocate(llvm::ArrayType::get(code.getInt64Ty(), shape.lanes()));
    made->setAlignment(llvm::Align(cache_line));
    place = made;
  }
  return place;
}

std::function<llvm::Value*(llvm::Value*)> Group::by_lane(const Parts& value, Scratch which) {
  if (is_uniform(value)) return [scalar = value[0]](llvm::Value*) { return scalar; };
  llvm::Type* type = value[0]->getType()->getScalarType();
  for (unsigned part = 0; part < shape.vectors; ++part)
    code.CreateAlignedStore(value[part], at(type, scratch(which), std::uint64_t{part} * shape.vector_lanes),
                            llvm::Align(1));
  return [this, type, which](llvm::Value* lane) {
    return code.CreateLoad(type, at(type, scratch(which), lane));
  };
}

llvm::Value* Group::constant_bytes(const char* name, std::size_t count,
                                   llvm::function_ref<void(std::span<std::uint8_t>)> fill) {
  llvm::Module& module = *code.GetInsertBlock()->getModule();
  llvm::Type* type = llvm::ArrayType::get(code.getInt8Ty(), count);
  return module.getOrInsertGlobal(name, type, [&] {
    std::vector<std::uint8_t> bytes(count);
    if (fill) fill(bytes);
    auto* table = new llvm::GlobalVariable(module, type, true, llvm::GlobalValue::PrivateLinkage,
                                           llvm::ConstantDataArray::get(code.getContext(), bytes), name);
    table->setAlignment(llvm::Align(8));
    return table;
  });
}

llvm::Value* Group::at(llvm::Type* item, llvm::Value* start, llvm::Value* index) {
  return code.CreateGEP(item, start, code.CreateZExt(index, code.getInt64Ty()));
}

llvm::Value* Group::bits_of_part(const Mask& mask, llvm::Value* part) {
  return code.CreateAnd(code.CreateLShr(mask.bits, code.CreateMul(part, code.getInt64(shape.vector_lanes))),
                        llvm::maskTrailingOnes<std::uint64_t>(shape.vector_lanes));
}

Parts Group::variable(const Parts& like) {
  Parts slots;
  for (llvm::Value* part : like) slots.push_back(allocate(part->getType()));
  write(slots, like);
  return slots;
}

Parts Group::variable_of_call(llvm::Type* type) {
  llvm::AllocaInst* slot = allocate(type);
  llvm::IRBuilder<>(slot->getParent(), slot->getParent()->getFirstNonPHIOrDbgOrAlloca())
      .CreateStore(llvm::Constant::getNullValue(type), slot);
  return {slot};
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

void Group::for_each_part(llvm::function_ref<void(llvm::Value*)> emit) {
  if (shape.vectors == 1) return emit(code.getInt64(0));
  const Parts next = variable({code.getInt64(0)});
  llvm::BasicBlock* header = new_block("part");
  fall_into(header);
  llvm::Value* part = read(next)[0];
  emit(part);
  part = code.CreateAdd(part, code.getInt64(1));
  write(next, {part});
  leave_if(code.CreateICmpNE(part, code.getInt64(shape.vectors)), header);
}

void Group::for_each_lane(const Mask& lanes, llvm::function_ref<void(llvm::Value*)> emit) {
  only_if(any(lanes), false, [&] {
    const Parts left = variable({lanes.bits});
    llvm::BasicBlock* header = new_block("lane");
    fall_into(header);
    llvm::Value* bits = read(left)[0];
    emit(code.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, code.getTrue()));
    bits = code.CreateAnd(bits, code.CreateSub(bits, code.getInt64(1)));
    write(left, {bits});
    leave_if(code.CreateIsNotNull(bits), header);
  });
}

void Group::for_each_lane_unrolled(const Mask& lanes, llvm::function_ref<void(llvm::Value*)> emit) {
  // Each is some eighty instructions, and one write of an array may be dozens of them.
  constexpr unsigned most_unrolled = 64;
  if (++unrolled_ > most_unrolled) return for_each_lane(lanes, emit);
  const auto whole_vector = [&](llvm::Value* part) {
    llvm::Value* first = code.CreateMul(part, code.getInt64(shape.vector_lanes));
    for (unsigned lane = 0; lane < shape.vector_lanes; ++lane)
      emit(code.CreateAdd(first, code.getInt64(lane)));
  };
  either(
      code.CreateICmpEQ(lanes.bits, code.getInt64(llvm::maskTrailingOnes<std::uint64_t>(shape.lanes()))),
      false, [&] { for_each_part(whole_vector); }, [&] { for_each_lane(lanes, emit); });
}

}  // namespace bridle::cpu
