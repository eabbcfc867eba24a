#pragma once

#include "base/source.hpp"

#include <cstdint>
#include <string_view>

namespace bridle::lang {

struct Token {
  enum class Kind : std::uint8_t { name, keyword, symbol, integer, real, end };
  Kind kind = Kind::end;
  bool starts_line = false;
  Span span;
  std::string_view text;

  bool is(std::string_view spelling) const { return text == spelling; }
};

/// Cuts text, which must outlive the tokens, into tokens on demand. Throws Mistake.
class Lexer {
 public:
  /// The text's spans begin at `start`.
  Lexer(std::string_view text, std::uint32_t start) : text_(text), start_(start) {}
  Token next();
  bool at_space() const { return peek() == ' '; }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  Span span_from(std::size_t start) const;
  bool skip_space();
  void skip_comment_to(std::size_t stop);
  void skip(bool (*belongs)(char));
  Token::Kind number();
  void symbol();

  std::string_view text_;
  std::uint32_t start_;
  std::size_t at_ = 0;
};

}  // namespace bridle::lang
