#pragma once

#include "backend/backend.hpp"
#include "backend/llvm/entry.hpp"
#include "passes/prepare.hpp"

namespace bridle::cpu {

/// What the processor gets right for this kernel.
passes::Target target_for(const ir::Kernel& kernel, passes::Target processor);

/// Makes the kernel native, and the choices that its code depends on. They include `shape.vectors`, if it is
/// 0.
Blueprint design(const ir::Kernel& kernel, const backend::Variant& variant, passes::Target target,
                 GroupShape shape);

}  // namespace bridle::cpu
