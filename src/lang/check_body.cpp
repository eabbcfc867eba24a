#include "lang/check_body.hpp"

#include "base/failure.hpp"
#include "lang/suggest.hpp"

#include <algorithm>
#include <utility>

namespace bridle::lang {
namespace {

using ir::Type;
using syntax::Item;
using syntax::Node;
using syntax::Symbol;
using typed::Expr;
using typed::Gives;

bool gives_value(const Expr* expr) {
  return expr->gives == Gives::value || expr->gives == Gives::open_integer;
}

// The expression that gives a block its value.
const Expr& tail(const Expr& expr) {
  return expr.kind == Expr::Kind::block && !expr.operands.empty() ? tail(*expr.operands.back()) : expr;
}

void forbid_value(const Expr* expr) {
  if (!gives_value(expr)) return;
  const Expr& value = tail(*expr);
  std::string fix = "assign it or remove it";
  if (value.kind == Expr::Kind::apply && value.builtin->name == "==") fix = "to assign, write `=`";
  if (value.kind == Expr::Kind::constant || (value.kind == Expr::Kind::apply && value.builtin->name == "-")) {
    fix += "; to go on with the line above, end that line with the operator";
  }
  throw Mistake{value.span, "this value is computed and dropped", fix};
}

class BodyChecker {
 public:
  BodyChecker(Checker& checker, const Item& item)
      : checker_(checker), typing_(checker.typing()), item_(item), locals_(item.locals.size()) {}

  typed::Function run(const std::vector<Type>& arguments) {
    for (std::size_t k = 0; k < arguments.size(); ++k) locals_[k].type = arguments[k];
    Expr* body = check(*item_.body);
    if (item_.kind == Item::Kind::function) {
      body = agree_on_result(body);
    } else if (item_.type) {
      body = typing_.coerce(body, *item_.type);
      result_ = item_.type;
    } else if (body->kind != Expr::Kind::constant) {
      body = typing_.settle(body);
      result_ = body->type;
    }
    typed::Function function{{}, arguments, result_, body, std::move(changes_)};
    for (const syntax::Local& local : item_.locals) function.reassigned.push_back(local.reassigned);
    return function;
  }

 private:
  struct Local {
    Type type = Type::i32;
    const Expr* constant = nullptr;  // What each use stands for, if it is never reassigned.
  };

  Expr* make(Expr::Kind kind, const Node& node, std::vector<Expr*> operands = {}, std::uint32_t index = 0) {
    return typing_.make({.kind = kind, .span = node.span, .operands = std::move(operands), .index = index});
  }

  static Expr* giving(Type type, Expr* expr) {
    expr->gives = Gives::value;
    expr->type = type;
    return expr;
  }

  Expr* copy(const Expr& constant, const Node& use) {
    Expr* expr = typing_.make(constant);
    expr->span = use.span;
    return expr;
  }

  Expr* as(Type type, const Node& node) { return typing_.coerce(check(node), type); }

  // The body's value and every `return` meet in one type, or there is no value at all.
  Expr* agree_on_result(Expr* body) {
    std::vector<Expr*> values;
    for (const Expr* jump : returns_)
      values.insert(values.end(), jump->operands.begin(), jump->operands.end());
    if (gives_value(body)) values.push_back(body);
    if (item_.name.text == syntax::entry_name && !values.empty()) {
      if (gives_value(body)) forbid_value(body);
      throw Mistake{values[0]->span, "the entry cannot return a value", "assign it to an output"};
    }
    if (values.empty() && !item_.type) return body;

    if (body->gives == Gives::nothing) {
      throw Mistake{item_.name.span,
                    fmt::format("{} can end without giving its value", quoted(item_.name.text)),
                    "end it with a value or a `return`"};
    }
    result_ = item_.type ? item_.type : typing_.unify(values, item_.name.span).value_or(Type::i32);
    auto value = values.begin();
    for (Expr* jump : returns_) {
      if (jump->operands.empty())
        throw Mistake{jump->span, "this `return` needs a value, as the helper gives one"};
      jump->operands[0] = typing_.coerce(*value++, *result_);
    }
    return gives_value(body) ? typing_.coerce(*value, *result_) : body;
  }

