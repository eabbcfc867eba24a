// Operators on constants. NumExpr leaves these to Python, whose rules differ from those for arrays.
#pragma once

#include "formula/syntax.hpp"

#include <optional>

namespace bridle::formula {

double real_of(const Constant& constant);

/// A bool counts as an integer.
std::optional<Integer> integer_of(const Constant& constant);

/// A unary operator ignores `b`. Gives nothing for what the kernel must compute or refuse, such as most
/// powers of floats. Throws a Mistake at `span`.
std::optional<Constant> fold(Operator op, const Constant& a, const Constant& b, Span span);

}  // namespace bridle::formula
