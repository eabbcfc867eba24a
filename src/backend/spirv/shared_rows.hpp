// What an element has in common with the one above it.
#pragma once

#include "ir/function.hpp"

#include <utility>
#include <vector>

namespace bridle::spirv {

/// Values that the body itself defines, without an effect, each with the value of the element above that it
/// equals. An instruction has all of its results here, or none.
using SharedRows = std::vector<std::pair<ir::Value, ir::Value>>;

/// For native IR without loops.
SharedRows find_shared_rows(const ir::Function& function);

}  // namespace bridle::spirv
