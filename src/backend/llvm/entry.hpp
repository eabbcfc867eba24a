// What the generated code and its caller agree on.
#pragma once

#include "ir/kernel.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace bridle::cpu {

inline constexpr unsigned cache_line = 64;

/// The instructions that the code may ask for by name, because LLVM has no portable form of them.
enum class Extension : std::uint8_t { none, avx2, avx512 };

/// Elements run in groups. A group is several vectors side by side, whose independent work hides latency.
struct GroupShape {
  unsigned vector_lanes;
  unsigned vectors;
  bool mask_registers;  ///< Otherwise a condition is a vector of all-ones and zeros.
  Extension extension;
  bool gathers;  ///< The processor has a gather, and it is faster than separate loads.

  unsigned lanes() const { return vector_lanes * vectors; }
  GroupShape one_vector() const { return {vector_lanes, 1, mask_registers, extension, gathers}; }
};

/// Where each of a run's numbers and addresses stands in Entry's `slots`. The uniforms come first.
struct SlotLayout {
  std::size_t uniforms;
  const ir::Kernel& kernel;

  /// Its first value. Even an empty input has one there that can be read.
  std::size_t input(std::size_t k) const { return uniforms + 3 * k; }
  std::size_t input_cells(std::size_t k) const { return input(k) + 1; }
  /// Element `first`'s cell, from which there must be whole groups.
  std::size_t own_input(std::size_t k) const { return input(k) + 2; }
  /// Like `own_input`, but like `input` if the output is addressed.
  std::size_t output(std::size_t k) const { return input(kernel.inputs.size()) + k; }
  /// A cell for each group, which is given the total of the group's leaves.
  std::size_t totals(std::size_t k) const { return output(kernel.outputs.size()) + k; }
  std::size_t table(std::size_t k) const { return totals(kernel.reductions.size()) + 3 * k; }
  /// Of a small table: the words from each of its `table_copies` to the next, or 0 if it has only one.
  std::size_t table_spacing(std::size_t k) const { return table(k) + 1; }
  /// Of a table that is not small: 1 if other threads write it too.
  std::size_t table_is_shared(std::size_t k) const { return table(k) + 2; }
  /// Points at an EmitCursor.
  std::size_t cursor(std::size_t k) const { return table(kernel.tables.size()) + k; }
  /// A row of one u32 for each lane of a group, for each of Kernel::local_words and one more.
  std::size_t locals() const { return cursor(kernel.emitters.size()); }
  /// A long element is abandoned once the call's work is past this.
  std::size_t budget() const { return locals() + 1; }
  /// Points at Job::cancel.
  std::size_t cancel() const { return locals() + 2; }
  /// The rest are for a kernel that calls the host: a HostEntry, its host::Caller, and that one's rows and
  /// cut.
  std::size_t host_entry() const { return cancel() + 1; }
  std::size_t host_caller() const { return cancel() + 2; }
  std::size_t host_rows() const { return cancel() + 3; }
  std::size_t host_cut() const { return cancel() + 4; }
  /// Where a group that has been cut stores its cells of an output.
  std::size_t spare_output(std::size_t k) const { return cancel() + 5 + k; }
  std::size_t size() const {
    return kernel.host_calls.empty() ? host_entry() : spare_output(kernel.outputs.size());
  }
};

/// Neighbouring lanes take turns among this many copies of a table, so that equal keys do not wait for each
/// other.
inline constexpr unsigned table_copies = 4;

/// Where the code appends an emitter's values. Past `count` it may write a group's worth of rubbish.
struct EmitCursor {
  std::uint64_t count = 0;
  /// One for each column. An emitter that is not `in_order` has one more, of a Tag for each value.
  std::byte* const* columns = nullptr;
  /// Unless the emitter is `in_order`, the code calls `make_room` before it appends past this count.
  std::uint64_t limit = 0;
  void (*make_room)(EmitCursor*) noexcept = nullptr;

  /// An element's distance from Entry's `first`.
  using Tag = std::uint16_t;
};

/// The first fault of the lowest element so far.
struct FaultRecord {
  static constexpr std::uint64_t none = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t element = none;
  std::uint64_t detail = 0;
  std::uint32_t site = 0;
};

/// What the code tells its caller, beside the work.
struct Outcome {
  FaultRecord fault;
  /// Written only by a call that stops early: the lanes of the groups that ran to their end.
  std::uint64_t ended_lanes = 0;
};

/// Runs one or more groups, in each of which the first `live_lanes` are elements, and gives the work. No
/// further group starts once that is past `allowance` or the job is cancelled. If `stream` is 1, the outputs
/// that `can_stream` are aligned to a cache line and bypass the cache.
using Entry = std::uint64_t (*)(const std::uint64_t* slots, std::uint64_t first, std::uint32_t groups,
                                std::uint32_t live_lanes, std::uint32_t stream, std::uint64_t allowance,
                                Outcome* outcome);

/// host::Caller::call, with a bit for each active lane.
using HostEntry = std::uint64_t (*)(void* caller, std::uint64_t index, std::uint64_t first,
                                    std::uint64_t active, std::uint64_t work) noexcept;

/// The widest cell that is stored by shuffling whole vectors together.
inline constexpr unsigned most_interleaved = 4;
/// The widest that is moved by transposing, which takes more steps.
inline constexpr unsigned most_transposed = 16;

constexpr bool is_stored_by_vectors(std::uint32_t width) {
  return width <= most_interleaved || (width <= most_transposed && std::has_single_bit(width));
}

/// Native IR, and how it is to be laid over the processor's vectors.
struct Blueprint {
  const ir::Kernel& kernel;
  ir::Function function;
  std::vector<ir::Function> combines;  ///< For each reduction.
  ir::Values uniforms;
  GroupShape shape;
  bool flushes;  ///< The processor flushes subnormals while the code runs.
  bool long_elements;
  bool slow_elements;
  std::vector<bool> small_tables;
  /// For each emitter: no element emits twice, so a group's values come in the order of its lanes.
  std::vector<bool> in_order;
  std::vector<std::size_t> own_inputs;  ///< Those that have a `load_own`.
  bool has_large_frame = false;         ///< Known once it is compiled.

  SlotLayout layout() const { return {uniforms.size(), kernel}; }

  bool calls_host() const { return !kernel.host_calls.empty(); }

  std::uint64_t local_bytes() const {
    return kernel.local_words == 0 ? 0 : (std::uint64_t{kernel.local_words} + 1) * shape.lanes() * 4;
  }

  /// A group must fill whole cache lines, which are neither read before nor soon after.
  bool can_stream(const ir::Buffer& output) const {
    return !calls_host() && !output.addressed && !output.twin && !output.scan &&
           is_stored_by_vectors(output.width) && output.cell_bytes() * shape.lanes() % cache_line == 0;
  }
};

inline unsigned word_bytes(const ir::Collector& collector) { return width(collector.type) / 8; }

inline std::uint64_t as_slot(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace bridle::cpu
