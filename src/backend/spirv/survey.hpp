// What is decided about a kernel before any of it is translated.
#pragma once

#include "backend/spirv/shader.hpp"

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

namespace bridle::spirv {

struct Survey {
  Survey(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
         const Options& options);

  Layout layout;
  /// The input and the component of each `load_own`.
  std::set<std::pair<std::uint64_t, std::uint32_t>> own_loads;
  bool loads_early = false;  ///< Whether those are all made before the first lane runs.
  /// Whether the lanes are written twice: once without a test of each, for where all have an element.
  bool has_untested_copy = false;
  /// The most values that an element adds to each emitter; saturated if a loop adds any.
  std::vector<std::uint64_t> most_emitted;
  /// Whether each table is only ever added 1, and by short elements: then 32 bits hold a workgroup's share.
  std::vector<bool> only_counted;
};

}  // namespace bridle::spirv
