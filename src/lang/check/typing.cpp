#include "lang/check/typing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::lang {
namespace {

using typed::Expr;
using typed::Gives;

bool lane_converts(ir::Type from, ir::Type to) {
  using enum ir::Type;
  if (from == to || from == boolean) return from == to;
  return to == f64 || (is_integer(from) && width(from) == 32 && (to == f32 || to == i64)) ||
         (from == u32 && to == u64);
}

bool has_lanes(const Type* type) { return type->innermost()->is_scalar(); }

// Whether they differ at most in the type of their lanes.
bool are_alike(const Type* a, const Type* b) {
  if (a->kind != Type::Kind::array || b->kind != Type::Kind::array)
    return a == b || (a->is_scalar() && b->is_scalar());
  return a->length == b->length && are_alike(a->item, b->item);
}

// The type that a literal takes where it meets this one. A float never becomes an integer, nor a number a
// bool.
ir::Type lane_taken(ir::Type literal, ir::Type met) {
  if (met == ir::Type::boolean) return literal;
  return is_float(literal) && is_integer(met) ? (width(met) == 32 ? ir::Type::f32 : ir::Type::f64) : met;
}

std::string conversion_fix(const Type* from, const Type* to) {
  if (to->is_geometric() && (from->is_scalar() || from->values == to->values))
    return fmt::format("make one with `{}(...)`", name(to));
  if (from->kind == Type::Kind::vector && to->is_scalar()) return "take one lane, as in `v.x`";
  if (!has_lanes(to) ||
      !(are_alike(from, to) || (from->kind == Type::Kind::vector && from->length == to->length)))
    return "";
  if (is_float(from->lane()) && to->lane() == ir::Type::i32 && to->stored != DataType::i32)
    return "convert it with `int(round(...))`";
  return to->lane() == ir::Type::boolean ? "compare it, as in `x != 0`"
                                         : fmt::format("convert it with `{}(...)`", name(to->lane()));
}

// Every implicit conversion goes up in this order.
unsigned rank(ir::Type type) { return (is_float(type) ? 100 : 0) + width(type); }

}  // namespace

void Typing::require_value(const Expr& expr) {
  if (expr.gives_value()) return;
  const bool lacks_else = expr.kind == Expr::Kind::branch && expr.operands.size() == 2;
  throw Mistake{expr.span, "a value is needed here, and this gives none", lacks_else ? "add an `else`" : ""};
}

bool Typing::converts(const Type* from, const Type* to) {
  return are_alike(from, to) && (!has_lanes(from) || lane_converts(from->lane(), to->lane()));
}

bool Typing::are_open(std::span<Expr* const> values) { return std::ranges::all_of(values, &Expr::is_open); }

Expr* Typing::make(Expr expr) {
  effort.spend(
      steps::checked_expression + steps::level_of_type * (expr.type != nullptr ? expr.type->depth : 0),
      expr.span);
  return expressions_.add(std::move(expr));
}

Expr* Typing::constant(ir::Type type, ir::Bits bits, Span span) {
  return make({.kind = Expr::Kind::constant,
               .gives = Gives::value,
               .type = scalar(type),
               .span = span,
               .bits = bits});
}

Expr* Typing::literal(ir::Type lane, Literal value, Span span) {
  effort.spend(steps::literal, span);
  return make({.kind = Expr::Kind::constant,
               .gives = Gives::open,
               .type = scalar(lane),
               .span = span,
               .literals = std::make_shared<Literals>(Literals{{std::move(value)}})});
}

void Typing::close_constant(Expr& constant, ir::Type lane) {
  const auto bits_of = [&](const Literal& literal) {
    if (literal.in(lane).mistake) throw Mistake(*literal.in(lane).mistake);
    return literal.in(lane).bits;
  };
  const std::shared_ptr<Literals> literals = std::move(constant.literals);
  if (constant.type->is_scalar()) {
    constant.bits = bits_of(literals->values.front());
    return;
  }
  typed::Pattern& pattern = literals->closed[lane];
  if (!pattern) {
    std::vector<ir::Bits> bits(literals->values.size());
    std::ranges::transform(literals->values, bits.begin(), bits_of);
    pattern = std::make_shared<std::vector<ir::Bits>>(std::move(bits));
  }
  constant.parts = typed::with({.columns = {pattern}});
}