  Expr* name(const Node& node) {
    const std::uint32_t index = node.symbol.index;
    if (node.symbol.kind == Symbol::Kind::builtin) {
      return typing_.constant(Type::f32, ir::pack(builtin_constants()[index].value), node.span);
    }
    if (node.symbol.kind == Symbol::Kind::local) {
      if (locals_[index].constant != nullptr) return copy(*locals_[index].constant, node);
      return giving(locals_[index].type, make(Expr::Kind::local, node, {}, index));
    }
    if (checker_.item(index).kind == Item::Kind::constant) return copy(checker_.constant(index), node);
    return argument(*checker_.item(index).type,
                    {ir::Argument::Kind::param, checker_.position(index), 0, node.span}, node);
  }

  Expr* argument(Type type, ir::Argument argument, const Node& node) {
    Expr* expr = giving(type, make(Expr::Kind::argument, node));
    expr->argument = argument;
    return expr;
  }

  // An output has the domain's shape.
  Expr* size(std::string_view function, const Node& node) {
    using enum ir::Argument::Kind;
    const std::uint32_t array = node.children[0]->symbol.index;
    const bool of_input = function != "extent" && checker_.item(array).kind == Item::Kind::input;
    const std::uint32_t input = of_input ? checker_.position(array) : 0;
    if (function == "len")
      return argument(Type::i32, {of_input ? length : elements, input, 0, node.span}, node);

    const Expr* axis = typing_.integer(check(*node.children.back()), "an axis");
    if (axis->kind != Expr::Kind::constant || ir::unpack<std::int32_t>(axis->bits) < 0) {
      throw Mistake{axis->span, "an axis is a constant, from 0 up"};
    }
    return argument(Type::i32,
                    {of_input ? dim : extent, input, ir::unpack<std::uint32_t>(axis->bits), node.span}, node);
  }

  Expr* unary(const Node& node) {
    const Node& operand = *node.children[0];
    if (node.word.text == "-" && operand.kind == Node::Kind::integer) {
      return typing_.literal(Literal::parse(operand.word.text, true, node.span), node.span);
    }
    return typing_.apply(find_operator(node.word.text, 1), {check(operand)}, node.span);
  }

  Expr* logical(std::string_view symbol, Expr* left, Expr* right, Span span) {
    std::vector<Expr*> operands{typing_.coerce(left, Type::boolean), typing_.coerce(right, Type::boolean)};
    if (left->kind == Expr::Kind::constant && right->kind == Expr::Kind::constant) {
      return typing_.apply(find_operator(symbol.substr(1), 2), std::move(operands), span);
    }
    const auto kind = symbol == "&&" ? Expr::Kind::both : Expr::Kind::either;
    return giving(Type::boolean, typing_.make({.kind = kind, .span = span, .operands = std::move(operands)}));
  }

  Expr* chain(const Node& node) {
    Expr* left = check(*node.children[0]);
    for (std::size_t k = 1; k < node.children.size(); ++k) {
      const std::string_view symbol = node.operators[k - 1].text;
      const Span span = node.children[0]->span.to(node.children[k]->span);
      Expr* right = check(*node.children[k]);
      left = symbol == "&&" || symbol == "||" ? logical(symbol, left, right, span)
                                              : typing_.apply(find_operator(symbol, 2), {left, right}, span);
    }
    return left;
  }

  Expr* call(const Node& node) {
    const std::uint32_t index = node.symbol.index;
    const bool is_builtin = node.symbol.kind == Symbol::Kind::builtin;
    if (is_builtin && builtins()[index].signature == Signature::size) return size(node.word.text, node);

    std::vector<Expr*> arguments;
    std::vector<Type> types;
    for (std::size_t k = 0; k < node.children.size(); ++k) {
      const auto annotation = is_builtin ? std::nullopt : checker_.item(index).locals[k].annotation;
      Expr* argument = annotation ? as(*annotation, *node.children[k]) : check(*node.children[k]);
      arguments.push_back(is_builtin ? argument : typing_.settle(argument));
      types.push_back(arguments.back()->type);
    }
    if (is_builtin) return typing_.apply(builtins()[index], std::move(arguments), node.span);

    Expr* expr = make(Expr::Kind::call, node, std::move(arguments));
    expr->callee = &checker_.specialise(index, std::move(types));
    changes_.outputs.insert(expr->callee->changes.outputs.begin(), expr->callee->changes.outputs.end());
    return expr->callee->result ? giving(*expr->callee->result, expr) : expr;
  }

