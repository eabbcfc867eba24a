// An `emit`, in either pass.
#pragma once

#include "backend/spirv/array.hpp"
#include "backend/spirv/parameters.hpp"
#include "backend/spirv/shader.hpp"

#include <span>
#include <vector>

namespace bridle::spirv {

/// Made at the shader's start. What it is given must outlive it.
class Emitter {
 public:
  /// Reads its part of the Bindings.
  Emitter(Parameters& parameters, std::span<const ir::Buffer> columns, const Layout& layout,
          std::uint32_t start_bytes, Pass pass);

  /// Every invocation must get to both, with an element or without. `offset` is that of its first lane.
  void start_round(Number offset);
  void end_round(Number offset);

  /// The bits of each component of each column.
  void emit(const Words& bits);

 private:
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
  /// The values that the invocation has emitted in this round, or in Pass::write, the cell of the next.
  Variable next_;
};

}  // namespace bridle::spirv
