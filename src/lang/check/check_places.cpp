#include "lang/check/body_checker.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace bridle::lang {
namespace {

using syntax::Item;
using syntax::Node;
using syntax::Symbol;
using typed::Expr;
using typed::Step;

constexpr std::size_t most_indices = 4;

std::vector<std::uint8_t> swizzle(const Type* vector, const syntax::Word& word) {
  for (const std::string_view all : {"xyzw", "rgba"}) {
    const std::string_view letters = all.substr(0, vector->length);
    if (word.text.size() > all.size() || word.text.find_first_not_of(letters) != std::string_view::npos)
      continue;
    std::vector<std::uint8_t> lanes;
    for (const char letter : word.text) lanes.push_back(static_cast<std::uint8_t>(letters.find(letter)));
    return lanes;
  }
  throw Mistake{word.span, fmt::format("a {} has no {}", name(vector), ticked(word.text)),
                fmt::format("write up to four of `{:.{}}`, or of `{:.{}}`", "xyzw", vector->length, "rgba",
                            vector->length)};
}

// Adds the step `.word`, and gives the type that it leads to. A swizzle of a swizzle is one.
const Type* take_member(const Type* type, const syntax::Word& word, Step step, std::vector<Step>& steps) {
  if (type->kind == Type::Kind::record) {
    step.field = find_field(type, word.text, word.span);
    return type->fields[steps.emplace_back(std::move(step)).field].type;
  }
  if (type->kind != Type::Kind::vector) {
    throw Mistake{word.span,
                  fmt::format("{} has no fields, and so no {}", a_value_of(type), ticked(word.text)),
                  type->is_scalar() ? "" : "index it with `[...]`"};
  }
  step.kind = Step::Kind::swizzle;
  step.lanes = swizzle(type, word);
  if (!steps.empty() && steps.back().kind == Step::Kind::swizzle) {
    for (std::uint8_t& lane : step.lanes) lane = steps.back().lanes[lane];
    steps.pop_back();
  }
  const auto count = static_cast<std::uint32_t>(steps.emplace_back(std::move(step)).lanes.size());
  return count == 1 ? type->item : vector_type(count);
}

// Among the columns of the variable that an assignment's target is a part of.
std::uint32_t first_column(const Expr& target) {
  if (target.kind != Expr::Kind::path) return 0;
  const Type* type = target.operands[0]->type;
  std::uint32_t first = 0;
  for (const Step& step : target.parts->steps) {
    if (step.kind != Step::Kind::field) continue;
    const Type::Field& field = type->innermost()->fields[step.field];
    first += field.first_column;
    type = field.type;
  }
  return first;
}

// Where a variable was given its type by a literal that its author did not think about.
void refuse_narrowing(const Node& assignment, const Type* variable, const Expr& value) {
  if (!variable->is_scalar() || !value.type->is_scalar()) return;
  const std::string name = ticked(assignment.children[0]->word.text);
  const ir::Type from = value.type->lane();
  const ir::Type to = variable->lane();
  if (is_integer(to) && from == ir::Type::f32) {
    throw Mistake{
        assignment.span, fmt::format("{} holds an integer, and is given an f32", name),
        fmt::format("declare {} with a float such as `0.0`, or convert with `{}(...)`", name, ir::name(to))};
  }
  if (width(to) == 32 && width(from) == 64) {
    throw Mistake{
        assignment.span,
        fmt::format("{} holds {}, and is given {}", name, a_value_of(variable), a_value_of(value.type)),
        fmt::format("declare {} with `: {}`, or convert with `{}(...)`", name, ir::name(from), ir::name(to))};
  }
}

}  // namespace

