#include "lang/check/body_checker.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bridle::lang {

using syntax::Symbol;
using typed::Expr;

std::vector<Expr*> BodyChecker::check_all(std::span<Node* const> nodes) {
  std::vector<Expr*> values;
  values.reserve(nodes.size());
  for (const Node* node : nodes) Typing::require_value(*values.emplace_back(check(*node)));
  return values;
}

std::uint64_t BodyChecker::array_length(const Node& node) {
  const Expr* length = typing_.integer(check(node), "an array's length");
  if (!length->is_constant()) {
    throw Mistake{node.span, "an array's length is a constant",
                  "use a `const`; only a row, as in `output(T, n)`, has a length that is set for each run"};
  }
  const ir::Type type = length->type->lane();
  if (length->bits == 0 || (is_signed(type) && (length->bits & sign_bit(type)) != 0))
    throw Mistake{node.span, "an array's length is at least 1"};
  return length->bits;
}

const Type* BodyChecker::type(const Node& node) {
  if (node.kind == Node::Kind::type_array) {
    const Type* item = type(*node.children[0]);
    return typing_.types.array(item, array_length(*node.children[1]), node.span);
  }
  return node.symbol.kind == Symbol::Kind::item ? checker_.annotations(node.symbol.index).type
                                                : find_type(node.word.text);
}

const Type* BodyChecker::variable_type(const Node* annotation) {
  const Type* written = annotation != nullptr ? type(*annotation) : nullptr;
  if (written == nullptr || !written->is_scalar() || written == scalar(written->lane())) return written;
  throw Mistake{
      annotation->span,
      fmt::format("`{}` is only for storage: in a declaration, an array or a field", lang::name(written)),
      fmt::format("write `{}`, which it reads as", ir::name(written->lane()))};
}

Expr* BodyChecker::unary(const Node& node) {
  const Node& operand = *node.children[0];
  if (node.word.text == "-" && operand.kind == Node::Kind::integer)
    return typing_.literal(ir::Type::i32, Literal::parse_integer(operand.word.text, true, node.span),
                           node.span);
  return typing_.apply(find_operator(node.word.text, 1), {check(operand)}, node.span);
}

Expr* BodyChecker::logical(std::string_view symbol, Expr* left, Expr* right, Span span) {
  const Type* boolean = scalar(ir::Type::boolean);
  std::vector<Expr*> operands{typing_.coerce(left, boolean), typing_.coerce(right, boolean)};
  if (left->is_constant() && right->is_constant())
    return typing_.apply(find_operator(symbol.substr(1), 2), std::move(operands), span);
  const auto kind = symbol == "&&" ? Expr::Kind::both : Expr::Kind::either;
  return giving(boolean, typing_.make({.kind = kind, .span = span, .operands = std::move(operands)}));
}

Expr* BodyChecker::chain(const Node& node) {
  Expr* left = check(*node.children[0]);
  for (std::size_t k = 1; k < node.children.size(); ++k) {
    const std::string_view symbol = node.words[k - 1].text;
    const Span span = node.children[0]->span.to(node.children[k]->span);
    Expr* right = check(*node.children[k]);
    left = symbol == "&&" || symbol == "||" ? logical(symbol, left, right, span)
                                            : typing_.apply(find_operator(symbol, 2), {left, right}, span);
  }
  return left;
}

