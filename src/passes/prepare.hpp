// The way from checked IR to the native IR that the cpu and gpu backends translate.
#pragma once

#include "base/limits.hpp"
#include "ir/kernel.hpp"

#include <optional>
#include <vector>

namespace bridle::passes {

/// What a device computes exactly as the language says. The rest is mended in the IR.
struct Target {
  bool flushes_f32 =
      true;  ///< Operands and results of f32 add, sub, mul and fma. Mended in f64 and by masks.
  bool exact_divide = true;    ///< In f32, a flushed quotient too. Mended by refining, or in f64.
  bool exact_root = true;      ///< In f32. Likewise.
  bool fused_fma = true;       ///< In both widths. Mended with f64 sums and products.
  bool exact_rounding = true;  ///< floor, ceil, trunc and round, the sign of a zero too. Mended by adding.
  std::size_t unrolling_growth = 0;  ///< The weight that unrolling loops may add.
  /// A choice between floats stays as it is written. A driver may make it a `max` of its own, with other
  /// zeros.
  bool keeps_choices = false;
  /// The code is for a shader of its own, which gains from fewer branches and takes an ir::Coordinate.
  bool is_shader = false;
  std::uint64_t most_instructions = most_native_instructions;  ///< Lower for an untrusted job on a GPU.
};

/// `covered[k]` promises that input k holds a value at every element's own index, and at its flat index, so
/// that such reads need no guard. Throws `unsupported` for a kernel that is too large to compile.
ir::Function prepare(const ir::Kernel& kernel, const std::vector<bool>& covered, const Target& target);

/// The one of Kernel::arguments that is the length of the domain's last axis, if it has several.
std::optional<std::size_t> row_length_argument(const ir::Kernel& kernel);

/// Whether the kernel has an op that is mended for the target.
bool needs_mends(const ir::Kernel& kernel, const Target& target);

/// Native IR for one step of a reduction's or a scan's tree. Its params are the words of the earlier part and
/// then those of the later; it yields as many. That is one word, but two for Combine::first_max.
ir::Function prepare_combine(const ir::Collector& collector, const Target& target);

}  // namespace bridle::passes
