// The parser's view of the tokens: looking ahead, and what a line end means where it stands.
#pragma once

#include "lang/read/lexer.hpp"
#include "lang/read/syntax.hpp"

#include <string>
#include <string_view>

namespace bridle::lang {

class TokenCursor {
 public:
  /// Counts each token in `taken`, and throws Mistake once that is past `most`.
  TokenCursor(std::string_view text, std::uint32_t start, std::uint64_t& taken, std::uint64_t most)
      : lexer_(text, start), next_(lexer_.next()), taken_(taken), most_(most) {}

  const Token& next() const { return next_; }
  const Token& last() const { return last_; }
  bool at_end() const { return next_.kind == Token::Kind::end; }
  bool space_follows_next() const { return lexer_.at_space(); }
  /// The token so many after the next.
  Token peek(unsigned ahead) const;
  /// Whether `Name { field:` comes next, perhaps after a module's name. No block starts in that way.
  bool at_record() const;

  /// Whether the next token can go on with the expression before it.
  bool continues() const { return in_brackets || !next_.starts_line; }

  syntax::Word take();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling, std::string_view fix = {});
  /// As expect, but at the end of the source it points at what was opened.
  void expect_closing(std::string_view spelling, const syntax::Word& opening);
  syntax::Word expect_name(std::string_view what);
  void expect_statement_end();
  void skip_semicolons();

  [[noreturn]] void unexpected(std::string_view wanted, std::string_view fix = {}) const;

  bool in_brackets = false;

 private:
  Lexer lexer_;
  Token next_;
  Token last_;
  std::uint64_t& taken_;
  std::uint64_t most_;
};

}  // namespace bridle::lang