BodyChecker::Kept BodyChecker::name(const Node& node) {
  const std::uint32_t index = node.symbol.index;
  const auto copy = [&](const Expr& constant) {
    Expr* expr = typing_.make(constant);
    expr->span = node.span;
    return Kept{expr, expr->type};
  };
  if (node.symbol.kind == Symbol::Kind::builtin)
    return copy(*typing_.literal(ir::Type::f32, Literal::of(builtin_constants()[index].value), node.span));
  if (node.symbol.kind == Symbol::Kind::local) {
    const Local& local = locals_[index];
    if (local.constant != nullptr) return copy(*local.constant);
    return {giving(local.type, make(Expr::Kind::local, node, {}, index)), local.type};
  }
  if (checker_.item(index).kind == Item::Kind::constant) return copy(checker_.constant(index));
  const auto [expr, type] = unwidened_param(node);
  return {giving(type, expr), type};
}

// As with a cell, the wide form of a large array may be past the limit.
BodyChecker::Kept BodyChecker::unwidened_param(const Node& node) {
  Expr* expr = make(Expr::Kind::param, node, {}, checker_.position(node.symbol.index));
  expr->gives = typed::Gives::value;
  expr->type = checker_.annotations(node.symbol.index).type;
  return {expr, expr->type};
}

Expr* BodyChecker::size(const Node& node) {
  using enum ir::Argument::Kind;
  const std::string_view function = node.word.text;
  ir::Argument argument{function == "len" ? length : function == "dim" ? dim : extent, 0, 0, node.span};
  if (argument.kind != length) {
    const Expr* axis = typing_.integer(check(*node.children.back()), "an axis");
    if (!axis->is_constant() || axis->bits > INT32_MAX)
      throw Mistake{axis->span, "an axis is a constant, from 0 up"};
    argument.axis = static_cast<std::uint32_t>(axis->bits);
  }
  const Node& array = *node.children[0];
  const bool is_item = array.kind == Node::Kind::name && array.symbol.kind == Symbol::Kind::item;
  const auto kind = is_item ? checker_.item(array.symbol.index).kind : Item::Kind::constant;
  if (argument.kind != extent && (kind == Item::Kind::constant || kind == Item::Kind::param)) {
    const Type* type =
        kind == Item::Kind::param ? unwidened_param(array).type : check_all({&node.children[0], 1})[0]->type;
    if (argument.kind == dim || type->item == nullptr) {
      throw Mistake{array.span,
                    fmt::format("`{}` takes the name of an array{}", function,
                                argument.kind == dim ? " that the kernel declares" : ""),
                    type->item == nullptr ? "" : "the length of this one is `len(...)`"};
    }
    return typing_.literal(ir::Type::i32,
                           Literal::parse_integer(std::to_string(type->length), false, node.span), node.span);
  }
  if (kind == Item::Kind::reduce || kind == Item::Kind::emit)
    throw Mistake{array.span, fmt::format("{} has no shape that a kernel can see", ticked(array.word.text))};
  if (argument.kind != extent) argument.index = checker_.position(array.symbol.index);
  Expr* expr = giving(scalar(checker_.index_type), make(Expr::Kind::size, node));
  expr->parts = typed::with({.argument = argument});
  return expr;
}

std::vector<Expr*> BodyChecker::indices(std::span<Node* const> nodes) {
  std::vector<Expr*> values = check_all(nodes);
  for (Expr*& value : values) value = typing_.integer(value, "an index");
  return values;
}

BodyChecker::Kept BodyChecker::cell(const Node& array, const Node& index) {
  const Span span = array.span.to(index.span);
  if (index.children.empty() || index.children.size() > most_indices)
    throw Mistake{span, "an array takes from one to four indices"};
  const Type* type = checker_.annotations(array.symbol.index).type;
  // It is widened only where it is read whole, since the wide form of a large array may be past the limit.
  return {typing_.make({.kind = Expr::Kind::cell,
                        .gives = typed::Gives::value,
                        .type = type,
                        .span = span,
                        .operands = indices(index.children),
                        .index = checker_.position(array.symbol.index),
                        .parts = typed::with({.name = array.span})}),
          type};
}

