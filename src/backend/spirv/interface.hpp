// What the host and a shader exchange. Plain data.
//
// A shader's parameters are 32-bit words: a Header, the Bindings, and the uniforms. The first `pushed_words`
// are push constants. The others lie in device memory, right after the Ledger.
#pragma once

#include "backend/backend.hpp"
#include "ir/function.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace bridle::spirv {

/// As many as every Vulkan device takes.
inline constexpr std::size_t pushed_words = 32;
/// Unless a Form has another.
inline constexpr std::uint32_t workgroup_size = 256;

/// The most elements of an invocation, and leaves of a sheaf.
inline constexpr std::uint32_t spare_cells = backend::Form::most_gpu_width;
/// The most that an invocation's elements have in one array, if there are several. With more, neighbours
/// would share too few cache lines.
inline constexpr std::uint64_t most_run_bytes = 48;

/// Every array on the device starts at a multiple of 16 bytes, and has this much room past its end. Before an
/// input lies a cell of zeros, which is read in place of any that is not valid.
inline std::uint64_t spare_bytes(const ir::Buffer& buffer) {
  return buffer.scan ? spare_cells * buffer.cell_bytes() : buffer.cell_bytes() + most_run_bytes;
}

/// A dispatch runs a *slice* of a job. An element's *offset* is its place in the slice.
struct Header {
  std::uint64_t first = 0;  ///< The slice's first element: a multiple of the Layout's lanes.
  std::uint64_t allowance = 0;
  std::uint64_t ledger = 0;  ///< Its address.
  std::uint32_t count = 0;   ///< Of the slice's elements: at most 2^31.
  std::uint32_t rounds = 1;  ///< The tiles that each workgroup runs, one after another.
  std::uint32_t zero = 0;    ///< Which the driver cannot know.
};
inline constexpr std::size_t header_words = 9;

/// Addresses, unless said otherwise. A *bundle* is the elements that one subgroup runs in one round. An
/// array's address is where its cell 0 would be: only the cells of the slice's own elements need be there.
struct Bindings {
  /// The pieces of an input that a slice can read at computed places, packed in order. A read that would fall
  /// outside the window gives zeros, so no mistake in finding the pieces can reach other memory.
  struct Window {
    static constexpr std::size_t most_pieces = 4;
    struct Piece {
      std::uint64_t first = saturated;  ///< In the input. An unused piece has this default.
      std::uint64_t shift = 0;          ///< How many cells earlier it lies in the window.
    };

    std::uint64_t address = 0;
    std::uint64_t cells = 0;
    std::array<Piece, most_pieces> pieces;
  };

  struct Table {
    std::uint64_t address = 0;
    std::uint32_t words = 0;  ///< Their number, if it is small.
  };

  struct Emitter {
    /// For each invocation and round, how many values come before its own in their bundle.
    std::uint64_t starts = 0;
    /// A u64 for each bundle. The shader that runs the kernel leaves there how many values it emits, and the
    /// one that writes them needs the running sums of that.
    std::uint64_t counts = 0;
    /// The slice's values from number `skipped` on are written, as many as there is `room` for.
    std::uint64_t skipped = 0;
    std::uint32_t room = 0;
    std::vector<std::uint64_t> columns;
  };

  /// A slice is cut into *bands* of as many rows as a stack is high, which start where the slice does. Each
  /// has an invocation for each column.
  struct Stacks {
    std::uint32_t row_length = 1;
    std::uint32_t count = 0;

    static Stacks of_slice(std::uint64_t elements, std::uint64_t row_length, std::uint32_t height);
  };

  std::optional<Stacks> stacks;  ///< If the Layout has a `stack`.
  /// If the Layout has `outside_local_bytes`: that many for each invocation.
  std::optional<std::uint64_t> locals;
  std::vector<std::uint64_t> inputs;
  std::vector<Window> windows;  ///< For each input that Options::windowed names.
  std::vector<std::uint64_t> outputs;
  std::vector<std::uint64_t> totals;  ///< Of each reduction: a cell for each bundle.
  std::vector<Table> tables;
  std::vector<Emitter> emitters;
};

/// What a dispatch counted. The host zeroes it before.
struct Ledger {
  /// Atomics on one cache line take turns, so the workgroups spread their work over many.
  struct alignas(128) Counter {
    std::uint64_t work;
  };
  static constexpr std::uint32_t counter_count = 64;

  /// The work that long elements have handed in while still running.
  std::uint64_t early_work;
  /// The largest ~(offset << 32 | x) of the first fault of any element. All therefore come from the lowest
  /// element, with no lock between them.
  std::uint64_t fault_site;
  std::uint64_t fault_detail_low;
  std::uint64_t fault_detail_high;
  /// Not zero if the device ended a loop early. The work is then a lower bound, and all else is worthless.
  std::uint64_t cut_short;
  std::array<Counter, counter_count> counters;

  /// Without the shader's fixed work. `first` is the Header's.
  backend::Tally tally(std::uint64_t first) const;
};

/// Builds a shader's parameters.
class Packer {
 public:
  explicit Packer(const Header& header);

  Packer& add(ir::Type type, ir::Bits bits);
  Packer& add(const Bindings& bindings);
  /// `prologue` is from ir::evaluate_prologue.
  Packer& add(const ir::Values& uniforms, std::span<const ir::Bits> prologue);

  /// At least `pushed_words`.
  std::vector<std::uint32_t> words() const;

 private:
  std::vector<std::uint32_t> words_;
};

}  // namespace bridle::spirv
