// The resident worker's shader, which takes jobs from a ring until it leaves.
#pragma once

#include "backend/spirv/shader.hpp"

#include <cstdint>
#include <vector>

namespace bridle::spirv::worker {

/// One stay of the worker.
struct Shift {
  std::uint64_t packets = 0;  ///< These two are addresses.
  std::uint64_t answers = 0;
  std::uint32_t first_job = 0;
  std::uint32_t most_idle_polls = 0;  ///< In a row. With 0 it leaves as soon as the ring is empty.
  /// It leaves once it has spent this many, which bounds its time and its loops' turns. A poll takes a few.
  std::uint32_t steps = 0;
};

Shader make_shader(bool has_f64);
std::vector<std::uint32_t> pack(const Shift& shift);

}  // namespace bridle::spirv::worker
