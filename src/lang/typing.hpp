// The rules for types: what a literal becomes, what converts to what, and what each built-in takes and gives.
// An operation on constants is folded here, and so costs nothing.
#pragma once

#include "lang/library.hpp"
#include "lang/typed.hpp"

#include <deque>
#include <span>
#include <string_view>

namespace bridle::lang {

/// Owns the expressions that it makes. Its methods throw Mistake.
class Typing {
 public:
  using Expr = typed::Expr;

  explicit Typing(Library& library) : library_(library) {}

  Expr* make(Expr expr) { return &expressions_.emplace_back(std::move(expr)); }
  Expr* constant(ir::Type type, ir::Bits bits, Span span);
  Expr* literal(Literal value, Span span);

  /// As `type`, by an implicit conversion if need be.
  Expr* coerce(Expr* expr, ir::Type type);
  /// With the type that it has alone.
  Expr* settle(Expr* expr);
  /// As any integer type: for an index, a count or a limit, which `role` names.
  Expr* integer(Expr* expr, std::string_view role);

  /// Brings values to one type, which is nothing if all are open. `span` is what they meet in.
  std::optional<ir::Type> unify(std::span<Expr*> values, Span span);

  Expr* apply(const Builtin& builtin, std::vector<Expr*> operands, Span span);

  static void require_value(const Expr& expr);

 private:
  void close(Expr*& root, ir::Type type);
  Expr* cast(Expr* expr, ir::Type type, Span span);
  std::optional<ir::Type> meet(const Builtin& builtin, std::span<Expr*> operands, Span span);
  Expr* operation(const Builtin& builtin, std::vector<Expr*> operands, std::optional<ir::Type> result,
                  Span span);
  ir::Bits fold(const Builtin& builtin, ir::Type operand, ir::Type result, std::vector<ir::Bits> operands);
  Literal fold_open(const Builtin& builtin, const std::vector<Expr*>& operands, Span span);

  Library& library_;
  std::deque<Expr> expressions_;
};

}  // namespace bridle::lang
