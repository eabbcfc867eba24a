// A formula's words, by Python's rules.
#pragma once

#include "formula/syntax.hpp"

#include <string_view>
#include <vector>

namespace bridle::formula {

struct Token {
  enum class Kind : std::uint8_t { constant, name, symbol, end };
  Kind kind;
  Span span;
  std::string_view text;
  Constant value;
};

/// The last token is the end. Throws a Mistake.
std::vector<Token> tokenize(std::string_view text);

}  // namespace bridle::formula
