// A kernel's indices as straight-line formulas over sets of numbers, with no branch or loop left.
#pragma once

#include "analysis/reach_numbers.hpp"
#include "ir/kernel.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace bridle::analysis {

struct ReachGraph {
  /// A place in `nodes`.
  using Id = std::uint32_t;

  struct Node {
    enum class Kind : std::uint8_t {
      given,     ///< givens[detail].
      anything,  ///< Of the result's type.
      elements,
      computed,  ///< By its op.
      chosen,    ///< (condition, if true, if false)
      either,
      both,
      up_to,  ///< Those of the first that are at least `detail` below one of the second.
      from,   ///< Likewise, above.
    };
    Kind kind;
    /// Earlier nodes. One that is not used is 0, which is given.
    std::array<Id, 3> operands{};
    std::uint32_t detail = 0;
    ir::Type result = ir::Type::boolean;
    ir::Type operand = ir::Type::boolean;
    ir::Op op = ir::Op::constant;
  };

  struct Axis {
    Id index;
    std::uint64_t length;
    ir::Edge edge = ir::Edge::fault;
  };

  struct Read {
    std::uint32_t input = 0;
    std::vector<Axis> axes;
    Id reached = 0;       ///< A bool: whether an element gets here.
    bool is_own = false;  ///< At the element's own cell, if the array has one.
  };

  std::vector<Node> nodes;
  std::vector<Numbers> givens;
  std::vector<Read> reads;
};

/// In time linear in the kernel's size. The thread must be in a default FloatMode.
ReachGraph reach_graph(const ir::Kernel& kernel, std::span<const ir::Bits> arguments,
                       std::span<const std::uint64_t> input_cells);

}  // namespace bridle::analysis
