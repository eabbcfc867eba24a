// Bounds what a driver is asked to compile, by counted size. bench/compile/ measures what that comes to.
#pragma once

#include "backend/spirv/shader.hpp"

#include <cstdint>
#include <span>

namespace bridle::spirv {

/// They spend their time on different things. The prices for hardware are from NVIDIA's driver, and those for
/// software from lavapipe.
enum class Driver : std::uint8_t { hardware, software };

struct ShaderLimits {
  Driver driver = Driver::hardware;
  bool is_untrusted = false;
  /// Of all the shaders together.
  std::uint64_t effort = UINT64_MAX;
  /// The address of each is alive from the start of the shader.
  std::uint64_t arrays = 1024;
  /// A driver's passes recurse over it. SPIR-V itself allows 1,023.
  std::uint64_t nesting = 512;
  std::uint64_t loops = 256;
};

ShaderLimits limits_for(Driver driver, bool is_untrusted);

/// Their instructions, of which those that the driver spends longest on count as many.
std::uint64_t effort_of(std::span<const Shader> shaders, Driver driver);

/// Throws `unsupported` if the shaders are past any limit.
void require_small(std::span<const Shader> shaders, const ShaderLimits& allowed);

}  // namespace bridle::spirv
