// The worker's instructions before they have registers, and the step that gives them some.
#pragma once

#include "backend/spirv/worker_format.hpp"

#include <array>
#include <vector>

namespace bridle::spirv::worker {

struct Operand {
  std::uint32_t number = element_register;
  bool is_constant = false;

  bool operator==(const Operand&) const = default;
};

struct Draft {
  Code code;
  std::array<Operand, 4> operands;  ///< d, a, b and c.
  std::uint32_t n = 0;              ///< A jump's is the place of a draft.
};

/// Renumbers `count` registers, so that those that are never live together share one. The element's and the
/// locals' stay. Tells whether the worker has enough.
bool share_registers(std::vector<Draft>& drafts, std::uint32_t count);

}  // namespace bridle::spirv::worker
