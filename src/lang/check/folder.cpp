#include "lang/check/folder.hpp"

#include "ir/arithmetic.hpp"
#include "ir/evaluate.hpp"
#include "lang/lower/lower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bridle::lang {
namespace {

using ir::Op;
using typed::Expr;

const Literal& literal_of(const Expr* open) { return open->literals->values.front(); }

Literal::Outcome mistaken(Span span, std::string message, std::string fix) {
  return {0, std::make_shared<Mistake>(Mistake{span, std::move(message), std::move(fix)})};
}

bool is_arithmetic(std::optional<Op> op) {
  return op == Op::add || op == Op::sub || op == Op::mul || op == Op::neg;
}

// What arithmetic gives if nothing wraps, where `operand(k)` gives each operand.
template <class Operand>
std::optional<Whole> unwrapped(std::optional<Op> op, Operand operand) {
  const std::optional<Whole> a = op == Op::neg ? Whole{0} : operand(0);
  const std::optional<Whole> b = operand(op == Op::neg ? 0 : 1);
  Whole result = 0;
  if (!a || !b) return std::nullopt;
  const bool overflows = op == Op::add   ? __builtin_add_overflow(*a, *b, &result)
                         : op == Op::mul ? __builtin_mul_overflow(*a, *b, &result)
                                         : __builtin_sub_overflow(*a, *b, &result);
  return overflows ? std::nullopt : std::optional(result);
}

// `folded` is the built-in's outcome in each integer type.
std::optional<Whole> true_value(std::optional<Op> op, std::span<Expr* const> operands,
                                const Literal& folded) {
  if (is_arithmetic(op)) return unwrapped(op, [&](std::size_t k) { return literal_of(operands[k]).whole; });
  if (op == Op::shl) {
    const Whole count = whole_of(operands[1]->type->lane(), operands[1]->bits);
    if (count < 0 || count > 64) return std::nullopt;
    return unwrapped(Op::mul, [&](std::size_t k) {
      return k == 0 ? literal_of(operands[0]).whole : std::optional(Whole{1} << count);
    });
  }
  for (const ir::Type type : Literal::integer_types) {
    const auto is_true = [&](const Expr* each) {
      return !each->is_open() || literal_of(each).is_true_in(type);
    };
    if (std::ranges::all_of(operands, is_true)) return folded.value_in(type);
  }
  return std::nullopt;
}

Literal::Outcome wraps_before_float(Span span) {
  return mistaken(span, "this wraps or truncates as an integer, and then meets a float",
                  "write it as a float, or choose its type with a cast such as `u32(...)` or `i64(...)`");
}

Expr constant_of(const Type* type, std::span<const ir::Bits> scalars, Span span) {
  Expr constant{.kind = Expr::Kind::constant, .gives = typed::Gives::value, .type = type, .span = span};
  if (type->is_scalar()) {
    constant.bits = scalars.front();
    return constant;
  }
  Expr::Parts parts;
  for (const Column& column : columns_of(type)) {
    const std::span<const ir::Bits> all = scalars.first(column.count);
    const bool is_uniform = std::ranges::count(all, all.front()) == column.count;
    parts.columns.push_back(
        std::make_shared<std::vector<ir::Bits>>(all.begin(), is_uniform ? all.begin() + 1 : all.end()));
    scalars = scalars.subspan(column.count);
  }
  constant.parts = with(std::move(parts));
  return constant;
}

}  // namespace

std::vector<ir::Bits> scalars_of(const Expr& constant, std::size_t column, std::uint32_t count) {
  std::vector<ir::Bits> scalars(count, constant.bits);
  for (std::uint32_t k = 0; k < count && !constant.type->is_scalar(); ++k) {
    const std::vector<ir::Bits>& pattern = *constant.parts->columns[column];
    scalars[k] = pattern[k % pattern.size()];
  }
  return scalars;
}

ir::Bits Folder::compute(const Builtin& builtin, std::span<const ir::Type> types, std::vector<ir::Bits> bits,
                         ir::Type result, Span span) {
  for (std::size_t k = 0; k < bits.size(); ++k) {
    const ir::Type handed = builtin.handed_as(k, types[0], types[k]);
    if (handed != types[k]) bits[k] = ir::compute(Op::convert, types[k], handed, bits[k]);
  }
  const ir::Type operand = builtin.handed_as(0, types[0], types[0]);
  if (const std::optional<Op> op = builtin.on(operand).op) {
    bits.resize(3);
    if (builtin.swaps_operands) std::swap(bits[0], bits[1]);
    return ir::compute(*op, operand, result, bits[0], bits[1], bits[2]);
  }
  const std::uint32_t function = library_.find(builtin.function(operand), operand);
  const ir::Evaluation called = ir::evaluate_call(library_.functions(), function, bits);
  effort_.spend(called.spent.instructions, span);
  return called.results.front();
}

ir::Bits Folder::scalars(const Builtin& builtin, std::span<Expr* const> operands, ir::Type result) {
  return in_type(result, builtin, operands).bits;
}

