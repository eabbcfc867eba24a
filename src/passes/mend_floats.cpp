// Gives the language's float results on a device whose own operations give others.
#include "ir/arithmetic.hpp"
#include "ir/formula.hpp"
#include "passes/mend_wide_fma.hpp"
#include "passes/passes.hpp"
#include "passes/refine_floats.hpp"
#include "passes/rewrite.hpp"

#include <cmath>
#include <utility>
#include <vector>

namespace bridle::passes {
namespace {

using ir::Op;
using ir::Term;
using ir::Type;

Term zero_if(Term is_tiny, Term value) { return is_tiny.pick(value.sign().as(Type::f32), value); }

// No device is trusted below 2^-126, where some flush before they round and others do not flush a conversion.
Term narrow(Term wide) {
  const Term size = wide.abs();
  const Term rounded = wide.to(Type::f32);
  const Term tiny =
      (size < wide.number(ir::f32_flush_threshold)).pick(rounded.number(0), rounded.number(0x1p-126));
  return (size < wide.number(0x1p-126)).pick((tiny.bits() | rounded.sign()).as(Type::f32), rounded);
}

// A sum below 2^-126 is exact, so there is no rounding to get wrong.
Term flush_sum(Term sum) { return zero_if(sum.abs() < sum.number(0x1p-126), sum); }

// Next to 2^-126 a device may round a product or an fma to fewer than 24 bits. Twice it is clear of that.
Term flushed(Term plain, Term doubled) {
  const Term result = (doubled.abs() < plain.number(1)).pick(doubled * plain.number(0.5), plain);
  return zero_if(doubled.abs() < plain.number(0x1p-125), result);
}

// The product is exact in f64. The sum is rounded to odd, which makes the second rounding harmless.
Term fused(Term a, Term b, Term c) {
  return narrow(rounded_to_odd(exact_sum(a.to(Type::f64) * b.to(Type::f64), c.to(Type::f64))));
}

// Adding `big` leaves no room for a fraction.
Term to_whole(Op op, Term x) {
  const Term big = x.number(x.type() == Type::f32 ? 0x1p23 : 0x1p52);
  const Term one = x.number(1);
  const Term size = x.abs();
  Term whole = (size + big).apply(Op::opaque) - big;
  if (op != Op::round) {
    const Term down = (size < whole).pick(whole - one, whole);
    const Term up = (whole < size).pick(whole + one, whole);
    const Term negative = x < x.number(0);
    whole = op == Op::trunc ? down : op == Op::floor ? negative.pick(up, down) : negative.pick(down, up);
  }
  return (size < big).pick((whole.bits() | x.sign()).as(x.type()), x);
}

// Hidden, or a compiler might see that an exact f32 operation would do, which this device does not have.
Term widened(Term value) { return value.to(Type::f64).apply(Op::opaque); }

// A division or a root.
Term through_f64(Op op, const std::vector<Term>& x) {
  return op == Op::div ? narrow(widened(x[0]) / widened(x[1])) : widened(x[0]).apply(Op::sqrt).to(Type::f32);
}

// Likewise. It goes through f64 only where refining the device's own result leaves a doubt.
Term refine(ir::Builder& builder, Op op, const std::vector<Term>& x) {
  const Refined refined = op == Op::div ? refined_quotient(builder, x[0], x[1]) : refined_root(builder, x[0]);
  const ir::Value is_in_doubt = refined.is_sure.apply(Op::bit_not).value();
  builder.open();
  ir::Region slowly = builder.close({through_f64(op, x).value()});
  builder.open();
  ir::Region quickly = builder.close({refined.value.value()});
  return {builder, builder.branch(is_in_doubt, std::move(slowly), std::move(quickly), true)[0]};
}

bool has_exact_inverse(Term divisor) {
  const auto size = std::abs(ir::unpack<float>(divisor.constant().value_or(0)));
  int exponent = 0;
  return std::isnormal(size) && size <= 0x1p126F && std::frexp(size, &exponent) == 0.5F;
}

std::optional<Term> mend_f32(ir::Builder& builder, Op op, const std::vector<Term>& x, const Target& target) {
  const bool flushes = target.flushes_f32;
  if ((op == Op::add || op == Op::sub) && !flushes) return flush_sum(x[0].apply(op, x[1]));
  if (op == Op::mul && !flushes) return flushed(x[0] * x[1], (x[0] + x[0]) * x[1]);
  if (op == Op::div && flushes && has_exact_inverse(x[1])) return x[0] * (x[1].number(1) / x[1]);
  if ((op == Op::div && !(flushes && target.exact_divide)) || (op == Op::sqrt && !target.exact_root)) {
    return flushes && target.fused_fma ? refine(builder, op, x) : through_f64(op, x);
  }
  if (op == Op::fma && !target.fused_fma) return fused(x[0], x[1], x[2]);
  if (op == Op::fma && !flushes)
    return flushed(x[0].apply(op, x[1], x[2]), (x[0] + x[0]).apply(op, x[1], x[2] + x[2]));
  return std::nullopt;
}

std::optional<Term> mend(ir::Builder& builder, Op op, Type result, const std::vector<Term>& x,
                         const Target& target) {
  const bool rounds = op == Op::floor || op == Op::ceil || op == Op::trunc || op == Op::round;
  if (rounds && !target.exact_rounding) return to_whole(op, x[0]);
  if (op == Op::fma && result == Type::f64 && !target.fused_fma) return wide_fma(x[0], x[1], x[2]);
  if (result != Type::f32) return std::nullopt;
  if (op == Op::convert && x[0].type() == Type::f64) {
    // Hidden for the same reason as in `widened`.
    return narrow(target.exact_divide && target.exact_root ? x[0] : x[0].apply(Op::opaque));
  }
  return mend_f32(builder, op, x, target);
}

}  // namespace

bool needs_mends(const ir::Kernel& kernel, const Target& target) {
  bool found = false;
  const auto visit = [&](const ir::Instruction& instruction) {
    if (found || !is_computed(instruction.op)) return;
    ir::Builder scratch;
    std::vector<Term> terms;
    for (const ir::Value operand : instruction.operands)
      terms.emplace_back(scratch, scratch.add_param(operand.type));
    found = mend(scratch, instruction.op, instruction.result().type, terms, target).has_value();
  };
  ir::for_each_instruction(kernel.entry.body, visit);
  for (const auto& called : kernel.library) ir::for_each_instruction(called.function.body, visit);
  return found;
}

ir::Function mend_floats(const ir::Function& function, const Target& target) {
  return rewrite(function,
                 [&](ir::Builder& builder, const ir::Instruction& instruction,
                     const ir::Values& operands) -> std::optional<ir::Values> {
                   if (!is_computed(instruction.op)) return std::nullopt;
                   std::vector<Term> terms;
                   for (const ir::Value operand : operands) terms.emplace_back(builder, operand);
                   const std::optional<Term> mended =
                       mend(builder, instruction.op, instruction.result().type, terms, target);
                   return mended ? std::optional(ir::Values{mended->value()}) : std::nullopt;
                 });
}

}  // namespace bridle::passes
