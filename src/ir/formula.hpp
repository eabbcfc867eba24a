// Lets IR be written as a formula. Operands are evaluated before the op that takes them, but in
// an order that the C++ compiler picks, which is harmless since all of these ops are pure.
#pragma once

#include "ir/builder.hpp"

namespace bridle::ir {

class Term {
 public:
  Term(ir::Builder& builder, ir::Value value) : builder_(&builder), value_(value) {}

  ir::Value value() const { return value_; }
  ir::Type type() const { return value_.type; }
  bool is_static() const { return builder_->function().is_static(value_); }
  std::optional<ir::Bits> constant() const { return builder_->function().constant(value_); }

  /// Constants of this term's type.
  Term number(double value) const { return {*builder_, builder_->number(type(), value)}; }
  Term pattern(ir::Bits bits) const { return {*builder_, builder_->constant(type(), bits)}; }

  Term to(ir::Type type) const { return {*builder_, builder_->convert(type, value_)}; }
  Term as(ir::Type type) const { return {*builder_, builder_->bitcast(type, value_)}; }
  Term bits() const { return as(unsigned_like(type())); }

  template <class... Terms>
  Term apply(ir::Op op, Terms... others) const {
    return {*builder_, builder_->emit(op, {value_, others.value()...})};
  }

  /// A `div` or a `sqrt` that need not be rounded correctly.
  template <class... Terms>
  Term estimate(ir::Op op, Terms... others) const {
    return {*builder_, builder_->emit(op, type(), {value_, others.value()...}, ir::estimated)};
  }

  /// For a condition.
  Term pick(Term if_true, Term if_false) const {
    return {*builder_, builder_->select(value_, if_true.value_, if_false.value_)};
  }

  Term abs() const { return apply(ir::Op::abs); }
  Term operator-() const { return apply(ir::Op::neg); }
  Term operator+(Term other) const { return apply(ir::Op::add, other); }
  Term operator-(Term other) const { return apply(ir::Op::sub, other); }
  Term operator*(Term other) const { return apply(ir::Op::mul, other); }
  Term operator/(Term other) const { return apply(ir::Op::div, other); }
  Term operator&(Term other) const { return apply(ir::Op::bit_and, other); }
  Term operator|(Term other) const { return apply(ir::Op::bit_or, other); }
  Term operator^(Term other) const { return apply(ir::Op::bit_xor, other); }
  Term operator<<(Term other) const { return apply(ir::Op::shl, other); }
  Term operator>>(Term other) const { return apply(ir::Op::shr, other); }
  Term operator<(Term other) const { return apply(ir::Op::lt, other); }
  Term operator<=(Term other) const { return apply(ir::Op::le, other); }
  Term equals(Term other) const { return apply(ir::Op::eq, other); }
  Term differs_from(Term other) const { return apply(ir::Op::ne, other); }

  /// For a float: its sign bit alone, as an integer.
  Term sign() const { return bits() & bits().pattern(sign_bit(type())); }

 private:
  ir::Builder* builder_;
  ir::Value value_;
};

}  // namespace bridle::ir
