#pragma once

#include "backend/llvm/entry.hpp"

#include <string>

namespace llvm {
class Module;
}

namespace bridle::cpu {

/// Adds a function of the type Entry to the module.
void emit(const Blueprint& blueprint, const std::string& symbol, llvm::Module& module);

}  // namespace bridle::cpu
