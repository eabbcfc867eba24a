// A lowered expression, and what the form of its source says about it. Verdicts and prices rest on that form,
// and never on what a pass might prove, so that a cleverer compiler changes neither.
#pragma once

#include "ir/function.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace bridle::lang {

enum class Form : std::uint8_t {
  fixed,   ///< Static: built from literals, consts, params and sizes. Its value is in the prologue.
  shared,  ///< The same in every element.
  own,     ///< One of the entry's indices.
  near,    ///< One of those, plus or minus shared values.
  varying,
};

/// Where a column lies that is too long to be held in SSA values.
struct Area {
  enum class Kind : std::uint8_t { local, constant, param, input, output };
  /// Who else can see it.
  enum class Hold : std::uint8_t {
    fresh,     ///< Nobody: a variable may take it over.
    frozen,    ///< Others, but none can change it.
    borrowed,  ///< A variable that the next statement may assign.
  };

  Kind kind;
  Hold hold;
  std::uint32_t index;  ///< Its first word, its number among the constants, or its param or buffer.
};

/// One scalar, or one column in memory.
struct Operand {
  /// A variable plus static offsets. It is worked out only for the bounds of a `for`.
  struct Anchor {
    std::uint32_t variable;
    ir::Value base;
    ir::Value offset;  ///< An i64.
  };

  /// Absent where no element that goes on can look at it.
  std::optional<ir::Value> value;
  Form form = Form::varying;
  unsigned axis = 0;  ///< Of an own or near index.
  std::optional<Anchor> anchor;
  std::optional<Area> area;  ///< In place of a value.

  bool is_shared() const { return form <= Form::shared; }
  bool is_near() const { return form == Form::own || form == Form::near; }
};

/// The slots of each of a value's columns, in order. An expression that gives nothing has none.
using Operands = std::vector<Operand>;

/// The form of something computed from values of these forms.
constexpr Form combined(Form a, Form b) {
  const Form wider = a < b ? b : a;
  return wider <= Form::shared ? wider : Form::varying;
}

}  // namespace bridle::lang
