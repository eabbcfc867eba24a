#pragma once

#include "lang/read/syntax.hpp"

namespace bridle::lang {

/// Finds what each name stands for, which variables are reassigned, and each item's size and uses. A module's
/// item becomes a plain name or call. Throws Mistake for an unknown name, a name that is used as what it is
/// not, and a jump with nowhere to go.
void resolve(syntax::Program& program);

}  // namespace bridle::lang
