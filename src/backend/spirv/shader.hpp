// Native IR as a Vulkan compute shader. Needs no device, and keeps no state between calls.
#pragma once

#include "backend/backend.hpp"
#include "ir/kernel.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace bridle::spirv {

/// The most elements that one invocation runs. A dispatch starts at a multiple of it, and every array on the
/// device is padded to one, even an empty array.
inline constexpr std::uint32_t max_lanes = 4;

struct Options {
  /// The device silently ends loops once a shader has made too many turns. The shader then finds out whether
  /// that happened, and says so in its Ledger.
  bool capped_loops = false;
  /// Hides every bool from the driver: slower, but it leaves its optimiser less to go wrong on.
  bool hide_conditions = false;
};

/// It is given what interface.hpp describes.
struct Shader {
  std::vector<std::uint32_t> words;  ///< SPIR-V 1.5, for Vulkan 1.2.
  std::uint32_t elements_per_group = 0;
  /// What every element counts whichever way it goes. The Ledger leaves it out, so a kernel that never
  /// diverges needs no atomics.
  std::uint64_t fixed_work = 0;
  unsigned nesting = 0;  ///< Of its branches and loops.
  bool uses_f64 = false;
};

/// `native` is what passes::prepare made of `kernel` for `variant`.
Shader translate(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
                 const Options& options = {});

std::string disassemble(const Shader& shader);

}  // namespace bridle::spirv
