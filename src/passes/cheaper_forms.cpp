// An idle lane is outside the bounds. So nothing here may trap or reach memory for other operands.
#include "passes/cheaper_forms.hpp"

#include <cmath>

namespace bridle::passes {
namespace {

using analysis::Bounds;
using analysis::Hull;
using analysis::Whole;
using ir::Op;
using ir::Term;
using ir::Type;

bool fits(const Hull& interval, Type type) { return interval.is_inside(analysis::range_of(type)); }

// Of a float, once its fraction is dropped.
bool truncates_into(const Hull& interval, Type from, Type to) {
  const double end = std::ldexp(1.0, static_cast<int>(width(to)) - 1);
  return interval.is_inside({analysis::rank_of(from, -end), analysis::rank_of(from, end) - 1});
}

// Whether `min` gives `a`.
bool is_least(const Hull& a, const Hull& b) {
  return !a.numbers.is_empty() && b.is_inside({a.numbers.high, b.numbers.high});
}

bool is_greatest(const Hull& a, const Hull& b) {
  return !a.numbers.is_empty() && b.is_inside({b.numbers.low, a.numbers.low});
}

std::optional<Term> extreme(Op op, Term a, Term b, const Bounds& bounds) {
  const auto wins = op == Op::min ? is_least : is_greatest;
  if (wins(bounds.operands[0], bounds.operands[1])) return a;
  if (wins(bounds.operands[1], bounds.operands[0])) return b;
  return std::nullopt;
}

// Below AVX-512, vectors convert only between floats and i32.
std::optional<Term> convert(Term value, Type to, const Bounds& bounds) {
  const Type from = value.type();
  const Hull& given = bounds.operands[0];
  if (is_integer(from) && is_float(to) && fits(given, Type::i32)) return value.to(Type::i32).to(to);
  if (!is_float(from) || !is_integer(to) || (!is_signed(to) && given.numbers.low < analysis::minus_zero))
    return std::nullopt;
  for (const Type way : {Type::i32, Type::i64}) {
    if (width(way) <= width(to) && truncates_into(given, from, way)) return value.to(way).to(to);
  }
  return std::nullopt;
}

// A small dividend leaves room for a multiplier in the low half of the product.
std::optional<Term> small_quotient(Term n, Term d, const Bounds& bounds) {
  const std::optional<Whole> divisor = bounds.operands[1].only_number();
  if (width(n.type()) != 32 || divisor.value_or(0) < 1 || !bounds.operands[0].is_never_negative())
    return std::nullopt;
  const Whole most = bounds.operands[0].numbers.high;
  for (unsigned shift = 0; shift < 32; ++shift) {
    const Whole scale = Whole{1} << shift;
    const Whole multiplier = (scale + *divisor - 1) / *divisor;
    if (most * multiplier > all_ones(Type::u32)) break;
    if (most * (multiplier * *divisor - scale) >= scale) continue;
    const Term wide = n.to(Type::u32);
    return ((wide * wide.pattern(static_cast<ir::Bits>(multiplier))) >> wide.number(shift)).to(d.type());
  }
  return std::nullopt;
}

// Below AVX-512, vectors compare only signed integers.
std::optional<Term> signed_comparison(Op op, Term a, Term b, const Bounds& bounds) {
  if (!is_integer(a.type()) || is_signed(a.type())) return std::nullopt;
  const Type type = width(a.type()) == 32 ? Type::i32 : Type::i64;
  if (!fits(bounds.operands[0], type) || !fits(bounds.operands[1], type)) return std::nullopt;
  return a.to(type).apply(op, b.to(type));
}

}  // namespace

std::optional<Term> cheaper_form(ir::Builder& builder, const ir::Instruction& instruction, Term a, Term b,
                                 const Bounds& bounds) {
  const Op op = instruction.op;
  const Type type = instruction.result().type;
  if (const std::optional<Whole> number = bounds.result.only_number())
    return Term(builder, builder.constant(type, analysis::bits_of(type, *number)));
  if (op == Op::min || op == Op::max) return extreme(op, a, b, bounds);
  if (op == Op::abs && bounds.operands[0].is_never_negative()) return a;
  if (op == Op::convert) return convert(a, type, bounds);
  if (op == Op::to_bits && !bounds.operands[0].may_be_nan) return a.bits();
  if (op == Op::lt || op == Op::le) return signed_comparison(op, a, b, bounds);
  if ((op == Op::div || op == Op::rem) && is_integer(type)) {
    if (const std::optional<Term> quotient = small_quotient(a, b, bounds))
      return op == Op::div ? *quotient : a - *quotient * b;
  }
  return std::nullopt;
}

}  // namespace bridle::passes
