#pragma once

#include "ir/function.hpp"

namespace bridle::ir {

/// Checks scopes, types and structure. A failure is a broken invariant.
void verify(const Function& function);

}  // namespace bridle::ir
