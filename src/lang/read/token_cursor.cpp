#include "lang/read/token_cursor.hpp"

#include "lang/suggest.hpp"

#include <fmt/core.h>

namespace bridle::lang {

syntax::Word TokenCursor::take() {
  if (++taken_ > most_) {
    throw Mistake{
        next_.span,
        fmt::format("the source has too many names, numbers and symbols: the most allowed is {}", most_),
        "use a loop where code repeats, and an input for a large table"};
  }
  last_ = next_;
  next_ = lexer_.next();
  return {last_.text, last_.span};
}

Token TokenCursor::peek(unsigned ahead) const {
  Lexer lexer = lexer_;
  Token token = next_;
  while (ahead-- > 0) token = lexer.next();
  return token;
}

bool TokenCursor::at_record() const {
  Lexer lexer = lexer_;
  Token token = lexer.next();
  if (token.is(".") && lexer.next().kind == Token::Kind::name) token = lexer.next();
  return token.is("{") && lexer.next().kind == Token::Kind::name && lexer.next().is(":");
}

bool TokenCursor::accept(std::string_view spelling) {
  if (!next_.is(spelling)) return false;
  take();
  return true;
}

void TokenCursor::expect(std::string_view spelling, std::string_view fix) {
  if (!accept(spelling)) unexpected(ticked(spelling), fix);
}

void TokenCursor::expect_closing(std::string_view spelling, const syntax::Word& opening) {
  if (at_end()) {
    throw Mistake{opening.span, fmt::format("this `{}` is never closed", opening.text),
                  fmt::format("add `{}`", spelling)};
  }
  expect(spelling);
}

syntax::Word TokenCursor::expect_name(std::string_view what) {
  if (next_.kind != Token::Kind::name) {
    unexpected(what, next_.kind == Token::Kind::keyword ? "that word is reserved: choose another" : "");
  }
  return take();
}

void TokenCursor::expect_statement_end() {
  if (next_.starts_line || next_.is(";") || next_.is("}") || last_.is("}") || at_end()) return;
  std::string fix = foreign_word_fix(last_.text);
  if (fix.empty() && last_.kind == Token::Kind::name && next_.kind == Token::Kind::name) {
    fix = "a variable is declared with `let name = value`";
  }
  unexpected("the end of the statement", fix);
}

void TokenCursor::skip_semicolons() {
  while (next_.is(";")) take();
}

void TokenCursor::unexpected(std::string_view wanted, std::string_view fix) const {
  if (at_end()) {
    throw Mistake{{last_.span.end, last_.span.end},
                  fmt::format("expected {}, but the source ends", wanted),
                  std::string(fix)};
  }
  const std::string foreign = foreign_word_fix(next_.text);
  throw Mistake{next_.span, fmt::format("expected {}, but found {}", wanted, ticked(next_.text)),
                foreign.empty() ? std::string(fix) : foreign};
}

}  // namespace bridle::lang
