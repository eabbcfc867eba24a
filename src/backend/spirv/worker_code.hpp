// Native IR as the resident worker's bytecode. Needs no device.
#pragma once

#include "backend/spirv/worker_format.hpp"
#include "ir/kernel.hpp"

#include <optional>
#include <vector>

namespace bridle::spirv::worker {

/// A u64 that the host works out for each run.
struct Constant {
  enum class Kind : std::uint8_t {
    literal,
    value,  ///< Of the prologue.
    input,  ///< These three are addresses.
    output,
    leaves,  ///< Of a reduction, with a cell for each element.
  };
  Kind kind = Kind::literal;
  std::uint32_t index = 0;
  std::uint64_t added = 0;

  auto operator<=>(const Constant&) const = default;
};

struct Bytecode {
  std::vector<Constant> constants;
  std::vector<std::uint32_t> code;
  std::uint64_t fixed_work = 0;      ///< Of each element, which the worker does not count.
  std::uint32_t longest_record = 0;  ///< In words.
  bool has_loops = false;
  bool uses_f64 = false;
};

/// Absent if it needs more registers or memory than the worker has.
std::optional<Bytecode> translate(const ir::Kernel& kernel, const ir::Function& native);

}  // namespace bridle::spirv::worker
