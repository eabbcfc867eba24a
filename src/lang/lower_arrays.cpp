// Lowers what a kernel takes from its run: params, sizes, and the values of arrays.
#include "lang/lowering.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

namespace bridle::lang {
namespace {

using ir::Type;

// Whether neighbouring elements read neighbouring values, or the same one.
bool is_near_read(std::span<const Operand> indices) {
  unsigned next_axis = 0;
  for (const Operand& index : indices) {
    if (index.is_shared()) continue;
    if (!index.is_near() || index.axis < next_axis) return false;
    next_axis = index.axis + 1;
  }
  return true;
}

}  // namespace

void Lowering::require_element(const Expr& expr) const {
  if (purpose_ == Purpose::entry) return;
  throw Mistake{expr.span, "a constant cannot depend on this, which is known only when the kernel runs",
                "compute the value with `let` inside a function"};
}

ir::Value Lowering::argument(Type type, const ir::Argument& argument) {
  const auto [entry, is_new] = arguments_.try_emplace({argument.kind, argument.index, argument.axis});
  if (is_new) {
    entry->second = builder_.emit(ir::Op::argument, type, {}, kernel_.arguments.size());
    kernel_.arguments.push_back(argument);
  }
  return entry->second;
}

std::uint32_t Lowering::add_site(const ir::Site& site) {
  kernel_.sites.push_back(site);
  return static_cast<std::uint32_t>(kernel_.sites.size() - 1);
}

bool Lowering::is_own_index(std::span<const Operand> indices) const {
  for (unsigned axis = 0; axis < indices.size(); ++axis) {
    if (indices[axis].form != Form::own || indices[axis].axis != axis) return false;
  }
  return indices.size() == kernel_.axes;
}

Operand Lowering::read(const Expr& expr) {
  require_element(expr);
  const std::vector<Operand> indices = lower_all(expr.operands);
  const auto rank = static_cast<unsigned>(indices.size());
  ir::Buffer& input = kernel_.inputs[expr.index];
  if (rank > 1 && input.rank != 0 && input.rank != rank) {
    throw Mistake{expr.span, fmt::format("{} is given {} indices here, and {} elsewhere", quoted(input.name),
                                         rank, input.rank)};
  }
  if (rank > 1) input.rank = rank;
  const bool own = is_own_index(indices);
  (own ? input.read_at_own : input.read_elsewhere) = true;

  const std::size_t first_site = kernel_.sites.size();
  ir::Values operands;
  Form form = Form::shared;
  for (unsigned axis = 0; axis < rank; ++axis) {
    const ir::Value index = *indices[axis].value;
    const auto kind = rank > 1 ? ir::Argument::Kind::dim : ir::Argument::Kind::length;
    operands.push_back(index);
    operands.push_back(argument(Type::i32, {kind, expr.index, axis, expr.span}));
    add_site({.kind = ir::Site::Kind::read,
              .span = expr.span,
              .input = expr.index,
              .axis = rank > 1 ? std::optional(axis) : std::nullopt,
              .signed_index = is_signed(index.type),
              .own_index = own});
    form = combined(form, indices[axis].form);
  }
  return if_running([&] {
    count(is_near_read(indices) ? price::near_read : price::far_read);
    return Operand{builder_.emit(ir::Op::read, expr.type, std::move(operands), first_site), form};
  });
}

// An element sees only its own slot of an output, so the slot is a variable, stored once at the end.
Variable Lowering::own_slot(const Expr& expr, std::span<Expr* const> indices) {
  require_element(expr);
  if (!indices.empty() && !is_own_index(lower_all(indices))) {
    const std::string& name = kernel_.outputs[expr.index].name;
    throw Mistake{indices.front()->span.to(indices.back()->span),
                  fmt::format("the output {} can be used only at the element's own index", quoted(name)),
                  kernel_.axes == 1 ? "index it with the entry's parameter, unchanged"
                                    : "index it with the entry's parameters, unchanged and in order"};
  }
  return expr.index;
}

}  // namespace bridle::lang
