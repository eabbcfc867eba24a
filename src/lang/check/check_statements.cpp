#include "base/failure.hpp"
#include "lang/check/body_checker.hpp"
#include "lang/suggest.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace bridle::lang {
namespace {

using typed::Expr;
using typed::Gives;

void forbid_value(const Expr* expr) {
  if (!expr->gives_value()) return;
  const Expr& value = expr->tail();
  std::string fix = "assign it or remove it";
  if (value.kind == Expr::Kind::apply && value.builtin->name == "==") fix = "to assign, write `=`";
  if (value.is_constant() || (value.kind == Expr::Kind::apply && value.builtin->name == "-")) {
    fix += "; to go on with the line above, end that line with the operator";
  }
  throw Mistake{value.span, "this value is computed and dropped", fix};
}

}  // namespace

typed::Function BodyChecker::function(const std::vector<const Type*>& arguments,
                                      const std::vector<const Expr*>& literals, const Type* result) {
  for (std::size_t k = 0; k < arguments.size(); ++k) locals_[k] = {arguments[k], literals[k]};
  const Expr* body = agree_on_result(check(*item_.body), result);
  return finish(body, arguments.size(),
                result != nullptr ? typing_.types.as_read(result, body->span) : nullptr);
}

typed::Function BodyChecker::expression(const Node& node, const std::function<Expr*(Expr*)>& adapt) {
  const Expr* body = adapt(check(node));
  return finish(body, 0, body->type);
}

typed::Function BodyChecker::finish(const Expr* body, std::size_t arity, const Type* result) {
  typed::Function function{{}, arity, result, body, std::move(changes_)};
  for (std::size_t k = 0; k < locals_.size(); ++k)
    function.locals.push_back({locals_[k].type, item_.locals[k].reassigned});
  return function;
}

// The body's value and every `return` meet in one type, or there is no value at all.
Expr* BodyChecker::agree_on_result(Expr* body, const Type*& result) {
  std::vector<Expr*> values;
  for (const Expr* jump : returns_) values.insert(values.end(), jump->operands.begin(), jump->operands.end());
  if (body->gives_value()) values.push_back(body);
  if (item_.is_entry() && !values.empty()) {
    forbid_value(body);
    throw Mistake{values[0]->span, "the entry cannot return a value", "assign it to an output"};
  }
  if (values.empty() && result == nullptr) return body;

  if (body->gives == Gives::nothing) {
    throw Mistake{item_.name.span,
                  fmt::format("{} can end without giving its value", ticked(item_.name.text)),
                  "end it with a value or a `return`"};
  }
  if (result == nullptr) result = typing_.unify(values, item_.name.span);
  auto value = values.begin();
  for (Expr* jump : returns_) {
    if (jump->operands.empty())
      throw Mistake{jump->span, "this `return` needs a value, as the helper gives one"};
    jump->operands[0] = typing_.coerce(*value++, result);
  }
  return body->gives_value() ? typing_.coerce(*value, result) : body;
}

// The arms of an `if` or a `match` that do not jump away give values of one type, or none gives any.
void BodyChecker::join_arms(Expr& choice) {
  const std::span<Expr*> arms = std::span(choice.operands).subspan(1);
  if (std::ranges::count(arms, Gives::nothing, &Expr::gives) > 0) {
    std::ranges::for_each(arms, forbid_value);
    return;
  }
  std::vector<Expr*> values;
  std::ranges::copy_if(arms, std::back_inserter(values), &Expr::gives_value);
  choice.gives = Gives::never;
  if (values.empty()) return;
  choice.type = typing_.unify(values, choice.span);
  choice.gives = values[0]->gives;
  auto value = values.begin();
  for (Expr*& arm : arms) {
    if (arm->gives_value()) arm = *value++;
  }
}

Expr* BodyChecker::branch(const Node& node) {
  Expr* expr = make(Expr::Kind::branch, node, {condition(*node.children[0])});
  for (const Node* arm : std::span(node.children).subspan(1)) expr->operands.push_back(check(*arm));
  if (expr->operands.size() > 2) {
    join_arms(*expr);
  } else if (expr->operands[1]->gives_value()) {
    throw Mistake{expr->operands[1]->tail().span, "this value is computed and dropped",
                  "assign it, or add an `else`"};
  }
  return expr;
}

Expr* BodyChecker::match(const Node& node) {
  Expr* subject = check(*node.children[0]);
  const Type* type = subject->type;
  if (type != scalar(ir::Type::boolean))
    type = (subject = typing_.integer(subject, "what `match` looks at"))->type;

  Expr* expr = make(Expr::Kind::match, node, {typing_.coerce(subject, type)});
  Expr::Parts parts;
  std::set<ir::Bits> seen;
  bool is_complete = false;
  for (const Node* arm : std::span(node.children).subspan(1)) {
    if (is_complete)
      throw Mistake{arm->span, "this arm can never be taken, since those above it cover every value"};
    for (const Node* written : std::span(arm->children).first(arm->children.size() - 1)) {
      const Expr* pattern = as(type, *written);
      if (!pattern->is_constant())
        throw Mistake{written->span, "a pattern is a constant", "to compare with a variable, use `if`"};
      if (!seen.insert(pattern->bits).second) throw Mistake{written->span, "this pattern is there twice"};
      parts.cases.emplace_back(pattern->bits, expr->operands.size() - 1);
    }
    is_complete = arm->children.size() == 1 || (type == scalar(ir::Type::boolean) && seen.size() == 2);
    expr->operands.push_back(check(*arm->children.back()));
  }
  if (!is_complete && std::ranges::any_of(std::span(expr->operands).subspan(1), &Expr::gives_value))
    throw Mistake{node.word.span, "this `match` gives a value, so it must cover every case",
                  "end it with `_ => ...`"};
  if (!is_complete) expr->operands.push_back(make(Expr::Kind::block, node));
  expr->parts = with(std::move(parts));
  join_arms(*expr);
  return expr;
}