// The open operands take the result's type.
Literal::Outcome Folder::in_type(ir::Type type, const Builtin& builtin, std::span<Expr* const> operands) {
  std::vector<ir::Type> types;
  std::vector<ir::Bits> bits;
  for (const Expr* operand : operands) {
    if (operand->is_open() && literal_of(operand).in(type).mistake) return literal_of(operand).in(type);
    types.push_back(operand->is_open() ? type : operand->type->lane());
    bits.push_back(operand->is_open() ? literal_of(operand).in(type).bits : operand->bits);
  }
  return {compute(builtin, types, std::move(bits), type, operands.front()->span)};
}

Literal Folder::reals(const Builtin& builtin, std::span<Expr* const> operands) {
  Literal folded;
  for (const ir::Type type : {ir::Type::f32, ir::Type::f64})
    folded.in(type) = in_type(type, builtin, operands);
  return folded;
}

Literal Folder::integers(const Builtin& builtin, std::span<Expr* const> operands, Span span) {
  const std::optional<Op> op = builtin.on_integers.op;
  const auto exact = [&](std::size_t k) { return literal_of(operands[k]).exact(); };

  Literal folded;
  for (const ir::Type type : Literal::integer_types) folded.in(type) = in_type(type, builtin, operands);
  folded.whole = true_value(op, operands, folded);
  for (const ir::Type type : Literal::integer_types) {
    // Overflow wraps, as it does in a run. But `4 - 8` is no more unsigned than `-4` is.
    if (is_arithmetic(op) && !is_signed(type) && !folded.in(type).mistake && folded.whole.value_or(0) < 0) {
      folded.in(type) = mistaken(
          span, fmt::format("a negative number does not fit in {}", name(type)),
          fmt::format("work in a signed type; or, to wrap, put `{}(...)` around one operand", name(type)));
    }
  }

  // A float gets the true value, rounded once. Where integers would wrap or truncate, it could mean two
  // things.
  Literal::Outcome& real = folded.in(ir::Type::f64);
  if (op == builtin.on_floats.op && op && (builtin.takes == ir::Takes::number || op == Op::select)) {
    real = in_type(ir::Type::f64, builtin, operands);
    if (op == Op::div && !real.mistake && std::fmod(exact(0), exact(1)) != 0) {
      real = mistaken(
          span, "this divides integers, dropping the remainder, and then meets a float",
          fmt::format("write `{:.1f}` to divide floats, or put `i32(...)` where the whole quotient is used",
                      exact(0)));
    }
  } else {
    const ir::Type whole = folded.fitting_type();
    real = {ir::compute(Op::convert, whole, ir::Type::f64, folded.in(whole).bits), folded.in(whole).mistake};
    const auto has_wrapped = [&](const Expr* operand) {
      return operand->is_open() && literal_of(operand).has_wrapped(whole);
    };
    const bool wrapped = std::ranges::any_of(operands, has_wrapped) || !folded.is_true_in(whole);
    if (wrapped && !real.mistake) real = wraps_before_float(span);
  }

  // Only beside an f64 is a shift taken in more bits than it would have alone.
  Literal::Outcome& narrow = folded.in(ir::Type::f32);
  narrow = {ir::compute(Op::convert, ir::Type::f64, ir::Type::f32, real.bits), real.mistake};
  for (const Expr* operand : operands) {
    if (operand->is_open() && !narrow.mistake) narrow.mistake = literal_of(operand).in(ir::Type::f32).mistake;
  }
  if (op == Op::shl && !narrow.mistake && !folded.is_true_in(literal_of(operands[0]).fitting_type()))
    narrow = wraps_before_float(span);
  return folded;
}

std::optional<Expr> Folder::evaluate(const typed::Function& function, bool may_fault) {
  const Span span = function.body->span;
  const ir::Kernel lowered = lower_constant(function, effort_, library_);
  const ir::Evaluation evaluation = ir::evaluate(lowered, library_.functions(), {fuel_, effort_.left()});
  if (evaluation.spent.work > fuel_) {
    throw Mistake{span, fmt::format("evaluating the constants takes more than {} operations",
                                    effort_.limits.operations)};
  }
  fuel_ -= evaluation.spent.work;
  effort_.spend(evaluation.spent.instructions, span);
  if (!evaluation.fault_site) return constant_of(function.result, evaluation.results, span);
  if (may_fault) return std::nullopt;

  const ir::Site& site = lowered.sites[*evaluation.fault_site];
  if (site.kind == ir::Site::Kind::loop)
    throw Mistake{site.span, "this loop passes its limit while a constant is evaluated",
                  "raise it with `limit`"};
  throw Mistake{site.span, "this index is outside its array while a constant is evaluated"};
}

Expr Folder::value_of(const typed::Function& function) { return *evaluate(function, false); }

std::optional<Expr> Folder::try_operation(const Expr& expr) {
  return evaluate({.result = expr.type, .body = &expr}, true);
}

}  // namespace bridle::lang