  Expr* element_of_array(const Node& node) {
    if (node.children.empty() || node.children.size() > 3) {
      throw Mistake{node.span, "an array takes one, two or three indices"};
    }
    const Item& array = checker_.item(node.symbol.index);
    Expr* expr = make(array.kind == Item::Kind::input ? Expr::Kind::read : Expr::Kind::output, node, {},
                      checker_.position(node.symbol.index));
    for (const Node* index : node.children)
      expr->operands.push_back(typing_.integer(check(*index), "an index"));
    return giving(*array.type, expr);
  }

  Expr* branch(const Node& node) {
    Expr* expr = make(Expr::Kind::branch, node, {as(Type::boolean, *node.children[0])});
    for (const Node* arm : std::span(node.children).subspan(1)) expr->operands.push_back(check(*arm));
    const std::span<Expr*> arms = std::span(expr->operands).subspan(1);
    if (arms.size() == 1 && gives_value(arms[0])) {
      throw Mistake{tail(*arms[0]).span, "this value is computed and dropped", "assign it, or add an `else`"};
    }
    if (arms.size() == 1 || std::ranges::count(arms, Gives::nothing, &Expr::gives) > 0) {
      std::ranges::for_each(arms, forbid_value);
      return expr;
    }
    if (gives_value(arms[0]) && gives_value(arms[1])) typing_.unify(arms, node.span);
    const Expr* giver = gives_value(arms[0]) ? arms[0] : arms[1];
    expr->gives = giver->gives;
    expr->type = giver->type;
    return expr;
  }

  Expr* block(const Node& node) {
    Expr* expr = make(Expr::Kind::block, node);
    bool jumps = false;
    bool has_returned = false;
    for (const Node* statement : node.children) {
      if (!expr->operands.empty()) forbid_value(expr->operands.back());
      const Expr* last = expr->operands.emplace_back(check(*statement));
      if (has_returned) forbid_value(last);
      has_returned |= last->kind == Expr::Kind::return_jump && !last->operands.empty();
      jumps |= last->gives == Gives::never;
      expr->gives = jumps && !gives_value(last) ? Gives::never : last->gives;
      expr->type = last->type;
    }
    return expr;
  }

  Expr* let(const Node& node) {
    const std::uint32_t local = node.symbol.index;
    Expr* value = node.annotation ? as(*node.annotation, *node.children[0]) : check(*node.children[0]);
    if (value->kind == Expr::Kind::constant && !item_.locals[local].reassigned) {
      locals_[local].constant = value;
      return make(Expr::Kind::block, node);
    }
    value = typing_.settle(value);
    locals_[local].type = value->type;
    return make(Expr::Kind::let, node, {value}, local);
  }

  Expr* assign(const Node& node) {
    Expr* target = check(*node.children[0]);
    const bool to_output = target->kind == Expr::Kind::output;
    // The indices go to the assignment, so that `o[i] += v` evaluates them once.
    Expr* expr = make(to_output ? Expr::Kind::assign_output : Expr::Kind::assign_local, node,
                      std::exchange(target->operands, {}), target->index);
    (to_output ? changes_.outputs : changes_.locals).insert(target->index);
    expr->compound = node.word.text != "=";

    Expr* value = check(*node.children[1]);
    const Type type = target->type;
    if (expr->compound) {
      const std::string_view symbol = node.word.text.substr(0, node.word.text.size() - 1);
      value = typing_.apply(find_operator(symbol, 2), {target, value}, node.span);
    }
    if (!to_output && is_integer(type) && value->gives == Gives::value && is_float(value->type)) {
      const std::string variable = quoted(node.children[0]->word.text);
      throw Mistake{node.span, fmt::format("{} holds an integer, and is given an f32", variable),
                    fmt::format("declare {} with a float such as `0.0`, or convert with `{}(...)`", variable,
                                ir::name(type))};
    }
    expr->operands.push_back(typing_.coerce(value, type));
    return expr;
  }

