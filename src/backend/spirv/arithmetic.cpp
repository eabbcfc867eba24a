#include "backend/spirv/arithmetic.hpp"

#include "base/failure.hpp"

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Op;
using ir::Type;

class Arithmetic {
 public:
  Arithmetic(Module& module, const ir::Instruction& instruction, const Words& operands)
      : module_(module),
        operands_(operands),
        type_(instruction.operands[0].type),
        result_(instruction.result().type) {}

  Id emit(Op op) {
    switch (op) {
      case Op::add: return plain(OpFAdd, OpIAdd, OpIAdd);
      case Op::sub: return plain(OpFSub, OpISub, OpISub);
      case Op::mul: return plain(OpFMul, OpIMul, OpIMul);
      case Op::div:
        ensure(!ir::is_signed(type_), "native IR has a signed division");
        return plain(ir::is_float(type_) ? OpFDiv : OpUDiv);
      case Op::neg: return plain(OpFNegate, OpSNegate, OpSNegate);
      case Op::abs: return extended(ir::is_float(type_) ? GLSLstd450FAbs : GLSLstd450SAbs);
      case Op::min: return extended(ir::is_signed(type_) ? GLSLstd450SMin : GLSLstd450UMin);
      case Op::max: return extended(ir::is_signed(type_) ? GLSLstd450SMax : GLSLstd450UMax);
      case Op::bit_and: return plain(is_bool() ? OpLogicalAnd : OpBitwiseAnd);
      case Op::bit_or: return plain(is_bool() ? OpLogicalOr : OpBitwiseOr);
      case Op::bit_xor: return plain(is_bool() ? OpLogicalNotEqual : OpBitwiseXor);
      case Op::bit_not: return plain(is_bool() ? OpLogicalNot : OpNot);
      case Op::shl: return plain(OpShiftLeftLogical);
      case Op::shr: return plain(ir::is_signed(type_) ? OpShiftRightArithmetic : OpShiftRightLogical);
      case Op::mul_hi: return ir::width(type_) == 32 ? high_product_32() : high_product_64();
      case Op::popcount:
      case Op::leading_zeros:
      case Op::trailing_zeros:
        return ir::width(type_) == 32 ? count_bits_32(op, operands_[0]) : count_bits_64(op);
      case Op::sqrt: return extended(GLSLstd450Sqrt);
      case Op::fma: return extended(GLSLstd450Fma);
      case Op::floor: return extended(GLSLstd450Floor);
      case Op::ceil: return extended(GLSLstd450Ceil);
      case Op::trunc: return extended(GLSLstd450Trunc);
      case Op::round: return extended(GLSLstd450RoundEven);
      case Op::eq: return is_bool() ? plain(OpLogicalEqual) : plain(OpFOrdEqual, OpIEqual, OpIEqual);
      case Op::ne:
        return is_bool() ? plain(OpLogicalNotEqual) : plain(OpFUnordNotEqual, OpINotEqual, OpINotEqual);
      case Op::lt: return plain(OpFOrdLessThan, OpSLessThan, OpULessThan);
      case Op::le: return plain(OpFOrdLessThanEqual, OpSLessThanEqual, OpULessThanEqual);
      case Op::select: return plain(OpSelect);
      case Op::convert: return convert();
      case Op::bitcast: return module_.type(type_) == module_.type(result_) ? operands_[0] : plain(OpBitcast);
      case Op::rem:
      case Op::to_bits:
      case Op::from_bits:
      case Op::to_half:
      case Op::from_half:
      case Op::constant:
      case Op::argument:
      case Op::element:
      case Op::call:
      case Op::opaque:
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
    broken(fmt::format("`{}` is not native arithmetic", ir::info(op).name));
  }

 private:
  bool is_bool() const { return type_ == Type::boolean; }

  // Keeps the driver from fusing or reordering a float operation.
  Id exact(Id result) {
    if (ir::is_float(type_) && ir::is_float(result_))
      module_.decorate(result, spv::Decoration::NoContraction);
    return result;
  }

  Id plain(spv::Op op) { return exact(module_.emit(op, result_, operands_)); }
  Id extended(GLSLstd450 op) { return exact(module_.extended(op, result_, operands_)); }

  Id plain(spv::Op for_floats, spv::Op for_signed, spv::Op for_unsigned) {
    return plain(ir::is_float(type_) ? for_floats : ir::is_signed(type_) ? for_signed : for_unsigned);
  }

  Id convert() {
    if (module_.type(type_) == module_.type(result_)) return operands_[0];
    if (type_ == Type::f32 && result_ == Type::u64) return f32_to_u64();
    if (ir::is_float(result_)) return plain(OpFConvert, OpConvertSToF, OpConvertUToF);
    return plain(ir::is_signed(result_) ? OpConvertFToS : OpConvertFToU, OpSConvert, OpUConvert);
  }

  Id narrow(spv::Op op, Words operands) { return module_.emit(op, Type::u32, std::move(operands)); }
  Id wide(spv::Op op, Words operands) { return module_.emit(op, Type::u64, std::move(operands)); }
  Id low_half(Id value) { return wide(OpBitwiseAnd, {value, module_.u64(0xFFFFFFFF)}); }
  Id high_half(Id value) { return wide(OpShiftRightLogical, {value, module_.u32(32)}); }

  // NVIDIA's driver 580 gets the low half wrong. Each step here is exact, since neither half has more
  // significant bits than the whole.
  Id f32_to_u64() {
    const auto real = [&](spv::Op op, Id a, Id b) {
      const Id result = module_.emit(op, Type::f32, {a, b});
      module_.decorate(result, spv::Decoration::NoContraction);
      return result;
    };
    const auto scaled = [&](Id value, float factor) {
      return real(OpFMul, value, module_.constant(Type::f32, ir::pack(factor)));
    };
    const Id high = narrow(OpConvertFToU, {scaled(operands_[0], 0x1p-32F)});
    const Id rest =
        real(OpFSub, operands_[0], scaled(module_.emit(OpConvertUToF, Type::f32, {high}), 0x1p32F));
    return join_halves(module_, narrow(OpConvertFToU, {rest}), high);
  }

  Id high_product_32() {
    const spv::Op extend = ir::is_signed(type_) ? OpSConvert : OpUConvert;
    const Id a = wide(extend, {operands_[0]});
    const Id b = wide(extend, {operands_[1]});
    return narrow(OpUConvert, {high_half(wide(OpIMul, {a, b}))});
  }

  // Long multiplication, since not every driver takes the extended multiply in 64 bits.
  Id high_product_64() {
    const Id a = operands_[0];
    const Id b = operands_[1];
    const auto multiply_add = [&](Id x, Id y, Id z) { return wide(OpIAdd, {wide(OpIMul, {x, y}), z}); };
    const Id a_low = low_half(a);
    const Id a_high = high_half(a);
    const Id b_low = low_half(b);
    const Id b_high = high_half(b);
    const Id first = multiply_add(a_high, b_low, high_half(wide(OpIMul, {a_low, b_low})));
    const Id second = multiply_add(a_low, b_high, low_half(first));
    const Id product = multiply_add(a_high, b_high, wide(OpIAdd, {high_half(first), high_half(second)}));
    if (!ir::is_signed(type_)) return product;

    // Read as unsigned, a negative factor is 2^64 too large.
    const auto excess = [&](Id factor, Id other) {
      return wide(OpBitwiseAnd, {wide(OpShiftRightArithmetic, {factor, module_.u32(63)}), other});
    };
    return wide(OpISub, {product, wide(OpIAdd, {excess(a, b), excess(b, a)})});
  }

  // Both searches give -1 for 0.
  Id count_bits_32(Op op, Id value) {
    if (op == Op::popcount) return narrow(OpBitCount, {value});
    if (op == Op::leading_zeros) {
      return narrow(OpISub, {module_.u32(31), module_.extended(GLSLstd450FindUMsb, Type::u32, {value})});
    }
    return module_.extended(GLSLstd450UMin, Type::u32,
                            {module_.extended(GLSLstd450FindILsb, Type::u32, {value}), module_.u32(32)});
  }

  // Vulkan counts bits in 32-bit values only.
  Id count_bits_64(Op op) {
    const Id low = count_bits_32(op, narrow(OpUConvert, {operands_[0]}));
    const Id high = count_bits_32(op, narrow(OpUConvert, {high_half(operands_[0])}));
    const Id both = narrow(OpIAdd, {low, high});
    if (op == Op::popcount) return wide(OpUConvert, {both});
    const Id nearer = op == Op::leading_zeros ? high : low;
    const Id all_zero = module_.emit(OpIEqual, Type::boolean, {nearer, module_.u32(32)});
    return wide(OpUConvert, {narrow(OpSelect, {all_zero, both, nearer})});
  }

  Module& module_;
  const Words& operands_;
  Type type_;  ///< Of the first operand.
  Type result_;
};

}  // namespace

Id compute(Module& module, const ir::Instruction& instruction, const Words& operands) {
  return Arithmetic(module, instruction, operands).emit(instruction.op);
}

Id join_halves(Module& module, Id low, Id high) {
  return module.emit(OpBitcast, Type::u64,
                     {module.emit(OpCompositeConstruct, module.vector_type(2), {low, high})});
}

}  // namespace bridle::spirv
