#pragma once

#include "backend/backend.hpp"
#include "backend/llvm/jit.hpp"

#include <memory>

namespace bridle::cpu {

/// Runs code that was compiled from the blueprint.
std::unique_ptr<backend::Program> make_program(Blueprint blueprint, LinkedCode code);

}  // namespace bridle::cpu
