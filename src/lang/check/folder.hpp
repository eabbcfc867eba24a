// Works out, while compiling, what depends only on constants.
#pragma once

#include "lang/check/literal.hpp"
#include "lang/effort.hpp"
#include "lang/library.hpp"
#include "lang/typed.hpp"

#include <optional>
#include <span>

namespace bridle::lang {

/// Its methods throw Mistake.
class Folder {
 public:
  using Expr = typed::Expr;

  Folder(Library& library, Effort& effort)
      : library_(library), effort_(effort), fuel_(effort.limits.operations) {}

  /// A built-in on scalar constants.
  ir::Bits scalars(const Builtin& builtin, std::span<Expr* const> operands, ir::Type result);
  /// A built-in on scalar constants whose result is open.
  Literal integers(const Builtin& builtin, std::span<Expr* const> operands, Span span);
  Literal reals(const Builtin& builtin, std::span<Expr* const> operands);

  /// The constant that a function of no arguments gives.
  Expr value_of(const typed::Function& function);
  /// The same for an operation on constants, unless it faults: that counts only if an element gets there.
  std::optional<Expr> try_operation(const Expr& expr);

 private:
  ir::Bits compute(const Builtin& builtin, std::span<const ir::Type> types, std::vector<ir::Bits> bits,
                   ir::Type result, Span span);
  Literal::Outcome in_type(ir::Type type, const Builtin& builtin, std::span<Expr* const> operands);
  std::optional<Expr> evaluate(const typed::Function& function, bool may_fault);

  Library& library_;
  Effort& effort_;
  std::uint64_t fuel_;
};

/// The scalars of one column of a constant that is not open.
std::vector<ir::Bits> scalars_of(const typed::Expr& constant, std::size_t column, std::uint32_t count);

}  // namespace bridle::lang