// Hands a number type down to the literals. It keeps a list rather than recursing, since a sum may be very
// long.
void Typing::close(Expr*& root, ir::Type lane) {
  std::vector<std::pair<Expr**, ir::Type>> pending{{&root, lane}};
  while (!pending.empty()) {
    auto [slot, wanted] = pending.back();
    pending.pop_back();
    Expr& expr = **slot;
    if (!expr.is_open()) continue;
    expr.gives = Gives::value;
    wanted = lane_taken(expr.type->lane(), wanted);
    if (expr.kind == Expr::Kind::apply && is_integer(expr.type->lane()) && is_float(wanted) &&
        expr.builtin->signature != Signature::select) {
      // Arithmetic that runs is on integers, as it reads.
      *slot = cast(&expr, wanted, expr.span);
      wanted = ir::Type::i32;
    }
    expr.type = types.with_lane(expr.type, ir::stored_type(wanted), expr.span);
    if (expr.is_constant()) close_constant(expr, wanted);
    for (Expr*& operand : expr.operands) pending.emplace_back(&operand, wanted);
  }
}

Expr* Typing::folded(Expr expr) {
  expr.gives = Gives::value;
  const auto is_known = [](const typed::Step& step) {
    return step.index == nullptr || step.index->is_constant();
  };
  if (std::ranges::all_of(expr.operands, &Expr::is_constant) &&
      (!expr.parts || std::ranges::all_of(expr.parts->steps, is_known))) {
    if (std::optional<Expr> constant = folder.try_operation(expr)) return make(std::move(*constant));
  }
  return make(std::move(expr));
}

Expr* Typing::convert(Expr* expr, DataType stored, Span span) {
  const Type* from = expr->type->kind == Type::Kind::vector
                         ? types.array(expr->type->item, expr->type->length, span)
                         : expr->type;
  const Type* to = types.with_lane(from, ir::stored_type(ir::read_type(stored)), span);
  return folded(
      {.kind = Expr::Kind::convert, .type = to, .stored = stored, .span = span, .operands = {expr}});
}

Expr* Typing::coerce(Expr* expr, const Type* type) {
  require_value(*expr);
  close(expr, has_lanes(type) ? type->lane() : expr->type->lane());
  if (!converts(expr->type, type)) {
    throw Mistake{expr->span,
                  fmt::format("{} is needed here, and this is {}", a_value_of(type), a_value_of(expr->type)),
                  conversion_fix(expr->type, type)};
  }
  if (expr->type == type) return expr;
  const bool is_plain = type == scalar(type->lane());
  return is_plain ? cast(expr, type->lane(), expr->span) : convert(expr, type->stored, expr->span);
}

Expr* Typing::settle(Expr* expr) {
  require_value(*expr);
  close(expr, expr->type->lane());
  return expr;
}

Expr* Typing::integer(Expr* expr, std::string_view role) {
  require_value(*expr);
  const bool is_literal = expr->is_open() && expr->is_constant() && expr->type == scalar(ir::Type::i32);
  close(expr, is_literal ? expr->literals->values.front().fitting_type() : expr->type->lane());
  if (!expr->type->is_scalar() || !is_integer(expr->type->lane())) {
    throw Mistake{expr->span, fmt::format("{} is an integer, and this is {}", role, a_value_of(expr->type)),
                  conversion_fix(expr->type, scalar(ir::Type::i32))};
  }
  return expr;
}

const Type* Typing::unify(std::span<Expr*> values, Span span) {
  for (const Expr* value : values) require_value(*value);
  const bool all_open = are_open(values);
  const Type* common = nullptr;
  for (const Expr* value : values) {
    const bool decides = all_open || !value->is_open();
    if (decides && (common == nullptr || rank(value->type->lane()) > rank(common->lane())))
      common = value->type;
  }
  for (const Expr* value : values) {
    if (!value->is_open() || common->lane() == ir::Type::boolean) continue;
    common = types.with_lane(common, ir::stored_type(lane_taken(value->type->lane(), common->lane())), span);
  }
  for (const Expr* value : values) {
    if (value->is_open() ? are_alike(value->type, common) : converts(value->type, common)) continue;
    const std::string fix =
        value->type->is_scalar() && common->is_scalar()
            ? fmt::format("convert the {} with `{}(...)`", name(value->type), name(common))
            : conversion_fix(value->type, common);
    throw Mistake{
        span, fmt::format("{} and {} do not convert to each other", name(common), name(value->type)), fix};
  }
  if (!all_open)
    std::ranges::transform(values, values.begin(), [&](Expr* value) { return coerce(value, common); });
  return common;
}

}  // namespace bridle::lang