BodyChecker::Kept BodyChecker::path(const Node& node, bool is_target) {
  const Node& first = *node.children[0];
  std::span<Node* const> rest = std::span(node.children).subspan(1);
  const bool is_name = first.kind == Node::Kind::name;
  const bool is_declared = is_name && first.symbol.kind == Symbol::Kind::item &&
                           checker_.item(first.symbol.index).is_declaration();
  const bool is_cell = is_declared && checker_.item(first.symbol.index).kind != Item::Kind::param;
  auto [root, type] = is_cell       ? cell(first, *rest.front())
                      : is_declared ? unwidened_param(first)
                      : is_name     ? name(first)
                                    : Kept{check(first), nullptr};
  Typing::require_value(*root);
  if (type == nullptr) type = root->type;
  if (is_cell) rest = rest.subspan(1);
  if (rest.empty()) return {is_declared ? giving(type, root) : root, type};

  std::vector<Step> steps;
  Span so_far = root->span;
  for (const Node* written : rest) {
    typing_.effort.spend(lang::steps::step_of_path, written->span);
    Step step{Step::Kind::field, so_far, so_far.to(written->span)};
    so_far = step.span;
    if (written->kind == Node::Kind::member) {
      type = take_member(type, written->word, std::move(step), steps);
      continue;
    }
    if (type->item == nullptr && is_cell && steps.empty())
      throw Mistake{written->span, "an array is indexed once", "write `a[y, x]`"};
    if (type->item == nullptr)
      throw Mistake{step.from, fmt::format("this is {}, not an array", a_value_of(type))};
    if (written->children.size() != 1)
      throw Mistake{written->span, fmt::format("{} takes one index", a_value_of(type)), "write `t[j][k]`"};
    if (!steps.empty() && steps.back().kind == Step::Kind::swizzle) {
      if (is_target)
        throw Mistake{step.span, "a swizzle cannot be indexed and assigned", "index the vector itself"};
      root = typing_.path(root, std::exchange(steps, {}), type, step.from);
    }
    step.kind = Step::Kind::index;
    step.index = indices(written->children)[0];
    steps.push_back(std::move(step));
    type = type->item;
  }
  const std::vector<std::uint8_t>& lanes = steps.back().lanes;
  if (is_target && std::set(lanes.begin(), lanes.end()).size() != lanes.size())
    throw Mistake{node.span, "this swizzle names a lane twice, so it cannot be assigned"};
  return {typing_.path(root, std::move(steps), type, node.span), type};
}

Expr* BodyChecker::assign(const Node& node) {
  const Node& written = *node.children[0];
  const auto [target, type] = written.kind == Node::Kind::path ? path(written, true) : name(written);
  const Expr* root = target->kind == Expr::Kind::path ? target->operands[0] : target;
  if (root->kind == Expr::Kind::cell) {
    changes_.declared.insert(root->index);
  } else {
    changes_.locals.insert({root->index, first_column(*target), type->columns});
  }

  Expr* expr = make(Expr::Kind::assign, node, {target});
  expr->compound = node.word.text != "=";
  Expr* value = check_all({&node.children[1], 1})[0];
  if (expr->compound) {
    const std::string_view symbol = node.word.text.substr(0, node.word.text.size() - 1);
    Expr* old = giving(type, make(Expr::Kind::target, written));
    value = typing_.apply(find_operator(symbol, 2), {old, value}, node.span);
  }
  if (target->kind == Expr::Kind::local) refuse_narrowing(node, type, *value);
  expr->operands.push_back(typing_.coerce(value, type));
  return expr;
}

Expr* BodyChecker::add(const Node& node) {
  const Item& collector = checker_.item(node.symbol.index);
  const std::size_t given = node.children.size() - 1;
  if (collector.kind == Item::Kind::scatter && (given == 0 || given > collector.sizes.size())) {
    throw Mistake{node.span,
                  fmt::format("{} takes {}, not {}", ticked(node.word.text),
                              collector.sizes.size() == 1 ? "one index" : "one or two indices", given)};
  }
  Expr* expr = make(Expr::Kind::add, node, indices(std::span(node.children).first(given)),
                    checker_.position(node.symbol.index));
  expr->operands.push_back(as(checker_.annotations(node.symbol.index).type, *node.children.back()));
  expr->parts = typed::with({.name = node.word.span});
  changes_.declared.insert(expr->index);
  return expr;
}

}  // namespace bridle::lang
