#include "lang/typing.hpp"

#include "ir/arithmetic.hpp"
#include "ir/evaluate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bridle::lang {
namespace {

using ir::Op;
using ir::Type;
using typed::Expr;
using typed::Gives;

bool is_open(const Expr* expr) { return expr->gives == Gives::open_integer; }
bool is_constant(const Expr* expr) { return expr->kind == Expr::Kind::constant; }
bool converts(Type from, Type to) { return from == to || (is_integer(from) && to == Type::f32); }

std::string a_value_of(Type type) {
  return fmt::format("{} {}", type == Type::boolean || type == Type::u32 ? "a" : "an", name(type));
}

std::string conversion_fix(Type to) {
  return to == Type::boolean ? "compare it, as in `x != 0`"
                             : fmt::format("convert it with `{}(...)`", name(to));
}

// The operands that share the result's type. The others have types of their own.
std::span<Expr*> typed_with_result(const Builtin& builtin, std::vector<Expr*>& operands) {
  if (builtin.signature == Signature::select) return std::span(operands).subspan(1);
  return builtin.signature == Signature::shift ? std::span(operands).first(1) : operands;
}

Literal::Outcome mistaken(Span span, std::string message, std::string fix) {
  return {0, std::make_shared<Mistake>(Mistake{span, std::move(message), std::move(fix)})};
}

}  // namespace

void Typing::require_value(const Expr& expr) {
  if (expr.gives == Gives::value || is_open(&expr)) return;
  const bool lacks_else = expr.kind == Expr::Kind::branch && expr.operands.size() == 2;
  throw Mistake{expr.span, "a value is needed here, and this gives none", lacks_else ? "add an `else`" : ""};
}

Expr* Typing::constant(Type type, ir::Bits bits, Span span) {
  return make(
      {.kind = Expr::Kind::constant, .gives = Gives::value, .type = type, .span = span, .bits = bits});
}

Expr* Typing::literal(Literal value, Span span) {
  return make({.kind = Expr::Kind::constant,
               .gives = Gives::open_integer,
               .span = span,
               .literal = std::make_shared<Literal>(std::move(value))});
}

// Hands a number type down to the literals. It keeps a list rather than recursing, since a sum may be very
// long.
void Typing::close(Expr*& root, Type type) {
  std::vector<std::pair<Expr**, Type>> pending{{&root, type}};
  while (!pending.empty()) {
    const auto [slot, wanted] = pending.back();
    pending.pop_back();
    Expr& expr = **slot;
    if (!is_open(&expr)) continue;
    expr.gives = Gives::value;
    expr.type = wanted;
    if (expr.kind == Expr::Kind::constant) {
      const Literal::Outcome& outcome = expr.literal->in(wanted);
      if (outcome.mistake) throw Mistake(*outcome.mistake);
      expr.bits = outcome.bits;
    } else if (expr.kind == Expr::Kind::apply && is_float(wanted) &&
               expr.builtin->signature != Signature::select) {
      // Arithmetic that runs is on integers, as it reads.
      expr.type = Type::i32;
      *slot = cast(&expr, wanted, expr.span);
    }
    for (Expr*& operand : expr.operands) pending.emplace_back(&operand, expr.type);
  }
}

Expr* Typing::coerce(Expr* expr, Type type) {
  require_value(*expr);
  if (is_open(expr)) close(expr, type == Type::boolean ? Type::i32 : type);
  if (!converts(expr->type, type)) {
    throw Mistake{expr->span,
                  fmt::format("{} is needed here, and this is {}", a_value_of(type), a_value_of(expr->type)),
                  conversion_fix(type)};
  }
  return expr->type == type ? expr : cast(expr, type, expr->span);
}

Expr* Typing::settle(Expr* expr) {
  require_value(*expr);
  close(expr, Type::i32);
  return expr;
}

Expr* Typing::integer(Expr* expr, std::string_view role) {
  require_value(*expr);
  if (is_open(expr)) close(expr, is_constant(expr) ? expr->literal->fitting_type() : Type::i32);
  if (!is_integer(expr->type)) {
    throw Mistake{expr->span, fmt::format("{} is an integer, and this is {}", role, a_value_of(expr->type)),
                  conversion_fix(Type::i32)};
  }
  return expr;
}

std::optional<Type> Typing::unify(std::span<Expr*> values, Span span) {
  const bool has_float = std::ranges::any_of(
      values, [](const Expr* value) { return value->gives == Gives::value && is_float(value->type); });
  std::optional<Type> common = has_float ? std::optional(Type::f32) : std::nullopt;
  for (const Expr* value : values) {
    require_value(*value);
    if (is_open(value)) continue;
    if (common && !converts(value->type, *common)) {
      const Type number = *common == Type::boolean ? value->type : *common;
      const Type other = *common == Type::boolean ? *common : value->type;
      throw Mistake{span,
                    fmt::format("{} and {} do not convert to each other", name(*common), name(value->type)),
                    fmt::format("convert the {} with `{}(...)`", name(other), name(number))};
    }
    common = common.value_or(value->type);
  }
  if (common)
    std::ranges::transform(values, values.begin(), [&](Expr* value) { return coerce(value, *common); });
  return common;
}

Expr* Typing::cast(Expr* expr, Type type, Span span) { return operation(cast_to(type), {expr}, type, span); }

// Unifies the operands in a type that the built-in takes.
std::optional<Type> Typing::meet(const Builtin& builtin, std::span<Expr*> operands, Span span) {
  if (builtin.takes == ir::Takes::real) {
    for (Expr*& operand : operands) operand = coerce(operand, Type::f32);
  }
  const std::optional<Type> type = unify(operands, span);
  if (type && !is_taken(builtin.takes, *type)) {
    const bool integers_only = !is_taken(builtin.takes, Type::f32);
    throw Mistake{span,
                  fmt::format("`{}` takes {}, not {}", builtin.name, integers_only ? "integers" : "numbers",
                              name(*type)),
                  builtin.name == "^" ? "for a power, write `pow(a, b)`" : conversion_fix(Type::i32)};
  }
  return type;
}

