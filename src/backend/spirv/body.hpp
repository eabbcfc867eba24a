// One element's code: the regions of native IR as structured SPIR-V.
#pragma once

#include "backend/spirv/emitter.hpp"
#include "backend/spirv/meter.hpp"
#include "backend/spirv/reducer.hpp"
#include "backend/spirv/storage.hpp"
#include "backend/spirv/table.hpp"
#include "ir/function.hpp"

#include <cstdint>
#include <vector>

namespace bridle::spirv {

/// What the elements of an invocation share. It owns nothing.
struct Invocation {
  Module& module;
  const ir::Function& function;
  const Scope& uniforms;
  Meter& meter;
  Storage& storage;
  std::vector<Reducer>& reducers;
  std::vector<Table>& tables;
  std::vector<Emitter>& emitters;
  Pass pass;
  bool long_elements;
};

/// Gives the work that the element counts whichever way it goes, which the meter is not told of. `element` is
/// of the kernel's cell type.
std::uint64_t emit_body(const Invocation& invocation, std::uint32_t lane, Number element);

/// Likewise, for `height` elements from `top` down its column. Each takes what it can from the one above.
std::uint64_t emit_stack(const Invocation& invocation, Number top, Number row_length, std::uint32_t height);

}  // namespace bridle::spirv
