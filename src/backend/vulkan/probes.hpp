// The kernels and operands of the self-test. They need no device.
#pragma once

#include "ir/kernel.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace bridle::vulkan {

struct Probe {
  ir::Op op;
  ir::Type operand = ir::Type::f32;
  ir::Type result = ir::Type::f32;

  auto operator<=>(const Probe&) const = default;
};

/// Every op that takes or gives a float and that a device could get wrong.
std::span<const Probe> float_probes();

/// Three inputs, each of whose cells is a u64 for 32-bit operands and another for 64-bit ones. A cell of its
/// one output has a u64 for each probe.
ir::Kernel probe_kernel(std::span<const Probe> probes);

/// Its inputs: the same on every call.
using Column = std::vector<ir::Bits>;
using Operands = std::array<Column, 3>;
Operands probe_operands();

/// The bits of one element's operands for a probe, as they are loaded.
std::array<ir::Bits, 3> operands_of(const Probe& probe, const Operands& operands, std::size_t element);

/// What it should store, given those.
ir::Bits expected_result(const Probe& probe, std::array<ir::Bits, 3> operands);

/// One input and one output of u64. An element makes as many turns as its input says, in which it sets a u32,
/// at first 0, to 3 times itself xor the turn's number. No driver has a formula for that.
ir::Kernel loop_kernel();
std::uint32_t expected_after(std::uint32_t turns);

}  // namespace bridle::vulkan
