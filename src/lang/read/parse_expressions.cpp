#include "lang/read/parser.hpp"

namespace bridle::lang {
namespace {

using syntax::Node;

constexpr int comparing = 3;

// Higher binds tighter; 0 is not a binary operator.
int precedence(std::string_view symbol) {
  if (symbol.size() == 1) {
    switch (symbol[0]) {
      case '<':
      case '>': return comparing;
      case '|': return 4;
      case '^': return 5;
      case '&': return 6;
      case '+':
      case '-': return 8;
      case '*':
      case '/':
      case '%': return 9;
      default: return 0;
    }
  }
  if (symbol == "||") return 1;
  if (symbol == "&&") return 2;
  if (symbol == "==" || symbol == "!=" || symbol == "<=" || symbol == ">=") return comparing;
  return symbol == "<<" || symbol == ">>" ? 7 : 0;
}

}  // namespace

bool Parser::at_assignment() const {
  const std::string_view symbol = tokens_.next().text;
  return tokens_.continues() && symbol.ends_with('=') && precedence(symbol) != comparing;
}

Node* Parser::pattern() { return expression(precedence("|") + 1); }

Node* Parser::expression(int loosest) {
  Node* left = unary();
  int level = 0;
  while (tokens_.continues() && (level = precedence(tokens_.next().text)) >= loosest) {
    Node* chain = start(Node::Kind::chain, {{}, left->span});
    chain->children = {left};
    while (tokens_.continues() && precedence(tokens_.next().text) == level) {
      if (level == comparing && !chain->words.empty()) {
        throw Mistake{tokens_.next().span, "comparisons cannot be chained", "write `a < b && b < c`"};
      }
      chain->words.push_back(tokens_.take());
      chain->children.push_back(expression(level + 1));
    }
    left = finish(chain);
  }
  return left;
}

Node* Parser::unary() {
  const Token& next = tokens_.next();
  if (!next.is("-") && !next.is("!") && !next.is("~")) return primary();
  Node* node = start(Node::Kind::unary, tokens_.take());
  const Nested nested(*this);
  node->children = {unary()};
  return finish(node);
}

Node* Parser::primary() {
  const Token& next = tokens_.next();
  if (next.kind == Token::Kind::integer) return start(Node::Kind::integer, tokens_.take());
  if (next.kind == Token::Kind::real) return start(Node::Kind::real, tokens_.take());
  if (next.kind == Token::Kind::name) return steps_after(named());
  if (next.is("true") || next.is("false")) return start(Node::Kind::boolean, tokens_.take());
  if (next.is("if")) return branch();
  if (next.is("match")) return match();
  if (next.is("{")) return block();
  if (next.is("[")) return steps_after(array());
  if (next.is("(")) return steps_after(bracketed());
  if (next.starts_line && precedence(next.text) > 0)
    tokens_.unexpected("a value", "to go on with a line, end it with the operator");
  tokens_.unexpected("a value", next.is("+") ? "leave out the `+`" : "");
}

Node* Parser::bracketed() {
  const Word opening = tokens_.take();
  const Nested nested(*this, true);
  Node* inner = expression();
  tokens_.expect_closing(")", opening);
  inner->span = opening.span.to(tokens_.last().span);
  return inner;
}

Node* Parser::with_arguments(Node* node, std::string_view closing) {
  list(closing, [&] { node->children.push_back(expression()); });
  return finish(node);
}

Node* Parser::named() {
  if (tokens_.at_record()) return record_value(type());
  Node* node = start(Node::Kind::name, tokens_.take());
  if (!tokens_.continues() || !tokens_.accept("(")) return node;
  node->kind = Node::Kind::call;
  return with_arguments(node, ")");
}

Node* Parser::array() {
  Node* node = start(Node::Kind::array, tokens_.take());
  list("]", [&] {
    if (node->kind == Node::Kind::repeat) tokens_.unexpected("`]`");
    node->children.push_back(expression());
    if (node->children.size() > 1 || !tokens_.accept(";")) return;
    node->kind = Node::Kind::repeat;
    node->children.push_back(expression());
  });
  if (node->children.empty()) throw Mistake{finish(node)->span, "an array needs at least one value"};
  return finish(node);
}

Node* Parser::record_value(Node* type) {
  Node* node = start(Node::Kind::record, {type->word.text, type->span});
  node->annotation = type;
  tokens_.take();
  list("}", [&] {
    node->words.push_back(tokens_.expect_name("a field's name"));
    tokens_.expect(":", "write each field as `name: value`");
    node->children.push_back(expression());
    if (tokens_.next().starts_line && tokens_.next().kind == Token::Kind::name)
      tokens_.unexpected("`,`", "put a comma after each field");
  });
  return finish(node);
}

Node* Parser::steps_after(Node* first) {
  const auto at_step = [&] {
    return tokens_.continues() && (tokens_.next().is("[") || tokens_.next().is("."));
  };
  if (!at_step()) return first;
  // Brackets around a path's first steps change nothing, and so copy nothing.
  Node* path = first->kind == Node::Kind::path ? first : start(Node::Kind::path, {{}, first->span});
  if (path != first) path->children = {first};
  while (at_step()) {
    Node* step = path->children.emplace_back(start(Node::Kind::index, tokens_.take()));
    if (step->word.text == "[") {
      with_arguments(step, "]");
      continue;
    }
    step->word = tokens_.expect_name("a field's name");
    step->kind = tokens_.continues() && tokens_.accept("(") ? Node::Kind::method : Node::Kind::member;
    step->kind == Node::Kind::method ? with_arguments(step, ")") : finish(step);
  }
  return finish(path);
}

}  // namespace bridle::lang
