// The operators, casts and built-ins that random kernels use. A new one is a row in forms.cpp.
#pragma once

#include "generator/types.hpp"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::test {

/// Types are letters: `b`; `i`, `u`, `l` and `q` for i32, u32, i64 and u64; `f` and `d` for f32 and f64; `2`,
/// `3` and `4` for vectors; `m` and `M` for mat3 and mat4; and `a` for any array or record.
struct Form {
  /// The types that it can give.
  std::string_view results;
  int weight;
  /// Source, in which `$t` stands for an expression of type t, `?t` for one that may also be a bare literal,
  /// and `#t` for the type's name. Beyond the letters, t may be `T`, the result's type, or a type that is
  /// chosen once for the form: `N` a number, `I` an integer, `F` a float, `V` a vector.
  std::string_view pattern;
  /// About how many operations it becomes for each f32 or integer that it gives.
  int size = 1;

  /// About how many operations it becomes in all, which keeps compile times even.
  int cost(const Type& result) const;
  /// The letters of the types that it cannot be written without.
  std::string needs() const;
};

std::span<const Form> expression_forms();

/// Right-hand sides, each with its assignment operator. `results` are the target's types.
std::span<const Form> assignment_forms();

struct TypedForm {
  const Form* form;
  Type result;
};

/// Each expression form with each scalar, vector and matrix that it can give.
const std::vector<TypedForm>& typed_forms();

char letter_of(const Type& type);
Type type_of_letter(char letter);

}  // namespace bridle::test
