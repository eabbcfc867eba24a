#pragma once

#include "backend/backend.hpp"
#include "backend/llvm/entry.hpp"
#include "passes/prepare.hpp"

namespace bridle::cpu {

/// Makes the kernel native, and the choices that its code depends on. They include `shape.vectors`, if it is
/// 0.
Blueprint design(const ir::Kernel& kernel, const backend::Variant& variant, passes::Target target,
                 GroupShape shape);

}  // namespace bridle::cpu
