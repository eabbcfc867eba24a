// A lowered expression, and what the form of its source says about it. Verdicts and prices rest on that form,
// and never on what a pass might prove, so that a cleverer compiler changes neither.
#pragma once

#include "ir/function.hpp"

#include <cstdint>
#include <optional>

namespace bridle::lang {

enum class Form : std::uint8_t {
  fixed,   ///< Static: built from literals, consts, params and sizes. Its value is in the prologue.
  shared,  ///< The same in every element.
  own,     ///< One of the entry's indices.
  near,    ///< One of those, plus or minus shared values.
  varying,
};

struct Operand {
  /// A variable plus static offsets. It is worked out only for the bounds of a `for`.
  struct Anchor {
    std::uint32_t variable;
    ir::Value base;
    ir::Value offset;  ///< An i64.
  };

  /// Absent where an expression gives nothing, or where no element that goes on can look at it.
  std::optional<ir::Value> value;
  Form form = Form::varying;
  unsigned axis = 0;  ///< Of an own or near index.
  std::optional<Anchor> anchor;

  bool is_shared() const { return form <= Form::shared; }
  bool is_near() const { return form == Form::own || form == Form::near; }
};

/// The form of something computed from values of these forms.
constexpr Form combined(Form a, Form b) {
  const Form wider = a < b ? b : a;
  return wider <= Form::shared ? wider : Form::varying;
}

}  // namespace bridle::lang