Expr* BodyChecker::block(const Node& node) {
  Expr* expr = make(Expr::Kind::block, node);
  bool jumps = false;
  bool has_returned = false;
  for (const Node* statement : node.children) {
    if (!expr->operands.empty()) forbid_value(expr->operands.back());
    const Expr* last = expr->operands.emplace_back(check(*statement));
    if (has_returned) forbid_value(last);
    has_returned |= last->kind == Expr::Kind::return_jump && !last->operands.empty();
    jumps |= last->gives == Gives::never;
    expr->gives = jumps && !last->gives_value() ? Gives::never : last->gives;
    expr->type = last->type;
  }
  return expr;
}

Expr* BodyChecker::let(const Node& node) {
  Local& local = locals_[node.symbol.index];
  const Type* annotated = variable_type(node.annotation);
  Expr* value = annotated != nullptr ? as(annotated, *node.children[0]) : check(*node.children[0]);
  if (value->is_constant() && !item_.locals[node.symbol.index].reassigned) {
    local.constant = value;
    return make(Expr::Kind::block, node);
  }
  value = typing_.settle(value);
  local.type = annotated != nullptr ? annotated : value->type;
  return make(Expr::Kind::let, node, {value}, node.symbol.index);
}

Expr* BodyChecker::loop(Expr::Kind kind, const Node& node) {
  Expr* expr = make(kind, node, {}, node.symbol.index);
  if (kind == Expr::Kind::for_loop) {
    expr->operands = {check(*node.children[0]), check(*node.children[1])};
    const Type* type = typing_.unify(expr->operands, node.span);
    for (Expr*& bound : expr->operands)
      bound = typing_.integer(typing_.coerce(bound, type), "a loop's bound");
    locals_[expr->index].type = type;
  }
  if (node.limit != nullptr) expr->limit = typing_.integer(check(*node.limit), "a limit");

  typed::Changes outer = std::exchange(changes_, {});
  const bool outer_breaks = std::exchange(breaks_, false);
  if (kind == Expr::Kind::while_loop) expr->operands = {condition(*node.children[0])};
  forbid_value(expr->operands.emplace_back(check(*node.children.back())));
  const bool is_endless =
      kind == Expr::Kind::plain_loop ||
      (kind == Expr::Kind::while_loop && expr->operands[0]->is_constant() && expr->operands[0]->bits == 1);
  if (is_endless && !breaks_) expr->gives = Gives::never;
  breaks_ = outer_breaks;

  expr->parts = typed::with({.changes = std::exchange(changes_, std::move(outer))});
  const typed::Changes& inner = expr->parts->changes;
  typing_.effort.spend(steps::changed_in_loop * (inner.locals.size() + inner.declared.size()), node.span);
  changes_.locals.insert(inner.locals.begin(), inner.locals.end());
  changes_.declared.insert(inner.declared.begin(), inner.declared.end());
  changes_.returns |= inner.returns;
  return expr;
}

Expr* BodyChecker::jump(Expr::Kind kind, const Node& node) {
  Expr* expr = make(kind, node);
  expr->gives = Gives::never;
  if (!node.children.empty()) Typing::require_value(*expr->operands.emplace_back(check(*node.children[0])));
  if (kind == Expr::Kind::return_jump) returns_.push_back(expr);
  changes_.returns |= kind == Expr::Kind::return_jump;
  breaks_ |= kind == Expr::Kind::break_jump;
  return expr;
}

Expr* BodyChecker::check(const Node& node) {
  using Kind = Node::Kind;
  const Span span = node.span;
  switch (node.kind) {
    case Kind::integer:
      return typing_.literal(ir::Type::i32, Literal::parse_integer(node.word.text, false, span), span);
    case Kind::real: return typing_.literal(ir::Type::f32, Literal::parse_real(node.word.text, span), span);
    case Kind::boolean: return typing_.constant(ir::Type::boolean, ir::pack(node.word.text == "true"), span);
    case Kind::name: return name(node).expr;
    case Kind::unary: return unary(node);
    case Kind::chain: return chain(node);
    case Kind::call: return call(node);
    case Kind::array: return typing_.array(check_all(node.children), span);
    case Kind::repeat: {
      Expr* item = check(*node.children[0]);
      return typing_.repeat(item, array_length(*node.children[1]), span);
    }
    case Kind::record: return record(node);
    case Kind::path: return path(node).expr;
    case Kind::add: return add(node);
    case Kind::branch: return branch(node);
    case Kind::match: return match(node);
    case Kind::block: return block(node);
    case Kind::let: return let(node);
    case Kind::assign: return assign(node);
    case Kind::for_loop: return loop(Expr::Kind::for_loop, node);
    case Kind::while_loop: return loop(Expr::Kind::while_loop, node);
    case Kind::plain_loop: return loop(Expr::Kind::plain_loop, node);
    case Kind::break_jump: return jump(Expr::Kind::break_jump, node);
    case Kind::continue_jump: return jump(Expr::Kind::continue_jump, node);
    case Kind::return_jump: return jump(Expr::Kind::return_jump, node);
    case Kind::type_name:
    case Kind::type_array:
    case Kind::member:
    case Kind::index:
    case Kind::method:
    case Kind::arm: break;
  }
  broken("a syntax node stands where it cannot");
}

}  // namespace bridle::lang
