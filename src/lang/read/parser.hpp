// The grammar. parse_items.cpp has the top level and types, parse_statements.cpp what stands in a block, and
// parse_expressions.cpp the rest.
#pragma once

#include "base/limits.hpp"
#include "lang/read/syntax.hpp"
#include "lang/read/token_cursor.hpp"

namespace bridle::lang {

class Parser {
 public:
  /// Adds the text at `span` to the program, as its next file. The program points into `source`. Throws
  /// Mistake.
  static void parse(const Source& source, Span span, syntax::Author author, const Limits& limits,
                    syntax::Program& program);

 private:
  using Item = syntax::Item;
  using Node = syntax::Node;
  using Word = syntax::Word;

  // One level of brackets or braces, or of anything else that makes the parser recurse.
  class Nested {
   public:
    Nested(Parser& parser, bool in_brackets);
    explicit Nested(Parser& parser) : Nested(parser, parser.tokens_.in_brackets) {}
    ~Nested();

   private:
    Parser& parser_;
    bool outer_;
  };

  Parser(const Source& source, Span span, const Limits& limits, syntax::Program& program)
      : tokens_(source.text(span), span.begin, program.tokens, limits.tokens),
        limits_(limits),
        program_(program) {}

  Node* start(Node::Kind kind, const Word& word) {
    return program_.nodes.add({.kind = kind, .span = word.span, .word = word, .nesting = nesting_});
  }

  Node* finish(Node* node) const {
    node->span.end = tokens_.last().span.end;
    return node;
  }

  // Reads items up to `closing`. The opening bracket was the last token.
  template <class ReadOne>
  void list(std::string_view closing, ReadOne read_one, bool lines_separate = false) {
    const Word opening{tokens_.last().text, tokens_.last().span};
    const Nested nested(*this, !lines_separate);
    while (!tokens_.next().is(closing) && !tokens_.at_end()) {
      read_one();
      if (!tokens_.accept(",") && !(lines_separate && (tokens_.next().starts_line || tokens_.last().is("}"))))
        break;
    }
    tokens_.expect_closing(closing, opening);
  }

  void items();
  void rules();
  void import();
  Item item();
  Item declaration();
  void declaration_argument(Item& declared, std::size_t position);
  void named_argument(Item& declared);
  Item function();
  Item record();
  Node* type();
  Node* annotation(std::string_view mark) { return tokens_.accept(mark) ? type() : nullptr; }

  Node* block();
  void refuse_stray_subtraction() const;
  Node* statement();
  Node* let();
  Node* loop();
  Node* branch();
  Node* match();
  Node* arm();

  Node* expression(int loosest = 1);
  Node* pattern();
  bool at_assignment() const;
  Node* unary();
  Node* primary();
  Node* named();
  Node* bracketed();
  Node* array();
  Node* record_value(Node* type);
  Node* steps_after(Node* first);
  Node* with_arguments(Node* node, std::string_view closing);

  TokenCursor tokens_;
  const Limits& limits_;
  syntax::Program& program_;
  unsigned nesting_ = 0;
  unsigned deepest_ = 0;
};

}  // namespace bridle::lang
