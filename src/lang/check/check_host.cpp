// Checks a call of a host function.
#include "ir/host.hpp"
#include "lang/check/body_checker.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

namespace bridle::lang {
namespace {

using typed::Expr;

const Type* type_of(HostType type) {
  return type.form == HostType::Form::scalar ? scalar(type.type) : vector_type(ir::values_in(type));
}

}  // namespace

Expr* BodyChecker::host_array(const Node& node, const ir::Host& host, DataType item, std::uint64_t longest) {
  const std::string takes =
      fmt::format("{} takes an array of {} here", ticked(host.name), bridle::name(item));
  if (node.kind == Node::Kind::name && node.symbol.kind == syntax::Symbol::Kind::item &&
      checker_.item(node.symbol.index).kind == syntax::Item::Kind::input) {
    const Type* type = checker_.annotations(node.symbol.index).type;
    if (type == scalar(item)) return make(Expr::Kind::input, node, {}, checker_.position(node.symbol.index));
    throw Mistake{node.span, fmt::format("{}, and this is an input of {}", takes, lang::name(type)),
                  "an input is handed over as it is, so declare it with that type"};
  }
  Expr* array = check(node);
  Typing::require_value(*array);
  const Type* type = array->type;
  if (type->kind != Type::Kind::array || !type->item->is_scalar())
    throw Mistake{node.span, fmt::format("{}, and this is {}", takes, a_value_of(type))};
  if (type->length > longest) {
    throw Mistake{node.span, fmt::format("{} takes at most {} value{} here, and this has {}",
                                         ticked(host.name), longest, longest == 1 ? "" : "s", type->length)};
  }
  return typing_.coerce(array, typing_.types.array(scalar(item), type->length, node.span));
}

Expr* BodyChecker::host_call(const Node& node) {
  const std::shared_ptr<const ir::Host>& host = checker_.host(node.symbol.index);
  Expr* expr = make(Expr::Kind::host_call, node);
  auto longest = host->options.longest.begin();
  for (std::size_t k = 0; k < node.children.size(); ++k) {
    const HostType parameter = host->parameters[k];
    expr->operands.push_back(parameter.form == HostType::Form::array
                                 ? host_array(*node.children[k], *host, parameter.type, *longest++)
                                 : as(type_of(parameter), *node.children[k]));
  }
  expr->parts = typed::with({.name = node.word.span, .host = host});
  return host->result ? giving(type_of(*host->result), expr) : expr;
}

}  // namespace bridle::lang