// The first that takes the arguments as they are, or else the first that they convert to.
std::uint32_t BodyChecker::choose_overload(const Node& call, std::span<Expr* const> arguments) {
  if (!checker_.item(call.symbol.index).next_overload) return call.symbol.index;
  std::optional<std::uint32_t> converting;
  std::string forms;
  for (std::optional each(call.symbol.index); each; each = checker_.item(*each).next_overload) {
    const std::vector<const Type*>& wanted = checker_.annotations(*each).parameters;
    const auto is_exact = [](const Expr* given, const Type* type) {
      return type == nullptr || given->type == type;
    };
    const auto converts = [](const Expr* given, const Type* type) {
      const bool adapts =
          given->is_open() && given->type == scalar(ir::Type::i32) && type == scalar(ir::Type::u32);
      return type == nullptr || adapts || Typing::converts(given->type, type);
    };
    if (std::ranges::equal(arguments, wanted, is_exact)) return *each;
    if (!converting && std::ranges::equal(arguments, wanted, converts)) converting = each;
    forms += fmt::format("{}({})", forms.empty() ? "" : " or ", names(wanted));
  }
  if (converting) return *converting;
  std::vector<const Type*> given(arguments.size());
  std::ranges::transform(arguments, given.begin(), &Expr::type);
  throw Mistake{call.span, fmt::format("{} takes {}, not ({})", ticked(call.word.text), forms, names(given))};
}

Expr* BodyChecker::call(const Node& node) {
  if (node.symbol.kind == Symbol::Kind::host) return host_call(node);
  if (node.symbol.kind == Symbol::Kind::builtin) {
    const Builtin& builtin = builtins()[node.symbol.index];
    return builtin.signature == Signature::size ? size(node)
                                                : typing_.apply(builtin, check_all(node.children), node.span);
  }
  std::vector<Expr*> arguments = check_all(node.children);
  const std::uint32_t helper = choose_overload(node, arguments);
  std::vector<const Type*> types = checker_.annotations(helper).parameters;
  std::vector<const Expr*> literals(arguments.size());
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    // Made an f32 here, it would silently lose digits where it meets an f64 in the helper.
    const bool adapts = types[k] == nullptr && arguments[k]->is_open() && arguments[k]->is_constant() &&
                        is_float(arguments[k]->type->lane()) && !checker_.item(helper).locals[k].reassigned;
    if (adapts) literals[k] = std::exchange(arguments[k], typing_.constant(ir::Type::f32, 0, node.span));
    arguments[k] =
        types[k] != nullptr ? typing_.coerce(arguments[k], types[k]) : typing_.settle(arguments[k]);
    if (types[k] == nullptr) types[k] = arguments[k]->type;
  }
  Expr* expr = make(Expr::Kind::call, node, std::move(arguments));
  try {
    expr->callee = &checker_.specialise(helper, types, std::move(literals));
  } catch (Mistake& mistake) {
    // The author can mend the call, but not a std module.
    if (checker_.is_standard(checker_.item(helper)) && !checker_.is_standard(item_))
      mistake = {node.span, fmt::format("inside {}, {}", ticked(node.word.text), mistake.message)};
    throw;
  }
  changes_.declared.insert(expr->callee->changes.declared.begin(), expr->callee->changes.declared.end());
  return expr->callee->result != nullptr ? giving(expr->callee->result, expr) : expr;
}

Expr* BodyChecker::record(const Node& node) {
  const Type* made = type(*node.annotation);
  if (made->kind != Type::Kind::record) {
    throw Mistake{node.annotation->span, fmt::format("`{}` is not a struct", lang::name(made)),
                  fmt::format("write `{}(...)`", lang::name(made))};
  }
  std::vector<Expr*> values;
  std::vector<std::uint32_t> fields;
  std::vector<bool> is_given(made->fields.size());
  for (std::size_t k = 0; k < node.children.size(); ++k) {
    const std::uint32_t field = fields.emplace_back(find_field(made, node.words[k].text, node.words[k].span));
    if (is_given[field]) throw Mistake{node.words[k].span, "this field is given twice"};
    is_given[field] = true;
    values.push_back(as(made->fields[field].type, *node.children[k]));
  }
  if (const auto missing = std::find(is_given.begin(), is_given.end(), false); missing != is_given.end()) {
    throw Mistake{node.span, fmt::format("this {} needs its field {}", ticked(made->word),
                                         ticked(made->fields[missing - is_given.begin()].name))};
  }
  return typing_.record(made, std::move(values), std::move(fields), node.span);
}

}  // namespace bridle::lang
