// The bounds on what a source may ask of the compiler. They are counted sizes, never times, so that a verdict
// is the same on every machine.
#pragma once

#include <cstdint>

namespace bridle {

struct Limits {
  std::uint64_t source_bytes = std::uint64_t{2} << 20;
  /// Names, numbers and symbols.
  std::uint64_t tokens = 200'000;
  /// Brackets, blocks and calls, after inlining. It bounds the compiler's own recursion.
  unsigned nesting = 256;
  /// After inlining; and again for evaluating all constants.
  std::uint64_t operations = std::uint64_t{1} << 20;
  /// Of reading, checking and lowering together, as lang/effort.hpp counts them.
  std::uint64_t steps = std::uint64_t{3} << 20;
  /// Of one type; and again of the arrays that an element holds in memory at once, since every lane of every
  /// thread has its own.
  std::uint32_t local_bytes = std::uint32_t{64} << 10;
};

/// The most instructions, with the library's inlined, that are handed to LLVM or to a GPU's driver. Their
/// time and memory grow faster than a kernel does. The interpreter takes any kernel.
inline constexpr std::uint64_t most_native_instructions = std::uint64_t{1} << 16;

/// The turns of a loop that needs a limit and names none.
inline constexpr std::uint32_t default_loop_limit = 1024;

}  // namespace bridle