Expr* Typing::apply(const Builtin& builtin, std::vector<Expr*> operands, Span span) {
  for (const Expr* operand : operands) require_value(*operand);
  Expr*& first = operands.front();
  std::optional<Type> result;
  switch (builtin.signature) {
    case Signature::same: result = meet(builtin, operands, span); break;
    case Signature::predicate:
      if (!meet(builtin, operands, span)) {
        for (Expr*& operand : operands) operand = settle(operand);
      }
      result = Type::boolean;
      break;
    case Signature::logical:
      first = coerce(first, Type::boolean);
      result = Type::boolean;
      break;
    case Signature::shift:
      operands[1] = integer(operands[1], "a count of bits");
      result = meet(builtin, typed_with_result(builtin, operands), span);
      break;
    case Signature::select:
      first = coerce(first, Type::boolean);
      result = unify(typed_with_result(builtin, operands), span);
      break;
    case Signature::cast:
      if (is_open(first)) close(first, builtin.cast_to);
      if (first->type == builtin.cast_to) return first;
      result = builtin.cast_to;
      break;
    case Signature::to_bits:
      first = coerce(first, Type::f32);
      result = Type::u32;
      break;
    case Signature::from_bits:
      first = coerce(first, Type::u32);
      result = Type::f32;
      break;
    case Signature::rarely:
      first = coerce(first, Type::boolean);
      first->rare = true;
      return first;
    case Signature::size: break;
  }
  return operation(builtin, std::move(operands), result, span);
}

Expr* Typing::operation(const Builtin& builtin, std::vector<Expr*> operands, std::optional<Type> result,
                        Span span) {
  if (!std::ranges::all_of(operands, is_constant)) {
    return make({.kind = Expr::Kind::apply,
                 .gives = result ? Gives::value : Gives::open_integer,
                 .type = result.value_or(Type::i32),
                 .span = span,
                 .operands = std::move(operands),
                 .builtin = &builtin});
  }
  if (!result) return literal(fold_open(builtin, operands, span), span);
  std::vector<ir::Bits> bits(operands.size());
  std::ranges::transform(operands, bits.begin(), &Expr::bits);
  return constant(*result, fold(builtin, operands[0]->type, *result, std::move(bits)), span);
}

ir::Bits Typing::fold(const Builtin& builtin, Type operand, Type result, std::vector<ir::Bits> operands) {
  const Implementation& how = builtin.on(operand);
  if (how.op) {
    operands.resize(3);
    if (builtin.swaps_operands) std::swap(operands[0], operands[1]);
    return ir::compute(*how.op, operand, result, operands[0], operands[1], operands[2]);
  }
  const std::uint32_t function = library_.find(how.function, operand);
  std::uint64_t no_fuel = 0;  // The library counts nothing.
  return ir::evaluate(library_.functions()[function].function, library_.functions(), operands, no_fuel)
      .result;
}

Literal Typing::fold_open(const Builtin& builtin, const std::vector<Expr*>& operands, Span span) {
  const std::optional<Op> op = builtin.on_integers.op;
  const auto fold_in = [&](Type type) {
    Literal::Outcome outcome;
    std::vector<ir::Bits> bits;
    for (const Expr* operand : operands) {
      bits.push_back(is_open(operand) ? operand->literal->in(type).bits : operand->bits);
      if (is_open(operand) && !outcome.mistake) outcome.mistake = operand->literal->in(type).mistake;
    }
    outcome.bits = fold(builtin, op == Op::select ? Type::boolean : type, type, std::move(bits));
    return outcome;
  };
  const auto exact = [&](std::size_t k) { return operands[k]->literal->exact(); };

  Literal folded;
  for (const Type type : {Type::i32, Type::u32}) folded.in(type) = fold_in(type);
  if (op == Op::neg && exact(0) > 0) {
    folded.in(Type::u32) =
        mistaken(span, "a negative number does not fit in u32", "subtract instead, or work in i32");
  }

  // A float gets the true value, rounded once. Where integers would wrap or truncate, it could mean two
  // things.
  Literal::Outcome& real = folded.in(Type::f64);
  if (op == builtin.on_floats.op && op && (builtin.takes == ir::Takes::number || op == Op::select)) {
    real = fold_in(Type::f64);
    if (op == Op::div && !real.mistake && std::fmod(exact(0), exact(1)) != 0) {
      real = mistaken(
          span, "this divides integers, dropping the remainder, and then meets a float",
          fmt::format("write `{:.1f}` to divide floats, or put `i32(...)` where the whole quotient is used",
                      exact(0)));
    }
  } else {
    const Type whole = folded.fitting_type();
    real = {ir::compute(Op::convert, whole, Type::f64, folded.in(whole).bits), folded.in(whole).mistake};
    const bool wrapped =
        std::ranges::any_of(
            operands,
            [&](const Expr* operand) { return is_open(operand) && operand->literal->has_wrapped(whole); }) ||
        (op == Op::shl &&
         std::ldexp(exact(0), ir::unpack<std::int32_t>(operands[1]->bits)) != folded.exact());
    if (wrapped && !real.mistake) {
      real = mistaken(span, "this wraps or truncates as an integer, and then meets a float",
                      "write it as a float, or choose its type with `i32(...)` or `u32(...)`");
    }
  }
  folded.in(Type::f32) = {ir::compute(Op::convert, Type::f64, Type::f32, real.bits), real.mistake};
  return folded;
}

}  // namespace bridle::lang
