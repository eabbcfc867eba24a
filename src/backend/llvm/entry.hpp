// What the generated code and its caller agree on.
#pragma once

#include "ir/kernel.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>

namespace bridle::cpu {

/// Elements run in groups. A group is several vectors side by side, whose independent work hides latency.
struct GroupShape {
  unsigned vector_lanes;
  unsigned vectors;
  bool mask_registers;  ///< Otherwise a condition is a vector of all-ones and zeros.

  unsigned lanes() const { return vector_lanes * vectors; }
};

/// Where each of a run's numbers and addresses stands in Entry's `slots`. The uniforms come first.
struct SlotLayout {
  std::size_t uniforms;
  std::size_t inputs;
  std::size_t outputs;

  /// Its first value. Even an empty input has one there that can be read.
  std::size_t input(std::size_t k) const { return uniforms + 3 * k; }
  std::size_t input_length(std::size_t k) const { return input(k) + 1; }
  /// These two point at element `first`'s value, and must hold whole groups.
  std::size_t own_input(std::size_t k) const { return input(k) + 2; }
  std::size_t output(std::size_t k) const { return input(inputs) + k; }
  std::size_t size() const { return output(outputs); }
};

/// The first fault of the lowest element so far.
struct FaultRecord {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t element = none;
  std::uint32_t site = 0;
  std::uint32_t detail = 0;
};

/// Runs one or more groups, in each of which the first `live_lanes` are elements, and gives the work. It
/// stops early once that is past `allowance`. If `stream` is 1, outputs are aligned to a vector and bypass
/// the cache.
using Entry = std::uint64_t (*)(const std::uint64_t* slots, std::uint32_t first, std::uint32_t groups,
                                std::uint32_t live_lanes, std::uint32_t stream, std::uint64_t allowance,
                                FaultRecord* fault);

/// Native IR, and how it is to be laid over the processor's vectors.
struct Blueprint {
  const ir::Kernel& kernel;
  ir::Function function;
  ir::Values uniforms;
  GroupShape shape;
  bool long_elements;

  SlotLayout layout() const { return {uniforms.size(), kernel.inputs.size(), kernel.outputs.size()}; }
};

}  // namespace bridle::cpu
