// The shaders that work on the upper levels of collect/tree.hpp's tree. They do not depend on a kernel.
//
// Each invocation does one *task*, on one part of some cells. A *sheaf* is a block of `sheaf_cells` leaves.
#pragma once

#include "backend/spirv/shader.hpp"

#include <cstdint>
#include <vector>

namespace bridle::spirv {

inline constexpr std::uint32_t sheaf_cells = 16;

enum class TreeStep : std::uint8_t {
  /// For each sheaf of `leaves`: puts its total into `totals`.
  fold,
  /// For each pair of blocks of `span` sheaves: leaves the pair's total in the place of its last sheaf. After
  /// that for every span, each of the `totals` is that of the largest block that ends with its sheaf.
  climb,
  /// For each sheaf: turns its `leaves` into running values, given `totals` that have been climbed.
  spread,
};

struct TreeJob {
  std::uint64_t leaves = 0;  ///< An address, as is the next.
  std::uint64_t totals = 0;
  std::uint64_t leaf_count = 0;
  std::uint32_t span = 1;
  std::uint32_t parts = 1;  ///< Of a cell.
};

/// The parameters of a dispatch that does `count` tasks from `first` on.
std::vector<std::uint32_t> pack(const TreeJob& job, std::uint64_t first, std::uint32_t count);

/// Of the collector's width, it depends only on whether a cell has one part.
Shader tree_shader(TreeStep step, const ir::Collector& collector, const passes::Target& target);

}  // namespace bridle::spirv
