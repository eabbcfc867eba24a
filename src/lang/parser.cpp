#include "lang/parser.hpp"

#include "lang/suggest.hpp"
#include "lang/token_cursor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bridle::lang {
namespace {

using syntax::Item;
using syntax::Node;
using syntax::Word;

constexpr int comparison = 3;

// Higher binds tighter; 0 is not a binary operator.
int precedence(std::string_view symbol) {
  constexpr std::pair<std::string_view, int> levels[] = {
      {"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<", 3}, {"<=", 3}, {">", 3}, {">=", 3}, {"|", 4},
      {"^", 5},  {"&", 6},  {"<<", 7}, {">>", 7}, {"+", 8}, {"-", 8},  {"*", 9}, {"/", 9},  {"%", 9}};
  const auto* found = std::ranges::find(levels, symbol, [](const auto& row) { return row.first; });
  return found == std::end(levels) ? 0 : found->second;
}

bool is_assignment(std::string_view symbol) {
  return symbol.ends_with('=') && precedence(symbol) != comparison;
}

class Parser {
 public:
  Parser(const Source& source, const Limits& limits)
      : text_(source.text()), tokens_(text_), limits_(limits) {}

  syntax::Module run() {
    if (tokens_.accept("rules")) rules();
    for (tokens_.skip_semicolons(); !tokens_.at_end(); tokens_.skip_semicolons()) {
      deepest_ = 0;
      module_.items.push_back(item());
      module_.items.back().nesting = deepest_;
      tokens_.expect_statement_end();
    }
    return std::move(module_);
  }

 private:
  // One level of brackets or braces, or of anything else that makes the parser recurse.
  class Nested {
   public:
    Nested(Parser& parser, bool in_brackets)
        : parser_(parser), outer_(std::exchange(parser.tokens_.in_brackets, in_brackets)) {
      parser.deepest_ = std::max(parser.deepest_, ++parser.nesting_);
      if (parser.nesting_ > parser.limits_.nesting) {
        throw Mistake{parser.tokens_.last().span,
                      fmt::format("this is nested more than {} deep", parser.limits_.nesting)};
      }
    }
    explicit Nested(Parser& parser) : Nested(parser, parser.tokens_.in_brackets) {}
    ~Nested() {
      --parser_.nesting_;
      parser_.tokens_.in_brackets = outer_;
    }

   private:
    Parser& parser_;
    bool outer_;
  };

  Node* start(Node::Kind kind, const Word& word) {
    return &module_.nodes.emplace_back(
        Node{.kind = kind, .span = word.span, .word = word, .nesting = nesting_});
  }

  Node* finish(Node* node) const {
    node->span.end = tokens_.last().span.end;
    return node;
  }

  // Reads items up to `closing`. The opening bracket was the last token.
  template <class ReadOne>
  void list(std::string_view closing, ReadOne read_one) {
    const Word opening{tokens_.last().text, tokens_.last().span};
    const Nested nested(*this, true);
    while (!tokens_.next().is(closing) && !tokens_.at_end()) {
      read_one();
      if (!tokens_.accept(",")) break;
    }
    tokens_.expect_closing(closing, opening);
  }

  void rules() {
    if (tokens_.next().kind != Token::Kind::integer) tokens_.unexpected("a rules version");
    const Word version = tokens_.take();
    if (version.text != "1") throw Mistake{version.span, "this version of Bridle has only rules 1"};
    tokens_.expect_statement_end();
  }

  ir::Type type() {
    const Word word = tokens_.expect_name("a type");
    for (const ir::Type known : {ir::Type::boolean, ir::Type::i32, ir::Type::u32, ir::Type::f32}) {
      if (word.text == name(known)) return known;
    }
    throw Mistake{word.span,
                  fmt::format("{} is not a type that this version of Bridle has", quoted(word.text)),
                  "write `bool`, `i32`, `u32` or `f32`"};
  }

  std::optional<ir::Type> annotation(std::string_view mark) {
    return tokens_.accept(mark) ? std::optional(type()) : std::nullopt;
  }

