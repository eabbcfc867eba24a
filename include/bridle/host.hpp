// The host's own functions, for kernels to call. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/admission.hpp>

#include <string>

namespace bridle {

struct HostFunction {
  std::string name;  ///< Dotted, as in `world.height`.
};

}  // namespace bridle
