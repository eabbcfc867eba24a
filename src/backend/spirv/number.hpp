// Lets the unsigned arithmetic that a shader does for itself be written as formulas.
#pragma once

#include "backend/spirv/module.hpp"

#include <cstdint>

namespace bridle::spirv {

/// A u32 or a u64. It emits into a module that must outlive it.
class Number {
 public:
  /// The second operand: a constant, or a number, which is brought to the first one's width.
  class Other {
   public:
    Other(std::uint64_t constant) : constant_(constant) {}
    Other(const Number& number) : number_(&number) {}
    Id like(const Number& first) const {
      return number_ != nullptr ? number_->to(first.type()).id() : first.constant(constant_).id();
    }

   private:
    std::uint64_t constant_ = 0;
    const Number* number_ = nullptr;
  };

  Number(Module& module, ir::Type type, Id id) : module_(&module), type_(ir::unsigned_like(type)), id_(id) {}
  Number(Module& module, Variable variable) : Number(module, variable.type, module.get(variable)) {}
  Number(Module& module, spv::BuiltIn which) : Number(module, ir::Type::u32, module.built_in(which)) {}

  Module& module() const { return *module_; }
  Id id() const { return id_; }
  ir::Type type() const { return type_; }
  Number constant(std::uint64_t value) const { return {*module_, type_, module_->constant(type_, value)}; }

  Number to(ir::Type type) const { return type == type_ ? *this : make(spv::Op::OpUConvert, type, {id_}); }
  Number wide() const { return to(ir::Type::u64); }
  Number sign_extended() const { return make(spv::Op::OpSConvert, ir::Type::u64, {id_}); }
  /// The halves of a u64.
  Number low() const { return to(ir::Type::u32); }
  Number high() const { return (*this >> 32).low(); }

  Number operator+(Other other) const { return apply(spv::Op::OpIAdd, other); }
  Number operator-(Other other) const { return apply(spv::Op::OpISub, other); }
  Number operator*(Other other) const { return apply(spv::Op::OpIMul, other); }
  Number operator/(Other other) const { return apply(spv::Op::OpUDiv, other); }
  Number operator%(Other other) const { return apply(spv::Op::OpUMod, other); }
  Number operator&(Other other) const { return apply(spv::Op::OpBitwiseAnd, other); }
  Number operator|(Other other) const { return apply(spv::Op::OpBitwiseOr, other); }
  Number operator^(Other other) const { return apply(spv::Op::OpBitwiseXor, other); }
  Number operator<<(Other other) const { return apply(spv::Op::OpShiftLeftLogical, other); }
  Number operator>>(Other other) const { return apply(spv::Op::OpShiftRightLogical, other); }
  Number signed_shift(Other other) const { return apply(spv::Op::OpShiftRightArithmetic, other); }

  // These give bools.
  Id operator<(Other other) const { return compare(spv::Op::OpULessThan, other); }
  Id operator>=(Other other) const { return compare(spv::Op::OpUGreaterThanEqual, other); }
  Id equals(Other other) const { return compare(spv::Op::OpIEqual, other); }
  Id differs_from(Other other) const { return compare(spv::Op::OpINotEqual, other); }

  /// This if `condition` holds, else the other.
  Number only_if(Id condition, Other otherwise = 0) const {
    return make(spv::Op::OpSelect, type_, {condition, id_, otherwise.like(*this)});
  }

  /// On the device memory at this address. Gives what was there.
  Number atomic(spv::Op op, Number value) const {
    const Id pointer = module_->pointer(module_->type(value.type_), id_);
    return {*module_, value.type_, module_->atomic(op, value.type_, spv::Scope::Device, pointer, value.id_)};
  }

 private:
  Number make(spv::Op op, ir::Type type, Words operands) const {
    return {*module_, type, module_->emit(op, type, std::move(operands))};
  }
  Number apply(spv::Op op, Other other) const { return make(op, type_, {id_, other.like(*this)}); }
  Id compare(spv::Op op, Other other) const {
    return module_->emit(op, ir::Type::boolean, {id_, other.like(*this)});
  }

  Module* module_;
  ir::Type type_;
  Id id_;
};

inline Id both(Module& module, Id condition, Id other) {
  return module.emit(spv::Op::OpLogicalAnd, ir::Type::boolean, {condition, other});
}

}  // namespace bridle::spirv
