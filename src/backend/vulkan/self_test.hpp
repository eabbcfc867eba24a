// Finds out what a device really computes, which its advertised properties do not tell.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/shader.hpp"
#include "backend/vulkan/probes.hpp"
#include "ir/kernel.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace bridle::vulkan {

struct Findings {
  spirv::Options options;
  std::set<Probe> inexact;  ///< What is wrong even when mended.

  /// An op of this kernel that the device cannot compute exactly, such as "f32 div".
  std::optional<std::string> first_inexact(const ir::Kernel& kernel) const;
  /// For people: a sentence each.
  std::vector<std::string> describe() const;
};

/// Compiles a kernel for the device under test, as if that much had been found.
using Compiler = std::function<std::unique_ptr<backend::Program>(const ir::Kernel&, const backend::Variant&,
                                                                 const spirv::Options&)>;

/// Throws `unsupported` if no result of the device can be trusted. The thread must be in a default FloatMode.
Findings self_test(const Compiler& compile, const spirv::Options& advertised = {});

}  // namespace bridle::vulkan
