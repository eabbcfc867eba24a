#pragma once

#include "ir/kernel.hpp"

#include <memory>
#include <vector>

namespace bridle::lang {

/// The host functions that a kernel may name, in the order of their names.
using Hosts = std::vector<std::shared_ptr<const ir::Host>>;

}  // namespace bridle::lang
