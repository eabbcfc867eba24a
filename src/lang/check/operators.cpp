// What each operator and built-in function takes and gives.
#include "base/failure.hpp"
#include "lang/check/typing.hpp"

#include <algorithm>

namespace bridle::lang {
namespace {

using typed::Expr;
using typed::Gives;

const Type* const boolean = scalar(ir::Type::boolean);

// The operands that share the result's type. The others have types of their own.
std::span<Expr*> typed_with_result(const Builtin& builtin, std::vector<Expr*>& operands) {
  if (builtin.signature == Signature::select) return std::span(operands).subspan(1);
  return builtin.signature == Signature::shift ? std::span(operands).first(1) : operands;
}

[[noreturn]] void refuse_operands(const Builtin& builtin, std::string_view wanted,
                                  std::span<Expr* const> operands, Span span, std::string fix = {}) {
  std::string given;
  for (const Expr* operand : operands) given += (given.empty() ? "" : " and ") + name(operand->type);
  throw Mistake{span, fmt::format("`{}` takes {}, not {}", builtin.name, wanted, given), std::move(fix)};
}

bool is_matrix(const Expr* expr) { return expr->type->kind == Type::Kind::matrix; }

}  // namespace

Expr* Typing::apply(const Builtin& builtin, std::vector<Expr*> operands, Span span) {
  for (const Expr* operand : operands) require_value(*operand);
  if (builtin.signature == Signature::construct)
    return construct(find_type(builtin.name), std::move(operands), span);
  if (builtin.signature == Signature::geometry) return geometry(builtin, std::move(operands), span);
  if (builtin.signature == Signature::cast) return cast(operands[0], builtin.result, span);
  const bool all_scalar =
      std::ranges::all_of(operands, [](const Expr* each) { return each->type->is_scalar(); });
  return all_scalar || builtin.signature == Signature::select
             ? on_scalars(builtin, std::move(operands), span)
             : on_aggregates(builtin, std::move(operands), span);
}

Expr* Typing::cast(Expr* expr, ir::Type lane, Span span) {
  close(expr, lane);
  const Type* from = expr->type;
  if (from->kind != Type::Kind::vector && !from->innermost()->is_scalar())
    refuse_operands(cast_to(lane), "a number, a vector or an array of numbers", {&expr, 1}, span);
  if (from->kind != Type::Kind::vector && from->lane() == lane) return expr;
  return from->is_scalar() ? operation(cast_to(lane), {expr}, scalar(lane), span)
                           : convert(expr, ir::stored_type(lane), span);
}

// Unifies the operands in a type that the built-in takes.
const Type* Typing::meet(const Builtin& builtin, std::span<Expr*> operands, Span span) {
  if (builtin.takes == ir::Takes::real) {
    // An integer becomes a float here as it does beside a float literal.
    std::vector<Expr*> with_float(operands.begin(), operands.end());
    with_float.push_back(literal(ir::Type::f32, {}, span));
    const Type* type = unify(with_float, span);
    std::copy_n(with_float.begin(), operands.size(), operands.begin());
    return type;
  }
  const Type* type = unify(operands, span);
  if (is_taken(builtin.takes, type->lane())) return type;
  const bool integers_only = !is_taken(builtin.takes, ir::Type::f32);
  throw Mistake{
      span,
      fmt::format("`{}` takes {}, not {}", builtin.name, integers_only ? "integers" : "numbers", name(type)),
      builtin.name == "^" ? "for a power, write `pow(a, b)`" : "convert it with `i32(...)`"};
}

Expr* Typing::on_scalars(const Builtin& builtin, std::vector<Expr*> operands, Span span) {
  Expr*& first = operands.front();
  const Type* result = nullptr;
  switch (builtin.signature) {
    case Signature::same: result = meet(builtin, operands, span); break;
    case Signature::predicate: {
      const Type* common = meet(builtin, operands, span);
      for (Expr*& operand : operands) operand = coerce(operand, common);
      result = boolean;
      break;
    }
    case Signature::logical:
      first = coerce(first, boolean);
      result = boolean;
      break;
    case Signature::shift:
      operands[1] = integer(operands[1], "a count of bits");
      result = meet(builtin, typed_with_result(builtin, operands), span);
      break;
    case Signature::select:
      first = coerce(first, boolean);
      result = unify(typed_with_result(builtin, operands), span);
      break;
    case Signature::to_bits:
      first = coerce(first, meet(builtin, operands, span));
      result = scalar(unsigned_like(first->type->lane()));
      break;
    case Signature::from_bits: {
      const bool is_wide = first->is_open() && first->is_constant()
                               ? first->literals->values[0].in(ir::Type::u32).mistake != nullptr
                               : width(first->type->lane()) == 64;
      first = coerce(first, is_wide ? ir::Type::u64 : ir::Type::u32);
      result = scalar(is_wide ? ir::Type::f64 : ir::Type::f32);
      break;
    }
    case Signature::random:
      operands.resize(builtin.arity, constant(ir::Type::u64, 0, span));
      for (Expr*& operand : operands) operand = integer(operand, "a seed, an index or a draw");
      result = scalar(builtin.result);
      break;
    case Signature::rarely:
      first = coerce(first, boolean);
      first->rare = true;
      return first;
    case Signature::cast:
    case Signature::construct:
    case Signature::geometry:
    case Signature::size: broken("a built-in has a rule of its own for types");
  }
  const bool is_open = are_open(typed_with_result(builtin, operands));
  return operation(builtin, std::move(operands), result, span, is_open);
}

Expr* Typing::on_aggregates(const Builtin& builtin, std::vector<Expr*> operands, Span span) {
  for (const Expr* operand : operands) {
    if (operand->type->is_scalar() || operand->type->is_geometric()) continue;
    const bool is_array = operand->type->kind == Type::Kind::array;
    refuse_operands(
        builtin, "numbers, vectors or matrices", operands, span,
        is_array ? "index the array, or make a vector of it, as in `vec3(a)`" : "work on its fields");
  }
  const bool is_product = builtin.name == "*" && std::ranges::any_of(operands, is_matrix) &&
                          !operands[0]->type->is_scalar() && !operands[1]->type->is_scalar();
  if (is_product) return geometry(matrix_product(), std::move(operands), span);
  const bool keeps_lanes = builtin.signature == Signature::same && is_taken(builtin.takes, ir::Type::f32);
  if (!keeps_lanes && builtin.name != "==" && builtin.name != "!=")
    refuse_operands(builtin, "scalars", operands, span,
                    "take one lane, as in `v.x`; `step`, `min` and `max` work on all");
  return lane_wise(builtin, std::move(operands), span);
}

Expr* Typing::lane_wise(const Builtin& builtin, std::vector<Expr*> operands, Span span) {
  const Type* shape =
      (*std::ranges::find_if(operands, [](const Expr* each) { return !each->type->is_scalar(); }))->type;
  for (Expr*& operand : operands) {
    if (operand->type->is_scalar()) {
      operand = coerce(operand, ir::Type::f32);
    } else if (operand->type != shape) {
      refuse_operands(builtin, "operands of one size", operands, span);
    }
  }
  const Type* result = builtin.signature == Signature::predicate ? boolean : shape;
  return folded({.kind = Expr::Kind::apply,
                 .type = result,
                 .span = span,
                 .operands = std::move(operands),
                 .builtin = &builtin});
}

Expr* Typing::geometry(const Builtin& builtin, std::vector<Expr*> operands, Span span) {
  const Type* first = operands.front()->type;
  const Type* last = operands.back()->type;
  const auto require = [&](bool holds, std::string_view wanted, std::string fix = {}) {
    if (!holds) refuse_operands(builtin, wanted, operands, span, std::move(fix));
  };
  const Type* result = first;
  if (builtin.geometry == Geometry::product) {
    require(first->length == last->length, "a matrix with a vector or matrix of its size",
            "for a point, write `m * vec4(p, 1.0)`");
    if (last->kind == Type::Kind::vector) result = last;
  } else if (builtin.geometry == Geometry::transpose) {
    require(first->kind == Type::Kind::matrix, "a matrix");
  } else if (builtin.geometry == Geometry::cross) {
    require(first == vector_type(3) && last == first, "two vec3s");
  } else {
    require(first->kind == Type::Kind::vector && last == first,
            operands.size() == 1 ? "a vector" : "two vectors of one size",
            first->kind == Type::Kind::array && builtin.geometry == Geometry::length
                ? "an array's length is `len(a)`"
                : "");
    if (builtin.geometry != Geometry::normalize) result = first->item;
  }
  return folded({.kind = Expr::Kind::apply,
                 .type = result,
                 .span = span,
                 .operands = std::move(operands),
                 .builtin = &builtin});
}

Expr* Typing::operation(const Builtin& builtin, std::vector<Expr*> operands, const Type* result, Span span,
                        bool is_open) {
  if (std::ranges::all_of(operands, &Expr::is_constant)) {
    if (builtin.signature == Signature::select && !result->is_scalar() &&
        operands[1]->type == operands[2]->type)
      return operands[operands[0]->bits != 0 ? 1 : 2];
    const ir::Type lane = result->lane();
    if (result->is_scalar() && !is_open) return constant(lane, folder.scalars(builtin, operands, lane), span);
    if (result->is_scalar())
      return literal(
          lane, is_float(lane) ? folder.reals(builtin, operands) : folder.integers(builtin, operands, span),
          span);
  }
  return make({.kind = Expr::Kind::apply,
               .gives = is_open ? Gives::open : Gives::value,
               .type = result,
               .span = span,
               .operands = std::move(operands),
               .builtin = &builtin});
}

}  // namespace bridle::lang
