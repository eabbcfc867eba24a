#pragma once

#include "ir/kernel.hpp"

namespace bridle::cpu {

/// Whether the kernel's elements may meet an f64 subnormal, which the processor's flush would take too.
bool may_meet_f64_subnormal(const ir::Kernel& kernel);

}  // namespace bridle::cpu
