// Runs IR on the host, one value at a time, where no element is involved.
#pragma once

#include "ir/kernel.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace bridle::ir {

/// The values of a function's prologue, by id; the others are 0. `arguments` follows Kernel::arguments.
std::vector<Bits> evaluate_prologue(const Function& function, const Library& library,
                                    std::span<const Bits> arguments);

/// What an evaluation has taken.
struct Spent {
  std::uint64_t work = 0;          ///< Counted work.
  std::uint64_t instructions = 0;  ///< The library's too.

  bool exceeds(const Spent& most) const { return work > most.work || instructions > most.instructions; }
};

struct Evaluation {
  std::vector<Bits> results;
  Spent spent;
  std::optional<std::uint32_t> fault_site;
};

/// What one of the library's functions gives.
Evaluation evaluate_call(const Library& library, std::size_t function, std::span<const Bits> params);

/// What the entry of a kernel yields whose only arrays are constant. It gives up soon after it exceeds
/// `most`.
Evaluation evaluate(const Kernel& kernel, const Library& library, Spent most);

}  // namespace bridle::ir
