#pragma once

#include "analysis/bounds.hpp"
#include "ir/formula.hpp"

#include <optional>

namespace bridle::passes {

/// Native IR for a computed instruction, if its bounds allow less than its usual form. `a` and `b` are its
/// first and last operands.
std::optional<ir::Term> cheaper_form(ir::Builder& builder, const ir::Instruction& instruction, ir::Term a,
                                     ir::Term b, const analysis::Bounds& bounds);

}  // namespace bridle::passes
