// Writes a formula as a kernel. None of the formula's text gets into it: only numbers and names made here.
#pragma once

#include "formula/broadcast.hpp"
#include "formula/syntax.hpp"

#include <bridle/array.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bridle::formula {

enum class Method : std::uint8_t {
  map,     ///< An element for each value of the result.
  reduce,  ///< An element for each value, and one result.
  loop,    ///< An element for each value of the result, which goes along the reduced axis.
  scatter  ///< An element for each value, which it adds to its place in a result of one or two axes.
};

struct Operand {
  enum class Place : std::uint8_t {
    input,
    param,
    result  ///< It is the very array that the result is written to.
  };
  DataType type;
  Place place;

  bool operator==(const Operand&) const = default;
};

/// All that the source depends on, besides the formula.
struct Signature {
  Method method = Method::map;
  std::vector<Operand> operands;  ///< For each name.
  std::vector<Run> runs;
  std::optional<DataType> given_result;  ///< The type of the caller's array for it.
  std::size_t scatter_rank = 0;
  bool needs_i64_index = false;

  bool operator==(const Signature&) const = default;
};

/// What the kernel calls its declarations.
inline constexpr const char* result_name = "result";
std::string operand_name(std::size_t operand);
std::string run_length_name(std::size_t run);
std::string scatter_length_name(std::size_t axis);

/// Throws a Mistake, and `bad_input` if the caller's array cannot take the result's type.
std::string write_kernel(const Syntax& syntax, const Signature& signature);

}  // namespace bridle::formula
