// The rules for types. typing.cpp has what a literal becomes and what converts to what, operators.cpp what
// each built-in takes and gives, and aggregates.cpp how they are made and taken apart. An operation on
// constants is folded here, and so costs nothing.
#pragma once

#include "lang/arena.hpp"
#include "lang/check/folder.hpp"
#include "lang/typed.hpp"

#include <span>
#include <string_view>

namespace bridle::lang {

/// Owns the expressions and types that it makes. Its methods throw Mistake.
class Typing {
 public:
  using Expr = typed::Expr;

  Typing(Library& library, Effort& effort) : effort(effort), types(effort.limits), folder(library, effort) {}

  Expr* make(Expr expr);
  Expr* constant(ir::Type type, ir::Bits bits, Span span);
  /// `lane` is i32 for an integer, and else f32.
  Expr* literal(ir::Type lane, Literal value, Span span);

  /// As it is once stored as `type`, by an implicit conversion if need be.
  Expr* coerce(Expr* expr, const Type* type);
  Expr* coerce(Expr* expr, ir::Type type) { return coerce(expr, scalar(type)); }
  /// With the type that it has alone.
  Expr* settle(Expr* expr);
  /// As any integer type: for an index, a count or a limit, which `role` names.
  Expr* integer(Expr* expr, std::string_view role);

  /// Brings values to one type. If all are open, they stay so. `span` is what they meet in.
  const Type* unify(std::span<Expr*> values, Span span);

  Expr* apply(const Builtin& builtin, std::vector<Expr*> operands, Span span);

  Expr* array(std::vector<Expr*> items, Span span);
  Expr* repeat(Expr* item, std::uint64_t length, Span span);
  /// `fields[k]` is the number of the field that `values[k]` is for.
  Expr* record(const Type* type, std::vector<Expr*> values, std::vector<std::uint32_t> fields, Span span);
  /// `type` is what the steps lead to.
  Expr* path(Expr* root, std::vector<typed::Step> steps, const Type* type, Span span);

  static void require_value(const Expr& expr);
  static bool converts(const Type* from, const Type* to);
  static bool are_open(std::span<Expr* const> values);

  Effort& effort;
  Types types;
  Folder folder;

 private:
  void close(Expr*& root, ir::Type lane);
  void close_constant(Expr& constant, ir::Type lane);
  Expr* convert(Expr* expr, DataType stored, Span span);
  /// An expression that gives a value, or the constant that it comes to.
  Expr* folded(Expr expr);

  const Type* meet(const Builtin& builtin, std::span<Expr*> operands, Span span);
  Expr* on_scalars(const Builtin& builtin, std::vector<Expr*> operands, Span span);
  Expr* on_aggregates(const Builtin& builtin, std::vector<Expr*> operands, Span span);
  Expr* lane_wise(const Builtin& builtin, std::vector<Expr*> operands, Span span);
  Expr* geometry(const Builtin& builtin, std::vector<Expr*> operands, Span span);
  Expr* cast(Expr* expr, ir::Type lane, Span span);
  Expr* operation(const Builtin& builtin, std::vector<Expr*> operands, const Type* result, Span span,
                  bool is_open = false);

  Expr* construct(const Type* type, std::vector<Expr*> operands, Span span);

  Arena<Expr> expressions_;
};

}  // namespace bridle::lang
