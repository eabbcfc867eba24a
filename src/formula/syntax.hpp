// A formula as it was parsed, before its names have types.
#pragma once

#include "base/source.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace bridle::formula {

/// Keeps the tokens few, and a span within 32 bits.
inline constexpr std::size_t most_bytes = std::size_t{64} << 10;
/// Operators and calls. With the dearest of them, the kernel is still within the language's limits.
inline constexpr std::size_t most_operations = 2048;
/// Each is an array of the kernel's, and a GPU driver's compile time grows steeply with those.
inline constexpr std::size_t most_names = 128;
/// Brackets, signs and powers. It bounds the parser's recursion.
inline constexpr unsigned most_nesting = 200;

/// Python's integers have no bound. These hold far more than any array does.
__extension__ using Integer = __int128;
using Constant = std::variant<bool, Integer, double>;

enum class Operator : std::uint8_t {
  negate,
  invert,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
};

constexpr bool is_comparison(Operator op) { return op >= Operator::less; }

struct Function;

/// An index into Syntax::names.
struct Name {
  std::size_t index;
};

struct Node {
  std::variant<Constant, Name, Operator, const Function*> what;
  Span span;                          ///< Of the number, name or operator alone.
  std::vector<std::size_t> operands;  ///< Earlier nodes.
};

struct Reduction {
  enum class Kind : std::uint8_t { sum, prod, min, max };
  static constexpr std::string_view names[] = {"sum", "prod", "min", "max"};

  Kind kind;
  Span span;
  std::optional<std::int64_t> axis;
  Span axis_span;

  std::string_view name() const { return names[static_cast<std::size_t>(kind)]; }
  bool is_extreme() const { return kind == Kind::min || kind == Kind::max; }
};

struct Syntax {
  /// Operands come first, so nothing after the parser recurses. The last is the formula's value.
  std::vector<Node> nodes;
  std::vector<std::string> names;
  std::vector<Span> name_spans;  ///< Of each one's first use.
  std::optional<Reduction> reduction;
};

}  // namespace bridle::formula
