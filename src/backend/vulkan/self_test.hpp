// Finds out what a device really computes, which its advertised properties do not tell.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/shader.hpp"
#include "ir/kernel.hpp"
#include "passes/prepare.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::vulkan {

struct Findings {
  passes::Target target;
  spirv::Options options;
  std::set<ir::Op> inexact;  ///< The float ops that are wrong even when mended.

  /// The name of an op of this kernel that the device cannot compute exactly.
  std::optional<std::string_view> first_inexact(const ir::Kernel& kernel) const;
  /// For people: a sentence each.
  std::vector<std::string> describe() const;
};

/// Compiles a kernel for the device under test, as if that much had been found.
using Compiler = std::function<std::unique_ptr<backend::Program>(const ir::Kernel&, const backend::Variant&,
                                                                 const Findings&)>;

/// Throws `unsupported` if no result of the device can be trusted. The thread must be in a default FloatMode.
Findings self_test(const Compiler& compile);

}  // namespace bridle::vulkan
