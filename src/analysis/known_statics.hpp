#pragma once

#include "ir/kernel.hpp"

#include <optional>
#include <span>
#include <vector>

namespace bridle::analysis {

using Known = std::optional<ir::Bits>;

/// The values of a function's prologue, by id. One that depends on an absent argument is absent.
std::vector<Known> known_statics(const ir::Function& function, const ir::Library& library,
                                 std::span<const Known> arguments);

}  // namespace bridle::analysis