  Expr* loop(Expr::Kind kind, const Node& node) {
    Expr* expr = make(kind, node, {}, node.symbol.index);
    if (kind == Expr::Kind::for_loop) {
      expr->operands = {check(*node.children[0]), check(*node.children[1])};
      const Type type = typing_.unify(expr->operands, node.span).value_or(Type::i32);
      for (Expr*& bound : expr->operands)
        bound = typing_.integer(typing_.coerce(bound, type), "a loop's bound");
      locals_[expr->index].type = type;
    }
    if (node.limit != nullptr) expr->limit = typing_.integer(check(*node.limit), "a limit");

    typed::Changes outer = std::exchange(changes_, {});
    const bool outer_breaks = std::exchange(breaks_, false);
    if (kind == Expr::Kind::while_loop) expr->operands = {as(Type::boolean, *node.children[0])};
    forbid_value(expr->operands.emplace_back(check(*node.children.back())));
    const bool is_endless = kind == Expr::Kind::plain_loop ||
                            (kind == Expr::Kind::while_loop &&
                             expr->operands[0]->kind == Expr::Kind::constant && expr->operands[0]->bits == 1);
    if (is_endless && !breaks_) expr->gives = Gives::never;
    breaks_ = outer_breaks;

    expr->changes = std::make_shared<typed::Changes>(std::exchange(changes_, std::move(outer)));
    changes_.locals.insert(expr->changes->locals.begin(), expr->changes->locals.end());
    changes_.outputs.insert(expr->changes->outputs.begin(), expr->changes->outputs.end());
    changes_.returns |= expr->changes->returns;
    return expr;
  }

  Expr* jump(Expr::Kind kind, const Node& node) {
    Expr* expr = make(kind, node);
    expr->gives = Gives::never;
    if (!node.children.empty()) Typing::require_value(*expr->operands.emplace_back(check(*node.children[0])));
    if (kind == Expr::Kind::return_jump) returns_.push_back(expr);
    changes_.returns |= kind == Expr::Kind::return_jump;
    breaks_ |= kind == Expr::Kind::break_jump;
    return expr;
  }

  Expr* check(const Node& node) {
    using Kind = Node::Kind;
    switch (node.kind) {
      case Kind::integer: return typing_.literal(Literal::parse(node.word.text, false, node.span), node.span);
      case Kind::real: return typing_.constant(Type::f32, parse_real(node.word.text, node.span), node.span);
      case Kind::boolean:
        return typing_.constant(Type::boolean, ir::pack(node.word.text == "true"), node.span);
      case Kind::name: return name(node);
      case Kind::unary: return unary(node);
      case Kind::chain: return chain(node);
      case Kind::call: return call(node);
      case Kind::index: return element_of_array(node);
      case Kind::branch: return branch(node);
      case Kind::block: return block(node);
      case Kind::let: return let(node);
      case Kind::assign: return assign(node);
      case Kind::for_loop: return loop(Expr::Kind::for_loop, node);
      case Kind::while_loop: return loop(Expr::Kind::while_loop, node);
      case Kind::plain_loop: return loop(Expr::Kind::plain_loop, node);
      case Kind::break_jump: return jump(Expr::Kind::break_jump, node);
      case Kind::continue_jump: return jump(Expr::Kind::continue_jump, node);
      case Kind::return_jump: return jump(Expr::Kind::return_jump, node);
    }
    broken("a syntax node of no kind");
  }

  Checker& checker_;
  Typing& typing_;
  const Item& item_;
  std::vector<Local> locals_;
  std::vector<Expr*> returns_;
  std::optional<Type> result_;
  typed::Changes changes_;  // In the innermost loop, or else in the function.
  bool breaks_ = false;     // Whether the innermost loop has a `break`.
};

}  // namespace

typed::Function check_body(Checker& checker, const Item& item, const std::vector<Type>& arguments) {
  return BodyChecker(checker, item).run(arguments);
}

}  // namespace bridle::lang
