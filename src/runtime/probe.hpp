// Measures devices, by running kernels on them as any user would.
#pragma once

#include "runtime/engine.hpp"

#include <bridle/bridle.hpp>

#include <string_view>
#include <vector>

namespace bridle::runtime {

/// Does what Runtime::probe promises. `engine` is the runtime's.
std::vector<Probe> probe(Runtime& runtime, Engine& engine, std::string_view devices);

}  // namespace bridle::runtime
