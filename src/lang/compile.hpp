// The front end: source in, checked IR out. The IR already counts its work and limits its loops.
#pragma once

#include "base/limits.hpp"
#include "base/source.hpp"
#include "ir/kernel.hpp"

namespace bridle::lang {

/// Throws `compile_error`. The thread must be in a default FloatMode.
ir::Kernel compile(const Source& source, const Limits& limits = {});

}  // namespace bridle::lang
