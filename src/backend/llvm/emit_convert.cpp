// AVX2 has no conversions between floats and 64-bit integers, and LLVM would go lane by lane. Here they go by
// halves of 32 bits, each of which stands in the fraction of a large f64.
#include "backend/llvm/emit_convert.hpp"

namespace bridle::cpu {
namespace {

using ir::Type;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// For Arm, LLVM takes a vector of 64-bit integers to f32 by way of f64, and so rounds twice.
#if defined(__aarch64__)
constexpr bool narrows_by_way_of_f64 = true;
#else
constexpr bool narrows_by_way_of_f64 = false;
#endif

constexpr std::uint64_t low_half = 0xFFFFFFFF;

// An integer that f64 holds, and that rounds to the same f32.
Value* rounded_to_odd(llvm::IRBuilder<>& code, Value* value, bool is_signed) {
  const auto number = [&](std::uint64_t bits) { return llvm::ConstantInt::get(value->getType(), bits); };
  constexpr std::uint64_t lost = 0x7FF;
  constexpr std::uint64_t exact = std::uint64_t{1} << 53;
  Value* const sticky = code.CreateAdd(code.CreateAnd(value, lost), number(lost));
  Value* const size = is_signed ? code.CreateBinaryIntrinsic(intrinsic::abs, value, code.getFalse()) : value;
  return code.CreateSelect(code.CreateICmpULT(size, number(exact)), value,
                           code.CreateAnd(code.CreateOr(value, sticky), ~lost));
}

// Only the last sum rounds. A signed high half is first made positive, by adding 2^31.
Value* f64_by_halves(llvm::IRBuilder<>& code, Value* value, bool is_signed) {
  llvm::Type* reals = value->getType()->getWithNewType(code.getDoubleTy());
  Value* low = code.CreateOr(code.CreateAnd(value, low_half), ir::pack(0x1p52));
  Value* high = code.CreateXor(code.CreateLShr(value, 32), ir::pack(0x1p84) | (is_signed ? 1U << 31 : 0));
  Value* excess = llvm::ConstantFP::get(reals, 0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0));
  return code.CreateFAdd(code.CreateFSub(code.CreateBitCast(high, reals), excess),
                         code.CreateBitCast(low, reals));
}

// Every step is exact. It serves both i64 and u64.
Value* integer_by_halves(llvm::IRBuilder<>& code, Value* value) {
  llvm::Type* integers = value->getType()->getWithNewType(code.getInt64Ty());
  const auto number = [&](double real) { return llvm::ConstantFP::get(value->getType(), real); };
  const auto in_low_bits = [&](Value* half) {
    return code.CreateBitCast(code.CreateFAdd(half, number(0x1.8p52)), integers);
  };
  Value* whole = code.CreateUnaryIntrinsic(intrinsic::trunc, value);
  Value* high = code.CreateUnaryIntrinsic(intrinsic::floor, code.CreateFMul(whole, number(0x1p-32)));
  Value* low = code.CreateFSub(whole, code.CreateFMul(high, number(0x1p32)));
  Value* upper = code.CreateShl(in_low_bits(high), 32);
  return code.CreateOr(upper, code.CreateAnd(in_low_bits(low), low_half));
}

}  // namespace

Value* emit_convert(Group& group, Value* value, Type from, Type to) {
  llvm::IRBuilder<>& code = group.code;
  llvm::Type* type = value->getType()->getWithNewType(group.scalar_type(to));
  if (is_float(from) == is_float(to))
    return is_float(to) ? code.CreateFPCast(value, type) : code.CreateIntCast(value, type, is_signed(from));

  const bool is_wide = width(is_float(from) ? to : from) == 64;
  const bool by_halves = is_wide && type->isVectorTy() && group.shape.extension == Extension::avx2;
  if (is_float(from)) {
    if (by_halves)
      return integer_by_halves(code, code.CreateFPCast(value, type->getWithNewType(code.getDoubleTy())));
    // An idle lane may not fit, and must not poison the others' mask.
    return code.CreateFreeze(is_signed(to) ? code.CreateFPToSI(value, type) : code.CreateFPToUI(value, type));
  }
  if (is_wide && to == Type::f32 && (by_halves || narrows_by_way_of_f64))
    value = rounded_to_odd(code, value, is_signed(from));
  if (by_halves) return code.CreateFPCast(f64_by_halves(code, value, is_signed(from)), type);
  return is_signed(from) ? code.CreateSIToFP(value, type) : code.CreateUIToFP(value, type);
}

}  // namespace bridle::cpu
