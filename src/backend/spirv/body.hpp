// One element's code: the regions of native IR as structured SPIR-V.
#pragma once

#include "backend/spirv/array.hpp"
#include "backend/spirv/meter.hpp"
#include "backend/spirv/module.hpp"
#include "backend/spirv/parameters.hpp"
#include "ir/function.hpp"

#include <cstdint>
#include <map>
#include <vector>

namespace bridle::spirv {

/// What the elements of an invocation share. It owns nothing.
struct Invocation {
  Module& module;
  const Parameters& parameters;
  Meter& meter;
  const ir::Function& function;
  const std::vector<Array>& inputs;
  const Words& uniforms;  ///< By the IR's value id.
  bool long_elements;
  bool hide_conditions;
};

struct Element {
  std::uint32_t lane = 0;
  Id index = 0;
  std::map<std::uint64_t, Id> loaded;  ///< Its own values, of the inputs where they have been loaded already.
  std::vector<Variable> outputs;       ///< Where it leaves the bits to store.
};

/// Gives the work that the element counts whichever way it goes, which the meter is not told of.
std::uint64_t emit_body(const Invocation& invocation, const Element& element);

}  // namespace bridle::spirv
