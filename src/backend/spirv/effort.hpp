// Bounds what a driver is asked to compile, by counted size. bench/compile/ measures what that comes to.
#pragma once

#include "backend/spirv/shader.hpp"

#include <cstdint>

namespace bridle::spirv {

struct ShaderLimits {
  /// Instructions, of which those that a driver spends longest on count as many.
  std::uint64_t effort = std::uint64_t{1} << 18;
  /// The address of each is alive from the start of the shader.
  std::uint64_t arrays = 1024;
  /// A driver's passes recurse over it. SPIR-V itself allows 1,023.
  std::uint64_t nesting = 512;
  std::uint64_t loops = 256;
};

/// lavapipe's time grows with the cube of the loops.
inline constexpr ShaderLimits software_limits{.loops = 64};

/// Throws `unsupported` if the shader is past any of them.
void require_small(const Shader& shader, const ShaderLimits& allowed = {});

}  // namespace bridle::spirv
