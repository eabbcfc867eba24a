#include "ir/formula.hpp"
#include "passes/cheaper_forms.hpp"
#include "passes/passes.hpp"
#include "passes/rewrite.hpp"

#include <bit>
#include <cmath>

namespace bridle::passes {
namespace {

using analysis::Bounds;
using analysis::Hull;
using ir::Op;
using ir::Term;
using ir::Type;

// The quotient of `high` * 2^64 by a larger u64, by long division with two digits of 32 bits.
Term divide_shifted(Term high, Term d) {
  const Term digit = d.number(32);
  const Term base = d.number(0x1p32);
  const Term scale = d.apply(Op::leading_zeros);
  const Term divisor = d << scale;
  const Term top = divisor >> digit;
  const Term bottom = divisor - (top << digit);
  Term rest = high << scale;
  Term quotient = d.number(0);
  for (int step = 0; step < 2; ++step) {
    // Dividing by the top digit alone gives at most 2 too many.
    Term guess = rest / top;
    for (int correction = 0; correction < 2; ++correction) {
      const Term left = rest - guess * top;
      guess = ((left < base) & ((left << digit) < guess * bottom)).pick(guess - d.number(1), guess);
    }
    rest = (rest << digit) - guess * divisor;
    quotient = (quotient << digit) + guess;
  }
  return quotient;
}

// Granlund and Montgomery's division by an invariant integer. The host works out the multiplier and the
// shifts.
Term divide_by_static(Term n, Term d, bool may_be_zero) {
  const Term zero = d.number(0);
  const Term one = d.number(1);
  const Term bits = d.number(width(d.type()));
  const Term log = bits - (d - one).apply(Op::leading_zeros);
  const Term excess = log.equals(bits).pick(zero, one << log) - d;
  const Term multiplier =
      one + (d.type() == Type::u64
                 ? divide_shifted(excess, d)
                 : ((excess.to(Type::u64) << bits.to(Type::u64)) / d.to(Type::u64)).to(Type::u32));
  const Term high = n.apply(Op::mul_hi, multiplier);
  const Term first_shift = log.apply(Op::min, one);
  const Term quotient = (high + ((n - high) >> first_shift)) >> (log - first_shift);
  return may_be_zero ? quotient & d.equals(zero).pick(zero, d.pattern(all_ones(d.type()))) : quotient;
}

class Divider {
 public:
  Term divide(Term a, Term b, const Bounds& bounds) {
    const Type magnitude = unsigned_like(a.type());
    Term signs = a.number(0);
    const auto size_of = [&](Term operand, const Hull& interval) {
      if (!is_signed(a.type()) || interval.is_never_negative()) return operand.to(magnitude);
      signs = signs.constant() == ir::Bits{0} ? operand : signs ^ operand;
      return operand.abs().to(magnitude);
    };
    const Term n = size_of(a, bounds.operands[0]);
    const Term d = size_of(b, bounds.operands[1]);
    const Term negative = signs >> a.number(width(a.type()) - 1);
    return (divide_unsigned(n, d, bounds.operands[1].holds(0)).to(a.type()) ^ negative) - negative;
  }

 private:
  // Each multiplier takes dozens of instructions, which the limit on a kernel's size does not count.
  static constexpr unsigned most_multipliers = 2048;

  // A real division keeps its guard whatever the bounds are, since an idle lane would trap too.
  Term divide_unsigned(Term n, Term d, bool may_be_zero) {
    if (d.constant() && std::has_single_bit(*d.constant()))
      return n >> d.pattern(std::countr_zero(*d.constant()));
    if (d.is_static() && ++multipliers_ <= most_multipliers) return divide_by_static(n, d, may_be_zero);
    return d.equals(d.number(0)).pick(d.number(0), n / d.apply(Op::max, d.number(1)));
  }