  Item item() {
    if (tokens_.accept("let")) return declaration();
    if (tokens_.accept("fn")) return function();
    if (!tokens_.accept("const")) tokens_.unexpected("`let`, `const` or `fn`");
    Item constant{Item::Kind::constant, tokens_.expect_name("a name"), annotation(":")};
    tokens_.expect("=");
    constant.body = expression();
    return constant;
  }

  Item declaration() {
    Item declared{Item::Kind::input, tokens_.expect_name("a name")};
    tokens_.expect("=");
    if (tokens_.accept("param")) {
      declared.kind = Item::Kind::param;
    } else if (tokens_.accept("output")) {
      declared.kind = Item::Kind::output;
    } else if (!tokens_.accept("input")) {
      const Token& next = tokens_.next();
      if (next.is("inout") || next.is("reduce") || next.is("scatter") || next.is("scan") || next.is("emit")) {
        throw Mistake{next.span, fmt::format("this version of Bridle does not have `{}`", next.text)};
      }
      tokens_.unexpected("`input`, `param` or `output`", "outside a function, a fixed value is a `const`");
    }
    tokens_.expect("(");
    list(")", [&] {
      if (!declared.type) {
        declared.type = type();
      } else if (declared.kind == Item::Kind::param && declared.body == nullptr) {
        declared.body = expression();
      } else {
        tokens_.unexpected("`)`");
      }
    });
    if (!declared.type)
      throw Mistake{tokens_.last().span, "a declaration needs a type", "write one, such as `f32`"};
    return declared;
  }

  Item function() {
    Item defined{Item::Kind::function, tokens_.expect_name("a name")};
    tokens_.expect("(");
    list(")",
         [&] { defined.locals.push_back({tokens_.expect_name("a parameter's name"), annotation(":")}); });
    defined.arity = defined.locals.size();
    defined.type = annotation("->");
    defined.body = block();
    return defined;
  }

  Node* block() {
    tokens_.expect("{", tokens_.next().is("=") ? "to compare, write `==`" : "");
    Node* node = start(Node::Kind::block, {tokens_.last().text, tokens_.last().span});
    const Nested nested(*this, false);
    for (tokens_.skip_semicolons(); !tokens_.next().is("}") && !tokens_.at_end(); tokens_.skip_semicolons()) {
      refuse_stray_subtraction();
      node->children.push_back(statement());
      tokens_.expect_statement_end();
    }
    tokens_.expect_closing("}", node->word);
    return finish(node);
  }

  // As a block's last line it would become the block's value, and so escape the check for dropped values.
  void refuse_stray_subtraction() const {
    const Token& last = tokens_.last();
    if (!tokens_.next().is("-") || !text_.substr(tokens_.next().span.end).starts_with(' ')) return;
    if (last.is(";") || last.is("{") || last.is("}")) return;
    throw Mistake{tokens_.next().span, "this starts a new statement, so the subtraction would be dropped",
                  "end the line above with the operator; to negate, leave out the space after `-`"};
  }

  Node* statement() {
    const Token& next = tokens_.next();
    if (next.is("let")) return let();
    if (next.is("for") || next.is("while") || next.is("loop")) return loop();
    if (next.is("break")) return start(Node::Kind::break_jump, tokens_.take());
    if (next.is("continue")) return start(Node::Kind::continue_jump, tokens_.take());
    if (next.is("const")) throw Mistake{next.span, "a `const` stands outside functions", "here, write `let`"};
    if (next.is("return")) {
      Node* node = start(Node::Kind::return_jump, tokens_.take());
      if (!next.starts_line && !next.is(";") && !next.is("}") && !tokens_.at_end())
        node->children = {expression()};
      return finish(node);
    }
    Node* target = expression();
    if (!tokens_.continues() || !is_assignment(next.text)) return target;
    Node* node = start(Node::Kind::assign, tokens_.take());
    node->span = target->span;
    node->children = {target, expression()};
    return finish(node);
  }

  Node* let() {
    Node* node = start(Node::Kind::let, tokens_.take());
    node->word = tokens_.expect_name("a name");
    node->annotation = annotation(":");
    tokens_.expect("=", node->word.text == "mut" ? "leave out `mut`: any `let` can be reassigned"
                                                 : "a `let` needs its first value");
    node->children = {expression()};
    return finish(node);
  }

