// Sets this thread's floating-point mode for a scope, so that results neither depend on the caller's nor
// change it.
#pragma once

#include <cfenv>
#include <cstdint>

namespace bridle {

class FloatMode {
 public:
  enum class Subnormals : std::uint8_t { kept, flushed };

#if defined(__x86_64__)
  static constexpr bool can_flush = true;
#else
  static constexpr bool can_flush = false;
#endif

  /// Whether that is the language's rule for f32. An emulator may flush a product that would round up to the
  /// least normal. A sum so small is exact, and so is safe either way.
  static bool flushes_after_rounding();

  /// Rounds to nearest, with traps off. `flushed` has an effect only if `can_flush`.
  explicit FloatMode(Subnormals subnormals = Subnormals::kept);
  ~FloatMode();
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
#if defined(__x86_64__)
  unsigned saved_;
#else
  std::fenv_t saved_;
#endif
};

}  // namespace bridle
