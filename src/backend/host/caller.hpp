// Makes a kernel's calls of host functions, for both CPU devices.
#pragma once

#include "backend/backend.hpp"

#include <bridle/host.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace bridle::host {

/// How far a cancel has cut a thread's work.
///
/// One that comes during a call may be the function's own. The group's elements up to that one then get a
/// short grace in which to end, and those after it make no more calls and store nothing.
struct Cut {
  std::uint64_t first = saturated;  ///< Of the group.
  std::uint64_t end = saturated;    ///< The first element that is dropped.
  std::uint64_t grace = 0;          ///< The work at which the group is abandoned after all.
};

/// The elements that run side by side, as the device keeps them.
struct Group {
  std::size_t lanes;
  const std::uint32_t* locals;
  std::size_t lane_step;  ///< In words, from one lane's locals to the next's.
  std::size_t word_step;
};

/// For one thread at a time.
class Caller {
 public:
  Caller(const ir::Kernel& kernel, const backend::Job& job, Group group);

  /// A row of lanes for each operand of the op `host`, and then for each of its results.
  ir::Bits* rows() { return rows_.data(); }
  const Cut& cut() const { return cut_; }
  /// Whether a group must stop, now that its part has counted `work`.
  bool is_cancelled(std::uint64_t work) const { return *job_.cancel && work >= cut_.grace; }

  /// Makes Kernel::host_calls[index] in the active lanes, in order, and gives `work` with their cost added.
  /// Lane 0 is element `first`; the group is abandoned if the cut then ends there.
  std::uint64_t call(std::size_t index, std::uint64_t first, std::span<const std::uint8_t> active,
                     std::uint64_t work) noexcept;

  /// Gives the part's fault its message, if it is a host function's.
  void end_part(backend::Tally& tally);

 private:
  bool call_in_lane(const ir::HostCall& call, std::size_t lane, std::uint64_t element,
                    std::uint64_t& cost) noexcept;
  std::optional<HostFailure> attempt(const ir::HostCall& call, std::size_t lane, std::uint64_t& cost);
  std::optional<HostFailure> gather(const ir::HostCall& call, std::size_t lane);
  ir::Bits local(std::size_t lane, std::size_t first, std::size_t position, DataType type) const;

  const ir::Kernel& kernel_;
  const backend::Job& job_;
  Group group_;
  std::vector<ir::Bits> rows_;
  std::vector<std::byte> packed_;  // One lane's arguments.
  std::vector<HostArgument> arguments_;
  Cut cut_;
  std::uint64_t failed_element_ = saturated;  // The part's lowest.
  HostFailure failure_;
};

}  // namespace bridle::host
