// The most that one element can count, known before it runs.
#pragma once

#include "ir/kernel.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <span>

namespace bridle::analysis {

struct WorstCase {
  struct NegativeLimit {
    std::uint32_t site;
    std::int64_t limit;
  };

  std::optional<std::uint64_t> ops;  ///< Absent if it depends on an argument that is not known. It saturates.
  std::uint64_t emitted_bytes = 0;   ///< It has a meaning only if `ops` has.
  std::optional<NegativeLimit> negative_limit;
};

/// Takes the dearer arm of every branch and every loop to its limit, and takes no jump as saving anything. It
/// reads the checked IR, so no pass can change it.
WorstCase element_worst_case(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments);

/// Where the worst case is spent, by Span::begin. A helper's places count for all its calls.
struct Costs {
  struct Loop {
    Span span;
    std::uint64_t ops = 0;  ///< With all that is inside it.
  };
  std::map<std::uint32_t, std::uint64_t> places;
  std::map<std::uint32_t, Loop> loops;
};

/// For arguments that give a worst case.
Costs worst_case_costs(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments);

}  // namespace bridle::analysis
