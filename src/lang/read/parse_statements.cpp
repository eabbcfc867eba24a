#include "lang/read/parser.hpp"

namespace bridle::lang {

using syntax::Node;

Node* Parser::block() {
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
void Parser::refuse_stray_subtraction() const {
  const Token& last = tokens_.last();
  if (!tokens_.next().is("-") || !tokens_.space_follows_next()) return;
  if (last.is(";") || last.is("{") || last.is("}")) return;
  throw Mistake{tokens_.next().span, "this starts a new statement, so the subtraction would be dropped",
                "end the line above with the operator; to negate, leave out the space after `-`"};
}

Node* Parser::statement() {
  const Token& next = tokens_.next();
  if (next.is("let")) return let();
  if (next.is("for") || next.is("while") || next.is("loop")) return loop();
  if (next.is("break")) return start(Node::Kind::break_jump, tokens_.take());
  if (next.is("continue")) return start(Node::Kind::continue_jump, tokens_.take());
  if (next.is("const")) throw Mistake{next.span, "a `const` stands outside functions", "here, write `let`"};
  if (next.is("return")) {
    Node* node = start(Node::Kind::return_jump, tokens_.take());
    if (!next.starts_line && !next.is(";") && !next.is("}") && !next.is(",") && !tokens_.at_end())
      node->children = {expression()};
    return finish(node);
  }
  Node* target = expression();
  if (!at_assignment()) return target;
  Node* node = start(Node::Kind::assign, tokens_.take());
  node->span = target->span;
  node->children = {target, expression()};
  return finish(node);
}

Node* Parser::let() {
  Node* node = start(Node::Kind::let, tokens_.take());
  node->word = tokens_.expect_name("a name");
  node->annotation = annotation(":");
  tokens_.expect("=", node->word.text == "mut" ? "leave out `mut`: any `let` can be reassigned"
                                               : "a `let` needs its first value");
  node->children = {expression()};
  return finish(node);
}

Node* Parser::loop() {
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

Node* Parser::branch() {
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

Node* Parser::match() {
  Node* node = start(Node::Kind::match, tokens_.take());
  {
    const Nested subject(*this, true);
    node->children = {expression()};
  }
  tokens_.expect("{");
  list("}", [&] { node->children.push_back(arm()); }, true);
  return finish(node);
}

Node* Parser::arm() {
  Node* node = start(Node::Kind::arm, {tokens_.next().text, tokens_.next().span});
  if (!tokens_.accept("_")) {
    do {
      node->children.push_back(pattern());
    } while (tokens_.accept("|"));
  }
  tokens_.expect("=>", "a pattern is a constant, several joined by `|`, or `_`");
  // In a block of its own, so that a `let` there ends with the arm.
  Node* body = start(Node::Kind::block, {{}, tokens_.next().span});
  body->children = {tokens_.next().is("{") ? block() : statement()};
  node->children.push_back(finish(body));
  return finish(node);
}

}  // namespace bridle::lang
