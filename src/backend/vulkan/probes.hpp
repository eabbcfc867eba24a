// The kernels and operands of the self-test. They need no device.
#pragma once

#include "ir/kernel.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace bridle::vulkan {

/// An op on 32-bit operands.
struct Probe {
  ir::Op op;
  ir::Type operand = ir::Type::f32;
  ir::Type result = ir::Type::f32;
};

/// Every op that takes or gives an f32 and that a device could get wrong.
std::span<const Probe> float_probes();

/// Three inputs of u32, and an output of u32 for each probe.
ir::Kernel probe_kernel(std::span<const Probe> probes);

/// Its inputs: the same on every call.
using Operands = std::array<std::vector<std::uint32_t>, 3>;
Operands probe_operands();

/// What it should store for one element.
std::uint32_t expected_result(const Probe& probe, const Operands& operands, std::size_t element);

/// One input and one output of u32. An element makes as many turns as its input says, in which it sets a
/// value, at first 0, to 3 times itself xor the turn's number. No driver has a formula for that.
ir::Kernel loop_kernel();
std::uint32_t expected_after(std::uint32_t turns);

}  // namespace bridle::vulkan