  unsigned multipliers_ = 0;
};

// Where the operands are equal or unordered the two picks differ, and the union of their bits is -0 or a NaN.
Term float_min(Term a, Term b) {
  return ((a < b).pick(a, b).bits() | (b < a).pick(b, a).bits()).as(a.type());
}

bool is_positive_zero(Term term) { return term.constant() == ir::Bits{0}; }

// Whether one comparison will do, which gives `a` if the two are equal or unordered.
bool is_plain_limit(Term b, const Hull& of_a, const Hull& of_b, const Target& target) {
  const auto meet = [](const Hull& x, const Hull& y) {
    return x.holds(analysis::minus_zero) && y.holds(analysis::plus_zero);
  };
  if (of_b.may_be_nan || meet(of_a, of_b) || meet(of_b, of_a)) return false;
  return b.constant() || !of_a.may_be_nan || target.keeps_choices;
}

Term float_extreme(Op op, Term a, Term b, const Bounds& bounds, const Target& target) {
  const auto limited = [&](Term value, Term limit) {
    return (op == Op::min ? limit < value : value < limit).pick(limit, value);
  };
  if (is_plain_limit(b, bounds.operands[0], bounds.operands[1], target)) return limited(a, b);
  if (is_plain_limit(a, bounds.operands[1], bounds.operands[0], target)) return limited(b, a);
  if (is_positive_zero(a) && target.keeps_choices) std::swap(a, b);
  if (is_positive_zero(b) && target.keeps_choices) return (op == Op::min ? b < a : a <= b).pick(b, a);
  return op == Op::min ? float_min(a, b) : -float_min(-a, -b);
}

// Leaves out each end that `x` does not reach.
Term saturate(Term x, Type to, const Hull& given) {
  const double end = std::ldexp(1.0, static_cast<int>(width(to)) - (is_signed(to) ? 1 : 0));
  const Term zero = x.number(0);
  const Term bound = x.number(end);
  if (is_signed(to) && given.numbers.low < analysis::rank_of(x.type(), -end))
    x = (x < -bound).pick(-bound, x);
  // A u32 that is surely small comes quicker by way of an i32.
  const bool is_small = to == Type::u32 && given.numbers.high < analysis::rank_of(x.type(), 0x1p31);
  const bool reaches_end = given.numbers.high >= analysis::rank_of(x.type(), end);
  const Term fits = is_signed(to) ? x < bound : reaches_end ? (zero < x) & (x < bound) : zero < x;
  const Term whole = fits.pick(x, zero).to(is_small ? Type::i32 : to).to(to);
  if (!reaches_end) return whole;
  return (bound <= x).pick(whole.pattern(is_signed(to) ? sign_bit(to) - 1 : all_ones(to)), whole);
}

// An f16 has 13 fewer bits of fraction than an f32, and an exponent whose bias is 112 less.
constexpr ir::Bits half_rebias = ir::Bits{112} << 23;
constexpr ir::Bits half_infinity = 0x7C00;

Term to_half(Term x) {
  const Term size = x.abs().bits();
  const Term dropped = size.number(13);
  const Term odd = (size >> dropped) & size.number(1);
  const Term normal = (size - size.pattern(half_rebias - 0xFFF) + odd) >> dropped;
  // Next to 0.5, an f32's last place is a subnormal f16's.
  const Term subnormal = (x.abs() + x.number(0.5)).bits() - x.number(0.5).bits();
  const Term half =
      (x.abs() < x.number(0x1p-14)).pick(subnormal, normal.apply(Op::min, size.pattern(half_infinity)));
  return x.differs_from(x).pick(size.pattern(0x7E00), half | (x.sign() >> size.number(16)));
}

Term from_half(Term half) {
  const Term size = half & half.pattern(0x7FFF);
  const Term rebias =
      (size < size.pattern(half_infinity)).pick(size.pattern(half_rebias), size.pattern(2 * half_rebias));
  const Term steps = size.to(Type::i32).to(Type::f32);
  const Term wide = (size < size.pattern(0x400))
                        .pick((steps * steps.number(0x1p-24)).bits(), (size << size.number(13)) + rebias);
  return (wide | ((half ^ size) << size.number(16))).as(Type::f32);
}

class Legaliser {
 public:
  Legaliser(ir::Builder& builder, const Target& target, Divider& divider, const Bounds& bounds)
      : builder_(builder), target_(target), divider_(divider), bounds_(bounds) {}

  std::optional<Term> replace(Op op, Type result, Term a, Term b) {
    const Type type = a.type();
    if (op == Op::div && is_integer(type)) return divider_.divide(a, b, bounds_);
    if (op == Op::rem) return a - divider_.divide(a, b, bounds_) * b;
    if (op == Op::abs && is_integer(type) && !is_signed(type)) return a;
    if ((op == Op::min || op == Op::max) && is_float(type)) return float_extreme(op, a, b, bounds_, target_);
    if (op == Op::shl || op == Op::shr) return a.apply(op, b & b.number(width(type) - 1));
    if (op == Op::convert) return convert(a, result);
    if (op == Op::to_bits) return a.differs_from(a).pick(a.bits().pattern(canonical_nan(type)), a.bits());
    if (op == Op::to_half) return to_half(a);
    if (op == Op::from_half) return from_half(a);
    if (op == Op::from_bits) return result == Type::f32 ? flush(a) : a.as(result);
    return std::nullopt;
  }

 private:
  Term number(Type type, double value) { return {builder_, builder_.number(type, value)}; }

  std::optional<Term> convert(Term value, Type to) {
    if (to == Type::boolean) return value.differs_from(value.number(0));
    if (value.type() == Type::boolean) return value.pick(number(to, 1), number(to, 0));
    if (is_float(value.type()) && is_integer(to)) return saturate(value, to, bounds_.operands[0]);
    return std::nullopt;
  }

  Term flush(Term bits) {
    const Term value = bits.as(Type::f32);
    if (target_.flushes_f32) return value * value.number(1).apply(Op::opaque);
    return (bits & bits.pattern(0x7F800000)).equals(bits.number(0)).pick(value.sign(), bits).as(Type::f32);
  }

  ir::Builder& builder_;
  const Target& target_;
  Divider& divider_;
  const Bounds& bounds_;
};

}  // namespace

ir::Function legalise(const ir::Function& function, const Target& target, std::span<const Bounds> bounds) {
  Divider divider;
  const auto rule = [&](ir::Builder& builder, const ir::Instruction& instruction,
                        const ir::Values& operands) -> std::optional<ir::Values> {
    if (!is_computed(instruction.op)) return std::nullopt;
    const ir::Value result = instruction.result();
    const bool is_known = !bounds.empty() && !bounds[result.id].result.is_empty();
    const Bounds own = is_known ? bounds[result.id] : Bounds::unknown(instruction);
    const Term a(builder, operands.front());
    const Term b(builder, operands.back());
    std::optional<Term> replaced = cheaper_form(builder, instruction, a, b, own);
    if (!replaced)
      replaced = Legaliser(builder, target, divider, own).replace(instruction.op, result.type, a, b);
    return replaced ? std::optional(ir::Values{replaced->value()}) : std::nullopt;
  };
  return rewrite(function, rule);
}

}  // namespace bridle::passes
