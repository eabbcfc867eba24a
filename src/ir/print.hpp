#pragma once

#include "ir/kernel.hpp"

#include <string>

namespace bridle::ir {

/// `function`, which is the kernel's entry or was made from it, as text for people.
std::string print(const Kernel& kernel, const Function& function);

}  // namespace bridle::ir
