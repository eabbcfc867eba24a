#include "lang/read/lexer.hpp"

#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bridle::lang {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view keywords[] = {"break",  "const",  "continue", "else", "false", "fn",
                                         "for",    "if",     "in",       "let",  "loop",  "match",
                                         "return", "struct", "true",     "use",  "while"};

// Longest first.
constexpr std::string_view long_symbols[] = {
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "->", "=>", ".."};
constexpr std::string_view short_symbols = "+-*/%&|^~!<>=()[]{},;:.";

// What other languages have, and what to write instead.
constexpr std::pair<std::string_view, std::string_view> foreign_symbols[] = {
    {"**", "write `pow(a, b)`"},
    {"++", "write `+= 1`"},
    {"..=", "a range leaves out its end: write `lo..hi + 1`"},
    {"::", "write `.`, as in `use std.noise` and `noise.fbm(p, 4)`"},
    {"?", "write `if c { a } else { b }`"},
    {"#", "a comment starts with `//`"},
};

// The first bytes settle most comparisons, without a call.
bool begins(std::string_view text, std::string_view start) {
  return text[0] == start[0] && text.starts_with(start);
}

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\f'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool in_decimal(char c) { return is_digit(c) || c == '_'; }
bool in_hexadecimal(char c) { return in_decimal(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
bool in_name(char c) { return in_decimal(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

unsigned code_point(std::string_view character) {
  unsigned code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) code &= 0x7FU >> character.size();
  for (const char byte : character.substr(1)) code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

[[noreturn]] void not_utf8(std::size_t at) {
  const auto begin = static_cast<std::uint32_t>(at);
  throw Mistake{{begin, begin + 1}, "the source is not UTF-8 text", "save the file as UTF-8"};
}

}  // namespace

Span Lexer::span_from(std::size_t start) const {
  return {start_ + static_cast<std::uint32_t>(start), start_ + static_cast<std::uint32_t>(at_)};
}

void Lexer::skip(bool (*belongs)(char)) {
  while (belongs(peek())) ++at_;
}

void Lexer::skip_comment_to(std::size_t stop) {
  while (at_ < stop) {
    const std::size_t length = utf8_length(text_.substr(at_));
    if (length == 0) not_utf8(start_ + at_);
    at_ += length;
  }
}

// Says whether a line ended.
bool Lexer::skip_space() {
  const std::size_t start = at_;
  while (true) {
    if (is_space(peek())) {
      ++at_;
    } else if (peek() == '/' && peek(1) == '/') {
      skip_comment_to(std::min(text_.find('\n', at_), text_.size()));
    } else if (peek() == '/' && peek(1) == '*') {
      const std::size_t close = text_.find("*/", at_ + 2);
      at_ += 2;
      if (close == std::string_view::npos)
        throw Mistake{span_from(at_ - 2), "this comment never ends", "add `*/`"};
      skip_comment_to(close + 2);
    } else {
      return text_.substr(start, at_ - start).find('\n') != std::string_view::npos;
    }
  }
}

Token::Kind Lexer::number() {
  const std::size_t start = at_;
  auto kind = Token::Kind::integer;
  if (peek() == '0' && (peek(1) == 'x' || peek(1) == 'X') && in_hexadecimal(peek(2)) && peek(2) != '_') {
    at_ += 2;
    skip(in_hexadecimal);
  } else {
    skip(in_decimal);
    if (peek() == '.' && peek(1) != '.') {
      kind = Token::Kind::real;
      ++at_;
      if (!is_digit(peek()))
        throw Mistake{span_from(start), "a number needs a digit after its point", "add a `0`"};
      skip(in_decimal);
    }
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      kind = Token::Kind::real;
      at_ += 1 + sign;
      skip(in_decimal);
    }
  }
  if (in_name(peek())) {
    const std::size_t suffix = at_;
    const bool names_a_base = peek() == 'b' || peek() == 'o';
    skip(in_name);
    throw Mistake{span_from(suffix), "a number cannot end in these letters",
                  names_a_base ? "write it in decimal, or in hexadecimal after `0x`"
                               : "leave them out: a literal takes the type of what it meets"};
  }
  return kind;
}

void Lexer::symbol() {
  const std::size_t start = at_;
  const std::string_view rest = text_.substr(at_);
  for (const auto& [spelling, fix] : foreign_symbols) {
    if (!begins(rest, spelling)) continue;
    at_ += spelling.size();
    throw Mistake{span_from(start), fmt::format("the language has no `{}`", spelling), std::string(fix)};
  }
  if (rest.starts_with("--") && (rest.size() == 2 || "\n;)"sv.find(rest[2]) != std::string_view::npos)) {
    at_ += 2;
    throw Mistake{span_from(start), "the language has no `--`", "write `-= 1`"};
  }
  const auto* found = std::ranges::find_if(long_symbols, [&](std::string_view s) { return begins(rest, s); });
  if (found != std::end(long_symbols)) {
    at_ += found->size();
    return;
  }
  const std::size_t length = utf8_length(rest);
  if (length == 0 || rest[0] == '\0') not_utf8(start_ + at_);
  at_ += length;
  if (rest[0] == '.' && is_digit(peek())) {
    throw Mistake{span_from(start), "a number needs a digit before its point", "add a `0`"};
  }
  if (short_symbols.find(rest[0]) != std::string_view::npos) return;
  const unsigned code = code_point(rest.substr(0, length));
  if (code > ' ' && code < 0x7F)
    throw Mistake{span_from(start), fmt::format("`{}` has no meaning here", rest[0])};
  throw Mistake{span_from(start), fmt::format("the character U+{:04X} is allowed only in a comment", code),
                "retype it as plain ASCII"};
}

Token Lexer::next() {
  Token token;
  token.starts_line = skip_space();
  const std::size_t start = at_;
  if (at_ == text_.size()) {
    token.kind = Token::Kind::end;
  } else if (is_digit(peek())) {
    token.kind = number();
  } else if (in_name(peek())) {
    skip(in_name);
    const std::string_view word = text_.substr(start, at_ - start);
    const bool reserved = std::ranges::any_of(keywords, [&](std::string_view keyword) {
      return keyword.size() == word.size() && begins(word, keyword);
    });
    token.kind = reserved ? Token::Kind::keyword : Token::Kind::name;
  } else {
    symbol();
    token.kind = Token::Kind::symbol;
  }
  token.span = span_from(start);
  token.text = text_.substr(start, at_ - start);
  return token;
}

}  // namespace bridle::lang
