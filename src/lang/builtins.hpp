// The operators and built-in functions: what each takes, what carries it out, and its price.
#pragma once

#include "ir/op.hpp"
#include "ir/type.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace bridle::lang {

enum class Signature : std::uint8_t {
  same,       ///< The operands meet in one type, which is the result's.
  predicate,  ///< The operands meet in one type; the result is a bool.
  logical,    ///< Takes and gives a bool.
  shift,      ///< An integer, and a count of any integer type.
  select,
  cast,
  to_bits,
  from_bits,
  size,    ///< len, dim and extent, which take an array or an axis.
  rarely,  ///< Marks a condition in the library.
};

/// An IR op, or else a function in lib/.
struct Implementation {
  std::optional<ir::Op> op;
  std::string_view function;
  unsigned price = 0;
};

struct Builtin {
  std::string_view name;
  unsigned arity;
  Signature signature;
  ir::Takes takes;
  Implementation on_integers;  ///< And on bools.
  Implementation on_floats;
  bool swaps_operands = false;
  bool library_only = false;
  ir::Type cast_to = ir::Type::i32;

  const Implementation& on(ir::Type operand) const { return is_float(operand) ? on_floats : on_integers; }
};

std::span<const Builtin> builtins();
const Builtin* find_function(std::string_view name);
const Builtin& find_operator(std::string_view symbol, unsigned arity);
const Builtin& cast_to(ir::Type type);

struct BuiltinConstant {
  std::string_view name;
  float value;
};
std::span<const BuiltinConstant> builtin_constants();

/// The prices, in ops, of what is neither an operator nor a built-in function.
namespace price {
inline constexpr unsigned element = 1;
inline constexpr unsigned output_value = 1;
inline constexpr unsigned assignment = 1;
inline constexpr unsigned branch = info(ir::Op::branch).price;
inline constexpr unsigned loop = info(ir::Op::loop).price;
inline constexpr unsigned turn = 1;
inline constexpr unsigned near_read = 1;
inline constexpr unsigned far_read = 8;
}  // namespace price

}  // namespace bridle::lang
