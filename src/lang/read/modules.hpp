#pragma once

#include "base/limits.hpp"
#include "lang/read/syntax.hpp"

#include <bridle/kernel.hpp>

namespace bridle::lang {

/// Parses the kernel and each module that it uses, once, adding their texts to `source`. Throws Mistake, also
/// for a module that is missing or that uses itself.
syntax::Program read_program(Source& source, const CompileOptions& options, const Limits& limits);

}  // namespace bridle::lang
