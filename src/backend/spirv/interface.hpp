// What the host and a shader exchange. Plain data.
//
// A shader's parameters are 32-bit words: a Header, each input's address, each output's, and the uniforms.
// The first `pushed_words` are push constants. The others lie in device memory, right after the Ledger.
#pragma once

#include "backend/backend.hpp"
#include "ir/function.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bridle::spirv {

/// As many as every Vulkan device takes.
inline constexpr std::size_t pushed_words = 32;

/// The parameters that differ between the dispatches of one job.
struct Header {
  std::uint32_t first = 0;  ///< The first element to run.
  std::uint32_t end = 0;    ///< The one after the last.
  std::uint64_t allowance = 0;
  std::uint64_t ledger = 0;  ///< Its address.
  std::uint32_t zero = 0;    ///< Which the driver cannot know.
  std::uint32_t unused = 0;
};

/// What some dispatches counted. The host zeroes it before the first.
struct Ledger {
  /// Atomics on one cache line take turns, so the workgroups spread their work over many.
  struct alignas(128) Counter {
    std::uint64_t work;
  };
  static constexpr std::uint32_t counter_count = 64;

  /// The work that long elements have handed in while still running.
  std::uint64_t early_work;
  /// The largest ~(element << 32 | x) of the first fault of any element. Both therefore come from the lowest
  /// element, with no lock between them.
  std::uint64_t fault_site;
  std::uint64_t fault_detail;
  /// Not zero if the device ended a loop early. The work is then a lower bound, and all else is worthless.
  std::uint64_t cut_short;
  std::array<Counter, counter_count> counters;

  /// Without the shader's fixed work.
  backend::Tally tally() const;
};

/// At least `pushed_words`, of which the Header's are left zero. `prologue` is from ir::evaluate_prologue.
std::vector<std::uint32_t> pack_parameters(std::span<const std::uint64_t> addresses,
                                           const ir::Values& uniforms, std::span<const ir::Bits> prologue);

}  // namespace bridle::spirv
