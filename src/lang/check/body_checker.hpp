// Gives types to what is inside one item. check_statements.cpp has control flow and variables,
// check_values.cpp types, literals and calls, and check_places.cpp what is named, indexed or added to.
#pragma once

#include "lang/check/checker.hpp"

#include <functional>
#include <span>

namespace bridle::lang {

/// Good for one function or expression. Its methods throw Mistake.
class BodyChecker {
 public:
  using Expr = typed::Expr;
  using Node = syntax::Node;

  BodyChecker(Checker& checker, const syntax::Item& item)
      : checker_(checker), typing_(checker.typing()), item_(item), locals_(item.locals.size()) {
    typing_.effort.spend(steps::slot * locals_.size(), item.name.span);
  }

  /// `result` is null unless it is annotated.
  typed::Function function(const std::vector<const Type*>& arguments,
                           const std::vector<const Expr*>& literals, const Type* result);
  /// As a function of no arguments, whose body is what `adapt` makes of it.
  typed::Function expression(const Node& node, const std::function<Expr*(Expr*)>& adapt);

  const Type* type(const Node& node);
  /// Null for no annotation.
  const Type* variable_type(const Node* annotation);

 private:
  struct Local {
    const Type* type = nullptr;
    const Expr* constant = nullptr;  // What each use stands for, if it is never reassigned.
  };

  // An expression, and its type where it is kept.
  struct Kept {
    Expr* expr;
    const Type* type;
  };

  Expr* make(Expr::Kind kind, const Node& node, std::vector<Expr*> operands = {}, std::uint32_t index = 0) {
    return typing_.make({.kind = kind, .span = node.span, .operands = std::move(operands), .index = index});
  }

  Expr* giving(const Type* type, Expr* expr) {
    expr->gives = typed::Gives::value;
    expr->type = typing_.types.as_read(type, expr->span);
    return expr;
  }

  Expr* as(const Type* type, const Node& node) { return typing_.coerce(check(node), type); }
  Expr* condition(const Node& node) { return as(scalar(ir::Type::boolean), node); }

  // check_statements.cpp
  Expr* check(const Node& node);
  typed::Function finish(const Expr* body, std::size_t arity, const Type* result);
  Expr* agree_on_result(Expr* body, const Type*& result);
  void join_arms(Expr& choice);
  Expr* branch(const Node& node);
  Expr* match(const Node& node);
  Expr* block(const Node& node);
  Expr* let(const Node& node);
  Expr* loop(Expr::Kind kind, const Node& node);
  Expr* jump(Expr::Kind kind, const Node& node);

  // check_values.cpp
  std::vector<Expr*> check_all(std::span<Node* const> nodes);
  std::uint64_t array_length(const Node& node);
  Expr* unary(const Node& node);
  Expr* logical(std::string_view symbol, Expr* left, Expr* right, Span span);
  Expr* chain(const Node& node);
  Expr* call(const Node& node);
  std::uint32_t choose_overload(const Node& call, std::span<Expr* const> arguments);
  Expr* record(const Node& node);

  // check_host.cpp
  Expr* host_call(const Node& node);
  Expr* host_array(const Node& node, const ir::Host& host, DataType item, std::uint64_t longest);

  // check_places.cpp
  Kept name(const Node& node);
  Kept unwidened_param(const Node& node);
  Expr* size(const Node& node);
  std::vector<Expr*> indices(std::span<Node* const> nodes);
  Kept cell(const Node& array, const Node& index);
  Kept path(const Node& node, bool is_target = false);
  Expr* assign(const Node& node);
  Expr* add(const Node& node);

  Checker& checker_;
  Typing& typing_;
  const syntax::Item& item_;
  std::vector<Local> locals_;
  std::vector<Expr*> returns_;
  typed::Changes changes_;  // In the innermost loop, or else in the function.
  bool breaks_ = false;     // Whether the innermost loop has a `break`.
};

}  // namespace bridle::lang
