// Gives each step of a formula its type, and writes it in the language.
#pragma once

#include "formula/statements.hpp"
#include "formula/syntax.hpp"

#include <span>
#include <string_view>

namespace bridle::formula {

/// The helpers that the statements may call.
std::string_view expression_helpers();

/// `operands` has a value for each name. Throws a Mistake for an operator that does not take its types.
Value write_expression(const Syntax& syntax, std::span<const Value> operands, Statements& code);

/// What to assign to an output of the type `stored`, for it to hold what NumPy's cast would.
std::string write_cast(const Value& value, DataType stored, Statements& code);

}  // namespace bridle::formula
