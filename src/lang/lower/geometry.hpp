// The formulas of the functions of whole vectors and matrices. The manual gives each.
#pragma once

#include "ir/builder.hpp"
#include "lang/builtins.hpp"

namespace bridle::lang {

struct Computed {
  ir::Values values;
  unsigned price;
};

/// `a` and `b` are the operands' scalars, and `size` is the length of a vector, or of a matrix's column.
Computed compute_geometry(ir::Builder& builder, Geometry geometry, const ir::Values& a, const ir::Values& b,
                          unsigned size);

}  // namespace bridle::lang