  Node* loop() {
    Node* node = start(Node::Kind::plain_loop, tokens_.take());
    {
      const Nested header(*this, true);
      if (node->word.text == "for") {
        node->kind = Node::Kind::for_loop;
        node->word = tokens_.expect_name("the loop variable, as in `for k in 0..n`");
        tokens_.expect("in");
        node->children = {expression()};
        tokens_.expect("..", "write a range, as in `for k in 0..n`");
        node->children.push_back(expression());
      } else if (node->word.text == "while") {
        node->kind = Node::Kind::while_loop;
        node->children = {expression()};
      }
      if (tokens_.accept("limit")) node->limit = expression();
    }
    finish(node)->children.push_back(block());
    return node;
  }

  Node* expression(int loosest = 1) {
    Node* left = unary();
    int level = 0;
    while (tokens_.continues() && (level = precedence(tokens_.next().text)) >= loosest) {
      Node* chain = start(Node::Kind::chain, {{}, left->span});
      chain->children = {left};
      while (tokens_.continues() && precedence(tokens_.next().text) == level) {
        if (level == comparison && !chain->operators.empty()) {
          throw Mistake{tokens_.next().span, "comparisons cannot be chained", "write `a < b && b < c`"};
        }
        chain->operators.push_back(tokens_.take());
        chain->children.push_back(expression(level + 1));
      }
      left = finish(chain);
    }
    return left;
  }

  Node* unary() {
    const Token& next = tokens_.next();
    if (!next.is("-") && !next.is("!") && !next.is("~")) return primary();
    Node* node = start(Node::Kind::unary, tokens_.take());
    const Nested nested(*this);
    node->children = {unary()};
    return finish(node);
  }

  Node* primary() {
    const Token& next = tokens_.next();
    if (next.kind == Token::Kind::integer) return start(Node::Kind::integer, tokens_.take());
    if (next.kind == Token::Kind::real) return start(Node::Kind::real, tokens_.take());
    if (next.kind == Token::Kind::name) return named();
    if (next.is("true") || next.is("false")) return start(Node::Kind::boolean, tokens_.take());
    if (next.is("if")) return branch();
    if (next.is("{")) return block();
    if (!next.is("(")) {
      if (next.starts_line && precedence(next.text) > 0)
        tokens_.unexpected("a value", "to go on with a line, end it with the operator");
      tokens_.unexpected("a value", next.is("+") ? "leave out the `+`" : "");
    }
    const Word opening = tokens_.take();
    const Nested nested(*this, true);
    Node* inner = expression();
    tokens_.expect_closing(")", opening);
    inner->span = opening.span.to(tokens_.last().span);
    return inner;
  }

  Node* named() {
    Node* node = start(Node::Kind::name, tokens_.take());
    if (!tokens_.continues() || !(tokens_.accept("(") || tokens_.accept("["))) return node;
    node->kind = tokens_.last().is("(") ? Node::Kind::call : Node::Kind::index;
    list(node->kind == Node::Kind::call ? ")" : "]", [&] { node->children.push_back(expression()); });
    if (node->kind == Node::Kind::index && tokens_.continues() && tokens_.next().is("[")) {
      throw Mistake{tokens_.next().span, "an array is indexed once", "write `a[y, x]`"};
    }
    return finish(node);
  }

  Node* branch() {
    Node* node = start(Node::Kind::branch, tokens_.take());
    {
      const Nested condition(*this, true);
      node->children = {expression()};
    }
    node->children.push_back(block());
    if (!tokens_.accept("else")) return finish(node);
    if (tokens_.next().is("if")) {
      const Nested nested(*this);
      node->children.push_back(branch());
    } else {
      node->children.push_back(block());
    }
    return finish(node);
  }

  std::string_view text_;
  TokenCursor tokens_;
  const Limits& limits_;
  syntax::Module module_;
  unsigned nesting_ = 0;
  unsigned deepest_ = 0;
};

}  // namespace

syntax::Module parse(const Source& source, const Limits& limits) { return Parser(source, limits).run(); }

}  // namespace bridle::lang
