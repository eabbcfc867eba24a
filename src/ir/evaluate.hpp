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

struct Evaluation {
  Bits result = 0;
  bool out_of_fuel = false;
  std::optional<std::uint32_t> fault_site;
};

/// What a function that touches no array yields. Its counted work is taken from `fuel`.
Evaluation evaluate(const Function& function, const Library& library, std::span<const Bits> params,
                    std::uint64_t& fuel);

}  // namespace bridle::ir
