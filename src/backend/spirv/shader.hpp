// Native IR as a Vulkan compute shader. Needs no device, and keeps no state between calls.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/interface.hpp"
#include "ir/kernel.hpp"
#include "passes/prepare.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace bridle::spirv {

/// The device that a shader is for, and how its inputs lie there.
struct Options {
  passes::Target target;
  /// A power of two. The pipeline must ask for full subgroups.
  std::uint32_t subgroup_size = 32;
  std::uint32_t workgroup_bytes = 32 << 10;
  bool wide_workgroup_atomics = true;  ///< On 64 bits of a workgroup's memory.
  /// The device silently ends loops once a shader has made too many turns. The shader then finds out whether
  /// that happened, and says so in its Ledger.
  bool capped_loops = false;
  /// The device goes on computing a loop's values in lanes that have left it, so only what its compiler keeps
  /// in a register of its own is right after the loop.
  bool overwrites_loop_values = false;
  /// Hides every result from the driver: slower, but it leaves its optimiser nothing to go wrong on.
  bool hide_results = false;
  std::vector<std::uint32_t> windowed;  ///< The inputs that are read through a Bindings::Window, in order.
};

/// Where an emitted value belongs is known only once all the elements before it have run. So a kernel that
/// emits has two shaders, which run the same slice in turn.
enum class Pass : std::uint8_t {
  run,    ///< Does all that the kernel does, but only counts what it emits.
  write,  ///< Writes what it emits. Its only other effect is on the addressed outputs that it also reads.
};

/// How a kernel's shaders share out its elements. A *tile* is what a workgroup runs in one round.
struct Layout {
  std::uint32_t lanes = 1;  ///< The consecutive elements of an invocation in a tile: a power of two.
  /// If the code names rows, an invocation instead runs a *stack* of this many elements of one column. Else
  /// 0.
  std::uint32_t stack = 0;
  std::uint32_t group = workgroup_size;    ///< The invocations of a workgroup.
  std::uint32_t most_lanes = 1;            ///< That the kernel could have, or its tallest stack.
  std::uint32_t most_rounds = 1;           ///< Of Header::rounds: a power of two.
  std::uint32_t bundle = 1;                ///< Its elements.
  std::uint64_t outside_local_bytes = 0;   ///< An invocation's local arrays, if they lie in device memory.
  std::vector<std::uint32_t> start_bytes;  ///< Of each of an emitter's `starts`.
  std::vector<bool> read_at_own;           ///< Whether each input is read at the element's own cell.
  std::vector<bool> gathered;              ///< And whether at a computed one.
  std::vector<bool> fetched;               ///< Whether each output is addressed, and read.

  std::uint32_t tile() const { return lanes * group; }
  /// As a Form has it.
  std::uint32_t width() const { return stack != 0 ? stack : lanes; }
};

/// It is given what interface.hpp describes. Unless its elements are long, all that an invocation runs must
/// have the worst case of one short element, or take just one round.
struct Shader {
  std::vector<std::uint32_t> words;  ///< SPIR-V 1.5, for Vulkan 1.2.
  Layout layout;
  /// What every element counts whichever way it goes. The Ledger leaves it out, so a kernel that never
  /// diverges needs no atomics.
  std::uint64_t fixed_work = 0;
  unsigned nesting = 0;           ///< Of its branches and loops.
  std::uint64_t live_values = 0;  ///< The most that an invocation needs at once.
  bool uses_f64 = false;
};

/// `native` is what passes::prepare made of `kernel` for `variant` and the options' target.
Shader translate(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
                 const Options& options = {}, Pass pass = Pass::run);

std::string disassemble(const Shader& shader);

}  // namespace bridle::spirv
