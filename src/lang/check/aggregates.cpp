// Makes vectors, matrices, arrays and records, and takes them apart.
#include "lang/check/typing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace bridle::lang {
namespace {

using typed::Expr;
using typed::Gives;

// For a matrix from one scalar or another matrix, which a 0 and a 1 follow among the operands.
std::vector<std::uint32_t> matrix_picks(std::uint32_t size, const Type* from) {
  const std::uint32_t zero = from->values;
  const std::uint32_t diagonal = from->is_scalar() ? 0 : zero + 1;
  std::vector<std::uint32_t> picks;
  for (std::uint32_t column = 0; column < size; ++column) {
    for (std::uint32_t row = 0; row < size; ++row) {
      const bool is_given = column < from->length && row < from->length;
      picks.push_back(is_given ? column * from->length + row : column == row ? diagonal : zero);
    }
  }
  return picks;
}

// Where the steps lead in an open constant, if that is known and inside it.
std::optional<std::uint64_t> known_item(const Type* type, std::span<const typed::Step> steps) {
  std::uint64_t item = 0;
  for (const typed::Step& step : steps) {
    if (!step.index->is_constant() || step.index->bits >= type->length) return std::nullopt;
    item = item * type->length + step.index->bits;
    type = type->item;
  }
  return item;
}

void append(const Literals& from, std::uint64_t first, std::uint32_t count, Literals& to) {
  for (std::uint64_t k = first; k < first + count; ++k)
    to.values.push_back(from.values[k % from.values.size()]);
}

}  // namespace

Expr* Typing::construct(const Type* type, std::vector<Expr*> operands, Span span) {
  std::uint32_t given = 0;
  for (Expr*& operand : operands) {
    if (operand->type->innermost()->is_scalar()) operand = cast(operand, ir::Type::f32, operand->span);
    if (operand->type->innermost()->kind == Type::Kind::record)
      throw Mistake{operand->span, fmt::format("a {} is made of numbers, and this is {}", name(type),
                                               a_value_of(operand->type))};
    given += operand->type->values;
  }
  const Type* only = operands.size() == 1 ? operands[0]->type : nullptr;
  std::vector<std::uint32_t> picks(type->values);
  if (type->kind == Type::Kind::matrix && only && (only->is_scalar() || only->kind == Type::Kind::matrix)) {
    picks = matrix_picks(type->length, only);
    for (const float value : {0.0F, 1.0F}) operands.push_back(constant(ir::Type::f32, ir::pack(value), span));
  } else if (given == type->values || (only && only->kind == Type::Kind::vector && given > type->values)) {
    std::iota(picks.begin(), picks.end(), 0);
  } else if (only == nullptr || !only->is_scalar()) {
    throw Mistake{span, fmt::format("a {} has {} numbers, and is given {}", name(type), type->values, given),
                  "give all of them, or one for all"};
  }
  return folded({.kind = Expr::Kind::construct,
                 .type = type,
                 .span = span,
                 .operands = std::move(operands),
                 .parts = typed::with({.picks = std::move(picks)})});
}

Expr* Typing::array(std::vector<Expr*> items, Span span) {
  const Type* type = types.array(unify(items, span), items.size(), span);
  Expr made{.kind = Expr::Kind::array,
            .gives = Gives::open,
            .type = type,
            .span = span,
            .operands = std::move(items)};
  if (!are_open(made.operands)) return folded(std::move(made));
  if (!std::ranges::all_of(made.operands, &Expr::is_constant)) return make(std::move(made));

  effort.spend(steps::literal * type->values, span);
  made.literals = std::make_shared<Literals>();
  made.literals->values.reserve(type->values);
  for (const Expr* item : std::exchange(made.operands, {}))
    append(*item->literals, 0, item->type->values, *made.literals);
  made.kind = Expr::Kind::constant;
  return make(std::move(made));
}

Expr* Typing::repeat(Expr* item, std::uint64_t length, Span span) {
  require_value(*item);
  const Type* type = types.array(item->type, length, span);
  if (!item->is_constant())
    return make(
        {.kind = Expr::Kind::repeat, .gives = item->gives, .type = type, .span = span, .operands = {item}});

  // A constant's values repeat as they are.
  Expr* repeated = make(*item);
  if (item->type->is_scalar() && !item->is_open())
    repeated->parts = typed::with({.columns = {std::make_shared<std::vector<ir::Bits>>(1, item->bits)}});
  repeated->type = type;
  repeated->span = span;
  return repeated;
}

Expr* Typing::record(const Type* type, std::vector<Expr*> values, std::vector<std::uint32_t> fields,
                     Span span) {
  return folded({.kind = Expr::Kind::record,
                 .type = type,
                 .span = span,
                 .operands = std::move(values),
                 .parts = typed::with({.picks = std::move(fields)})});
}

Expr* Typing::path(Expr* root, std::vector<typed::Step> steps, const Type* type, Span span) {
  if (steps.empty()) return root;
  Expr part{.kind = Expr::Kind::path, .gives = Gives::open, .type = types.as_read(type, span), .span = span};
  if (const auto item =
          root->is_open() && root->is_constant() ? known_item(root->type, steps) : std::nullopt) {
    effort.spend(lang::steps::literal * type->values, span);
    part.kind = Expr::Kind::constant;
    part.literals = std::make_shared<Literals>();
    append(*root->literals, *item * type->values, type->values, *part.literals);
    return make(std::move(part));
  }
  part.operands = {root};
  part.parts = typed::with({.steps = std::move(steps)});
  return root->is_open() ? make(std::move(part)) : folded(std::move(part));
}

}  // namespace bridle::lang
