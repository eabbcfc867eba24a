// A host function as kernels hold it.
#pragma once

#include "ir/kernel.hpp"

#include <bridle/host.hpp>

#include <memory>
#include <mutex>

namespace bridle::ir {

/// It has been validated.
struct Host : HostFunction {
  /// Held while it runs. Null if it is thread-safe.
  std::shared_ptr<std::recursive_mutex> lock;
};

/// The values in a scalar or a vector.
constexpr std::uint32_t values_in(HostType type) {
  using enum HostType::Form;
  return type.form == vec2 ? 2 : type.form == vec3 ? 3 : type.form == vec4 ? 4 : 1;
}

}  // namespace bridle::ir
