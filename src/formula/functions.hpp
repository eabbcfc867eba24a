// The functions that a formula may call. There are no others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace bridle::formula {

struct Function {
  /// The type that it works in, given its arguments' common one. These are NumExpr's rules.
  enum class Typing : std::uint8_t {
    same,
    floating,        ///< f64 for an integer, and else at least f32.
    wide,            ///< f64.
    integer_or_wide  ///< An integer's own, and else f64.
  };

  std::string_view name;
  std::size_t arguments;
  Typing typing;
  /// In the language, with `{0}` for the first argument.
  std::string_view code;
  bool gives_bool = false;
  /// In place of `code` for an integer, if it differs.
  std::string_view integer_code;
};

std::span<const Function> functions();
const Function* find_function(std::string_view name);

}  // namespace bridle::formula
