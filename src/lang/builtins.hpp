// The operators and built-in functions: what each takes, what carries it out, and its price.
#pragma once

#include "ir/op.hpp"
#include "ir/type.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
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
  random,     ///< Integers of any type, each cast to u64.
  construct,  ///< Makes the vector or matrix that it is named after.
  geometry,
  size,    ///< len, dim and extent, which take an array or an axis.
  rarely,  ///< Marks a condition in the library.
};

/// The functions of whole vectors and matrices.
enum class Geometry : std::uint8_t { none, dot, cross, length, distance, normalize, transpose, product };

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
  ir::Type result = ir::Type::i32;  ///< Of a cast, and of a random number.
  Geometry geometry = Geometry::none;
  unsigned optional_operands = 0;  ///< How many of the last may be left out.

  const Implementation& on(ir::Type operand) const { return is_float(operand) ? on_floats : on_integers; }
  /// For one lane.
  unsigned price(ir::Type operand) const;
  /// The name in lib/ of what carries it out, if no op does.
  std::string function(ir::Type operand) const;
  /// The type in which operand `k` is handed over, where the first has the type `first`.
  ir::Type handed_as(std::size_t k, ir::Type first, ir::Type given) const;
};

std::span<const Builtin> builtins();
const Builtin* find_function(std::string_view name);
const Builtin& find_operator(std::string_view symbol, unsigned arity);
const Builtin& cast_to(ir::Type type);
/// `*` where a matrix meets a vector or a matrix.
const Builtin& matrix_product();

struct BuiltinConstant {
  std::string_view name;
  double value;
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
inline constexpr unsigned near_access = 1;
inline constexpr unsigned far_access = 8;
inline constexpr unsigned pattern = 1;
// For each value.
inline constexpr unsigned copy = 1;
inline constexpr unsigned conversion = info(ir::Op::convert).price;
inline constexpr unsigned add_to_leaf = 1;
inline constexpr unsigned add_to_memory = 8;
inline constexpr unsigned add_exactly = 32;
/// A branch or a loop's exit passes on fewer than this for nothing.
inline constexpr unsigned passed_values_in_an_op = 32;
}  // namespace price

}  // namespace bridle::lang
