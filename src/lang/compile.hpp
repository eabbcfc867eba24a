#pragma once

#include "base/limits.hpp"
#include "base/source.hpp"
#include "ir/kernel.hpp"
#include "lang/hosts.hpp"

namespace bridle::lang {

/// Source to checked IR. The modules that it uses are added to `source`. Throws `compile_error`. The thread
/// must be in a default FloatMode.
ir::Kernel compile(Source& source, const CompileOptions& options = {}, const Limits& limits = {},
                   Hosts hosts = {});

}  // namespace bridle::lang
