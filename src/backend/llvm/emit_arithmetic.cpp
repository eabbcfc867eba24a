// Each op of native IR as LLVM's, for a scalar and a vector alike. No fast-math flag is ever set.
#include "backend/llvm/emit_convert.hpp"
#include "backend/llvm/group.hpp"
#include "base/failure.hpp"

#include <algorithm>
#include <bit>

namespace bridle::cpu {
namespace {

using ir::Op;
using ir::Type;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// Processors have no vector division of integers, but f64's is exact enough for 32 bits.
Value* divide_unsigned(llvm::IRBuilder<>& code, Value* a, Value* b) {
  if (!a->getType()->isVectorTy() || a->getType()->getScalarSizeInBits() != 32) return code.CreateUDiv(a, b);
  llvm::Type* wide = a->getType()->getWithNewType(code.getDoubleTy());
  return code.CreateFPToUI(code.CreateFDiv(code.CreateUIToFP(a, wide), code.CreateUIToFP(b, wide)),
                           a->getType());
}

// From four products of 32-bit halves, which vectors do have.
Value* multiply_high_by_halves(llvm::IRBuilder<>& code, Value* a, Value* b, bool is_signed) {
  const auto low = [&](Value* value) { return code.CreateAnd(value, 0xFFFFFFFF); };
  const auto high = [&](Value* value) { return code.CreateLShr(value, 32); };
  Value* lowest = code.CreateMul(low(a), low(b));
  Value* middle = code.CreateAdd(code.CreateMul(high(a), low(b)), high(lowest));
  Value* other_middle = code.CreateAdd(code.CreateMul(low(a), high(b)), low(middle));
  Value* top =
      code.CreateAdd(code.CreateMul(high(a), high(b)), code.CreateAdd(high(middle), high(other_middle)));
  if (!is_signed) return top;
  return code.CreateSub(top, code.CreateAdd(code.CreateAnd(code.CreateAShr(a, 63), b),
                                            code.CreateAnd(code.CreateAShr(b, 63), a)));
}

// The even lanes and the odd ones are multiplied where they stand, as the low halves of 64-bit lanes.
Value* multiply_high_in_pairs(llvm::IRBuilder<>& code, Value* a, Value* b) {
  const auto lanes = static_cast<int>(llvm::cast<llvm::FixedVectorType>(a->getType())->getNumElements());
  llvm::Type* pairs = llvm::FixedVectorType::get(code.getInt64Ty(), lanes / 2);
  const auto even = [&](Value* value) {
    return code.CreateAnd(code.CreateBitCast(value, pairs), 0xFFFFFFFF);
  };
  const auto odd = [&](Value* value) { return code.CreateLShr(code.CreateBitCast(value, pairs), 32); };
  llvm::SmallVector<int, 16> tops;
  for (int lane = 0; lane < lanes; ++lane) tops.push_back(lane % 2 == 0 ? lane + 1 : lanes + lane);
  Value* evens = code.CreateBitCast(code.CreateMul(even(a), even(b)), a->getType());
  return code.CreateShuffleVector(evens, code.CreateBitCast(code.CreateMul(odd(a), odd(b)), a->getType()),
                                  tops);
}

Value* multiply_high(llvm::IRBuilder<>& code, Value* a, Value* b, Type type) {
  if (type == Type::u32 && a->getType()->isVectorTy() && std::endian::native == std::endian::little)
    return multiply_high_in_pairs(code, a, b);
  if (width(type) == 64 && a->getType()->isVectorTy())
    return multiply_high_by_halves(code, a, b, is_signed(type));
  llvm::Type* wide = a->getType()->getWithNewBitWidth(2 * width(type));
  Value* product = code.CreateMul(code.CreateIntCast(a, wide, is_signed(type)),
                                  code.CreateIntCast(b, wide, is_signed(type)));
  return code.CreateTrunc(code.CreateLShr(product, width(type)), a->getType());
}

Value* one_part(Group& group, const ir::Instruction& instruction, Value* a, Value* b, Value* c) {
  llvm::IRBuilder<>& code = group.code;
  const Type type = instruction.operands[0].type;
  const bool real = is_float(type);
  const bool sign = is_signed(type);
  switch (instruction.op) {
    case Op::add: return real ? code.CreateFAdd(a, b) : code.CreateAdd(a, b);
    case Op::sub: return real ? code.CreateFSub(a, b) : code.CreateSub(a, b);
    case Op::mul: return real ? code.CreateFMul(a, b) : code.CreateMul(a, b);
    case Op::div: return real ? code.CreateFDiv(a, b) : divide_unsigned(code, a, b);
    case Op::neg: return real ? code.CreateFNeg(a) : code.CreateNeg(a);
    case Op::abs:
      return real ? code.CreateUnaryIntrinsic(intrinsic::fabs, a)
                  : code.CreateBinaryIntrinsic(intrinsic::abs, a, code.getFalse());
    case Op::min: return code.CreateBinaryIntrinsic(sign ? intrinsic::smin : intrinsic::umin, a, b);
    case Op::max: return code.CreateBinaryIntrinsic(sign ? intrinsic::smax : intrinsic::umax, a, b);
    case Op::bit_and: return code.CreateAnd(a, b);
    case Op::bit_or: return code.CreateOr(a, b);
    case Op::bit_xor: return code.CreateXor(a, b);
    case Op::bit_not: return code.CreateNot(a);
    case Op::shl: return code.CreateShl(a, b);
    case Op::shr: return sign ? code.CreateAShr(a, b) : code.CreateLShr(a, b);
    case Op::mul_hi: return multiply_high(code, a, b, type);
    case Op::popcount: return code.CreateUnaryIntrinsic(intrinsic::ctpop, a);
    case Op::leading_zeros: return code.CreateBinaryIntrinsic(intrinsic::ctlz, a, code.getFalse());
    case Op::trailing_zeros: return code.CreateBinaryIntrinsic(intrinsic::cttz, a, code.getFalse());
    case Op::sqrt: return code.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case Op::fma: return code.CreateIntrinsic(intrinsic::fma, {a->getType()}, {a, b, c});
    case Op::floor: return code.CreateUnaryIntrinsic(intrinsic::floor, a);
    case Op::ceil: return code.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case Op::trunc: return code.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case Op::round: return code.CreateUnaryIntrinsic(intrinsic::roundeven, a);
    case Op::eq: return group.held(real ? code.CreateFCmpOEQ(a, b) : code.CreateICmpEQ(a, b));
    case Op::ne: return group.held(real ? code.CreateFCmpUNE(a, b) : code.CreateICmpNE(a, b));
    case Op::lt:
      return group.held(real   ? code.CreateFCmpOLT(a, b)
                        : sign ? code.CreateICmpSLT(a, b)
                               : code.CreateICmpULT(a, b));
    case Op::le:
      return group.held(real   ? code.CreateFCmpOLE(a, b)
                        : sign ? code.CreateICmpSLE(a, b)
                               : code.CreateICmpULE(a, b));
    case Op::select: return code.CreateSelect(group.truth(a), b, c);
    case Op::convert: return emit_convert(group, a, type, instruction.result().type);
    case Op::bitcast:
      return code.CreateBitCast(a,
                                a->getType()->getWithNewType(group.scalar_type(instruction.result().type)));
    case Op::opaque: return code.CreateArithmeticFence(a, a->getType());
    case Op::rem:
    case Op::to_bits:
    case Op::from_bits:
    case Op::to_half:
    case Op::from_half:
    case Op::constant:
    case Op::argument:
    case Op::element:
    case Op::call:
    case Op::load_own:
    case Op::load:
    case Op::locate:
    case Op::store:
    case Op::fetch:
    case Op::put:
    case Op::get_local:
    case Op::set_local:
    case Op::reduce:
    case Op::scatter:
    case Op::emit:
    case Op::host:
    case Op::count:
    case Op::fault:
    case Op::turn:
    case Op::branch:
    case Op::loop:
    case Op::exit_if: break;
  }
  broken("the cpu backend met an op that is not native arithmetic");
}

}  // namespace

Parts emit_arithmetic(Group& group, const ir::Instruction& instruction,
                      llvm::SmallVector<Parts, 3> operands) {
  const auto emit = [&](unsigned part) {
    return one_part(group, instruction, operands.front()[part], operands[operands.size() / 2][part],
                    operands.back()[part]);
  };
  if (std::ranges::all_of(operands, is_uniform)) return {emit(0)};
  for (Parts& operand : operands) operand = group.spread(operand);
  return group.each(emit);
}

}  // namespace bridle::cpu
