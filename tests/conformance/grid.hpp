// Checks operations on many operands with few native compiles.
#pragma once

#include "conformance/operations.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace bridle::test {

/// Every combination of one of `literals`, one of `runs` and one of `elements` is tried.
struct Grid {
  /// Where each operand comes from, and so from which list:
  ///   `l` a literal, which may be folded: `literals`
  ///   `p` a param, which the host may compute with: `runs`
  ///   `u` a read that is the same in every element: `runs`
  ///   `a` a read at the own index: `elements`
  std::string sources;
  std::vector<Operands> literals = {{}};
  std::vector<Operands> runs = {{}};
  std::vector<Operands> elements = {{}};
};

/// Combinations of edge values: all of them, or an even spread where there are more than `most_literals` or
/// `most_runs`. Arrays also get random bit patterns.
Grid edge_grid(const std::vector<DataType>& types, const std::string& sources, std::size_t most_literals,
               std::size_t most_runs);

/// The operations all take the same types. A failure names the operation and its operands.
void expect_operations(const std::string& device, const std::vector<Operation>& operations, const Grid& grid);

}  // namespace bridle::test
