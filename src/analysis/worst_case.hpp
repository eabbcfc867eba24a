// The most that one element can count, known before it runs.
#pragma once

#include "ir/kernel.hpp"

#include <cstdint>
#include <optional>
#include <span>

namespace bridle::analysis {

struct WorstCase {
  struct NegativeLimit {
    std::uint32_t site;
    std::int64_t limit;
  };

  std::optional<std::uint64_t> ops;  ///< Absent if it depends on an argument that is not known. It saturates.
  std::optional<NegativeLimit> negative_limit;
};

/// Takes the dearer arm of every branch and every loop to its limit, and takes no jump as saving anything. It
/// reads the checked IR, so no pass can change it.
WorstCase element_worst_case(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments);

}  // namespace bridle::analysis
