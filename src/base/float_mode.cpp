#include "base/float_mode.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace bridle {

#if defined(__x86_64__)

FloatMode::FloatMode(Subnormals subnormals) : saved_(_mm_getcsr()) {
  constexpr unsigned traps_off = 0x1F80;
  constexpr unsigned flush_results_and_operands = 0x8040;
  _mm_setcsr(subnormals == Subnormals::flushed ? traps_off | flush_results_and_operands : traps_off);
}

FloatMode::~FloatMode() { _mm_setcsr(saved_); }

#else

FloatMode::FloatMode(Subnormals /*subnormals*/) : saved_() {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}

FloatMode::~FloatMode() { std::fesetenv(&saved_); }

#endif

bool FloatMode::flushes_after_rounding() {
  static const bool does = [] {
    const FloatMode mode(Subnormals::flushed);
    const volatile float just_above_least = 0x1.000002p-126F;
    const volatile float product = just_above_least * 0x1.fffffcp-1F;
    return can_flush && product != 0;
  }();
  return does;
}

}  // namespace bridle
