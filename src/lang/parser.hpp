#pragma once

#include "base/limits.hpp"
#include "lang/syntax.hpp"

namespace bridle::lang {

/// Throws Mistake. The module points into `source`.
syntax::Module parse(const Source& source, const Limits& limits);

}  // namespace bridle::lang
