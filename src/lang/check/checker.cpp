#include "lang/check/checker.hpp"

#include "ir/arithmetic.hpp"
#include "lang/check/body_checker.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bridle::lang {
namespace {

using syntax::Item;
using typed::Expr;

// A helper with no annotations may be right for some arguments and wrong for others.
void name_the_call(Mistake& mistake, const Item& helper, const std::vector<const Type*>& arguments) {
  const bool is_inside =
      helper.body->span.begin <= mistake.span.begin && mistake.span.end <= helper.body->span.end;
  const bool is_generic = std::ranges::any_of(std::span(helper.locals).first(helper.arity),
                                              [](const syntax::Local& each) { return !each.annotation; });
  if (!is_inside || !is_generic || helper.is_entry()) return;
  mistake.message += fmt::format(", when {} is called with ({})", ticked(helper.name.text), names(arguments));
}

// Rounding to an f16 is no misfit, but overflowing one is.
void require_fit(const Expr& given, const Expr& stored, DataType type, Span span) {
  const auto fits = [&](ir::Bits before, ir::Bits after) {
    return before == after || (type == DataType::f16 && !std::isinf(ir::unpack<float>(after)));
  };
  const std::uint32_t count = stored.type->values;
  if (std::ranges::equal(scalars_of(given, 0, count), scalars_of(stored, 0, count), fits)) return;
  throw Mistake{span, fmt::format("this does not fit in {}", name(scalar(type))),
                "give the param a wider type"};
}

}  // namespace

Checker::Checker(const syntax::Program& program, Library& library, Effort& effort)
    : program_(program),
      typing_(library, effort),
      annotations_(program.items.size()),
      constants_(program.items.size()) {
  std::uint32_t declarations = 0;
  for (const Item& each : program.items) positions_.push_back(each.is_declaration() ? declarations++ : 0);
}

const Checker::Annotations& Checker::annotations(std::uint32_t index) {
  if (annotations_[index]) return *annotations_[index];
  const Item& annotated = item(index);
  const std::span<const syntax::Local> named = std::span(annotated.locals).first(annotated.arity);
  BodyChecker body(*this, annotated);
  Annotations found;
  if (annotated.kind == Item::Kind::record) {
    std::vector<Type::Field> fields;
    for (const syntax::Local& field : named)
      fields.push_back({field.name.text, body.type(*field.annotation)});
    found.type = typing_.types.record(annotated.name.text, std::move(fields), annotated.name.span);
  } else if (annotated.is_declaration()) {
    found.type = body.type(*annotated.type);
  } else {
    for (const syntax::Local& parameter : named)
      found.parameters.push_back(body.variable_type(parameter.annotation));
    found.type = body.variable_type(annotated.type);
  }
  return annotations_[index].emplace(std::move(found));
}

// So that calls with equal float literals share one specialisation.
const Expr* Checker::first_like(const Expr* literal) {
  if (literal == nullptr) return nullptr;
  const Literal::Outcome& narrow = literal->literals->values.front().in(ir::Type::f32);
  const Literal::Outcome& wide = literal->literals->values.front().in(ir::Type::f64);
  const bool is_plain = literal->type->is_scalar() && !narrow.mistake && !wide.mistake;
  const Literals* identity = is_plain ? nullptr : literal->literals.get();
  return literals_.try_emplace({literal->type, identity, narrow.bits, wide.bits}, literal).first->second;
}

const typed::Function& Checker::specialise(std::uint32_t index, const std::vector<const Type*>& arguments,
                                           std::vector<const Expr*> literals) {
  literals.resize(arguments.size());
  for (const Expr*& literal : literals) literal = first_like(literal);
  auto key = std::tuple(index, arguments, literals);
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;
  const Span text = item(index).body->span;
  typing_.effort.spend(
      (text.end - text.begin) / steps::bytes_in_a_step + steps::checked_expression * (1 + arguments.size()),
      text);
  try {
    typed::Function checked =
        BodyChecker(*this, item(index)).function(arguments, literals, annotations(index).type);
    return functions_[std::move(key)] = std::move(checked);
  } catch (Mistake& mistake) {
    if (!is_standard(item(index))) name_the_call(mistake, item(index), arguments);
    throw;
  }
}

const Expr& Checker::evaluated(const typed::Function& value) {
  return value.body->is_constant() ? *value.body : *typing_.make(typing_.folder.value_of(value));
}

const Expr& Checker::constant(std::uint32_t index) {
  if (constants_[index] != nullptr) return *constants_[index];
  const Type* type = annotations(index).type;
  const auto adapt = [&](Expr* value) {
    return type != nullptr        ? typing_.coerce(value, type)
           : value->is_constant() ? value
                                  : typing_.settle(value);
  };
  return *(constants_[index] =
               &evaluated(BodyChecker(*this, item(index)).expression(*item(index).body, adapt)));
}

const Expr& Checker::setting(std::uint32_t index, const syntax::Node& node) {
  const Type* type = annotations(index).type;
  const auto adapt = [&](Expr* value) {
    Typing::require_value(*value);
    const bool is_for_all = value->type->is_scalar() && type->innermost()->kind != Type::Kind::record;
    return typing_.coerce(value, is_for_all ? scalar(type->stored) : type);
  };
  const Expr& stored = evaluated(BodyChecker(*this, item(index)).expression(node, adapt));
  if (type->innermost()->is_scalar() && type->stored != ir::stored_type(type->lane())) {
    const auto widely = [&](Expr* value) { return typing_.coerce(value, stored.type); };
    require_fit(evaluated(BodyChecker(*this, item(index)).expression(node, widely)), stored, type->stored,
                node.span);
  }
  return stored;
}

typed::Function Checker::size(std::uint32_t index, const syntax::Node& node) {
  return BodyChecker(*this, item(index)).expression(node, [&](Expr* value) {
    const bool is_integer_literal = value->is_open() && value->type == scalar(ir::Type::i32);
    return is_integer_literal ? typing_.coerce(value, ir::Type::i64) : typing_.integer(value, "a size");
  });
}

}  // namespace bridle::lang
