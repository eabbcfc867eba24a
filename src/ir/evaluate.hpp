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

/// What one of the library's functions gives.
Bits evaluate_call(const Library& library, std::size_t function, std::span<const Bits> params);

struct Evaluation {
  std::vector<Bits> results;
  bool out_of_fuel = false;
  std::optional<std::uint32_t> fault_site;
};

/// What the entry of a kernel yields whose only arrays are constant. Its counted work is taken from `fuel`.
Evaluation evaluate(const Kernel& kernel, const Library& library, std::uint64_t& fuel);

}  // namespace bridle::ir
