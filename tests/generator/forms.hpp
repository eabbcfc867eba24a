// The operators, casts and built-ins that random kernels use. A new one is a row in forms.cpp.
#pragma once

#include <bridle/array.hpp>

#include <span>
#include <string_view>

namespace bridle::test {

/// Types are letters: `b`, `i`, `u` and `f`.
struct Form {
  /// The types that it can give.
  std::string_view results;
  int weight;
  /// Source, in which `$t` stands for an expression of type t, and `?t` for one that may also be a bare
  /// literal. Beyond the letters, t may be `T`, the result's type, or a type that is chosen once for the
  /// form: `N` a number, `I` an integer.
  std::string_view pattern;
  /// About how many operations it becomes, which keeps compile times even.
  int size = 1;
};

std::span<const Form> expression_forms();

/// Right-hand sides, each with its assignment operator. `results` are the target's types.
std::span<const Form> assignment_forms();

char letter_of(DataType type);
DataType type_of_letter(char letter);

}  // namespace bridle::test
