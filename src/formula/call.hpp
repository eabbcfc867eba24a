// Finds a formula's values among those given, and works out its shapes. Whatever the runtime could refuse
// in them is refused here first, where the formula's own names are known.
#pragma once

#include "formula/kernel_source.hpp"
#include "formula/syntax.hpp"

#include <bridle/arguments.hpp>

namespace bridle::formula {

struct Call {
  Signature signature;
  Arguments arguments;  ///< The kernel's.
  Shape whole;          ///< What the values broadcast to.
  Shape result;
};

/// A reduction along an axis gets Method::loop. Throws `bad_input`.
Call make_call(const Source& source, const Syntax& syntax, const Arguments& values);

/// Whether Method::scatter can take the place of the loop.
bool can_scatter(const Syntax& syntax, const Call& call);
void use_scatter(Call& call);

}  // namespace bridle::formula
