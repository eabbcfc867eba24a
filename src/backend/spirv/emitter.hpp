// An `emit`, in either pass.
#pragma once

#include "backend/spirv/array.hpp"
#include "backend/spirv/parameters.hpp"
#include "backend/spirv/shader.hpp"

#include <optional>
#include <span>
#include <vector>

namespace bridle::spirv {

/// Made at the shader's start. What it is given must outlive it.
class Emitter {
 public:
  /// Reads its part of the Bindings.
  Emitter(Parameters& parameters, std::span<const ir::Buffer> columns, const Layout& layout,
          std::uint32_t start_bytes, Pass pass);

  /// In Pass::write. Several lanes write their values far from a neighbour's, so a bundle's are better
  /// gathered in the workgroup's memory first. That is done if they fit `free_bytes`, which it lowers.
  void ask_for_stage(std::uint64_t most_emitted, std::uint32_t& free_bytes);

  /// Every invocation must get to both, with an element or without. `offset` is that of its first lane.
  void start_round(Number offset);
  void end_round(Number offset);

  /// The bits of each component of each column.
  void emit(const Words& bits);

 private:
  void write(Number cell, const Words& bits) const;
  void empty_stage(Number offset) const;
  /// Of the subgroup's part of the stage.
  Number stage_start() const;

  const Parameters& parameters_;
  Module& module_;
  const Layout& layout_;
  Pass pass_;
  // In the Bindings' order.
  Array starts_;
  Array counts_;
  Number skipped_;
  Number room_;
  std::vector<Array> columns_;
  /// The values that the invocation has emitted in this round. In Pass::write, the place of the next: on the
  /// stage, or else in the columns.
  Variable next_;

  std::vector<List> stage_;        ///< For each component of each column.
  std::uint32_t most_staged_ = 0;  ///< By one invocation.
  std::optional<Number> earlier_;  ///< The slice's values before this round's bundle.
  std::optional<Number> through_;  ///< And with its own.
};

}  // namespace bridle::spirv
