// Lowers what a kernel takes from its run and gives to it: indices, sizes, params, inputs and outputs.
#include "lang/lower/lowering.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

namespace bridle::lang {
namespace {

using ir::Op;
using Kind = Declaration::Kind;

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

bool is_output(const ir::Declared& declared) {
  return declared.kind == Kind::output || declared.kind == Kind::inout;
}

}  // namespace

// The domain knows the params and the given arrays, a size knows the domain too, and the entry knows all.
void Lowering::require_purpose(Purpose least, Span span) const {
  if (purpose_ == Purpose::entry || purpose_ == least ||
      (purpose_ == Purpose::size && least == Purpose::domain))
    return;
  if (purpose_ == Purpose::constant) {
    throw Mistake{span, "a constant cannot depend on this, which is known only when the kernel runs",
                  "compute the value with `let` inside a function"};
  }
  throw Mistake{
      span, fmt::format("{} cannot depend on this", purpose_ == Purpose::domain ? "the domain" : "a size"),
      "build it from literals, consts, params, and the `len` and `dim` of inputs"};
}

Operands Lowering::indices() {
  Operands indices(kernel_.axes);
  ir::Value rest = element_;
  for (unsigned axis = kernel_.axes; axis-- > 0;) {
    ir::Value index = rest;
    if (axis > 0) {
      const ir::Value extent = builder_.convert(
          rest.type, memory_.argument(kernel_.index_type, {ir::Argument::Kind::extent, 0, axis}));
      index = builder_.emit(Op::rem, {rest, extent});
      rest = builder_.emit(Op::div, {rest, extent});
    }
    indices[axis] = {builder_.convert(kernel_.index_type, index), Form::own, axis};
  }
  return indices;
}

// An element sees only its own cell of an output, so a short column of it is variables, stored once at the
// end.
void Lowering::begin_output(std::uint32_t index) {
  const ir::Declared& declared = kernel_.declared[index];
  if (!is_output(declared) || !declared.sizes.empty()) return;
  builder_.count(std::uint64_t{price::output_value} * declared_[index].type->values,
                 kernel_.declared[index].span.begin);
  for (const ir::Buffer& output :
       std::span(kernel_.outputs).subspan(declared.first, declared.fields.size())) {
    for (std::uint32_t k = 0; k < output.width && !output.addressed; ++k) {
      const ir::Value first =
          output.twin ? memory_.decode(output.type, builder_.emit(Op::load_own, output.bits_type(),
                                                                  {memory_.word(k)}, *output.twin))
                      : builder_.constant(ir::read_type(output.type), 0);
      spend(steps::slot);
      variables_.set(variables_.push(), Operand{first});
    }
  }
}

void Lowering::end_output(std::uint32_t index) {
  const ir::Declared& declared = kernel_.declared[index];
  Variable next = slots_[index];
  for (std::uint32_t field = 0; field < declared.fields.size() && is_output(declared); ++field) {
    const ir::Buffer& output = kernel_.outputs[declared.first + field];
    if (output.addressed) continue;
    ir::Values bits;
    while (bits.size() < output.width)
      bits.push_back(memory_.encode(output.type, *variables_.get(next++).value));
    builder_.effect(Op::store, std::move(bits), declared.first + field);
  }
}

Operand Lowering::size(const Expr& expr) {
  const ir::Argument& argument = expr.parts->argument;
  require_purpose(Purpose::domain, expr.span);
  const ir::Declared* of =
      argument.kind == ir::Argument::Kind::extent ? nullptr : &kernel_.declared[argument.index];
  if (of == nullptr || of->kind == Kind::output || of->kind == Kind::scan)
    require_purpose(Purpose::size, expr.span);
  if (of != nullptr && of->kind != Kind::inout && !of->sizes.empty())
    require_purpose(Purpose::entry, expr.span);
  return {memory_.argument(kernel_.index_type, argument), Form::fixed};
}

ir::Value Lowering::size_of_axis(const ir::Declared& declared, std::size_t axis) {
  return memory_.argument(kernel_.index_type,
                          {ir::Argument::Kind::size, declared.sizes[axis], 0, declared.span});
}

Operands Lowering::param(const Expr& expr) {
  require_purpose(Purpose::domain, expr.span);
  Operands value;
  std::uint32_t field = kernel_.declared[expr.index].first;
  for (const Column& column : columns_of(expr.type)) {
    if (!column.is_held())
      value.push_back({.form = Form::fixed, .area = Area{Area::Kind::param, Area::Hold::frozen, field}});
    for (std::uint32_t k = 0; column.is_held() && k < column.count; ++k)
      value.push_back(
          {memory_.argument(column.type(), {ir::Argument::Kind::param, field, k, expr.span}), Form::fixed});
    ++field;
  }
  return value;
}

std::uint32_t Lowering::add_site(const ir::Site& site) {
  kernel_.sites.push_back(site);
  return static_cast<std::uint32_t>(kernel_.sites.size() - 1);
}

// Gives the cell, and whether it is valid.
ir::Values Lowering::locate(ir::Site site, std::span<const Operand> indices, const ir::Values& lengths) {
  const std::size_t first_site = kernel_.sites.size();
  ir::Values operands;
  for (std::uint32_t axis = 0; axis < indices.size(); ++axis) {
    spend(steps::lowered_index);
    if (indices.size() > 1) site.axis = axis;
    site.index_type = indices[axis].value->type;
    add_site(site);
    operands.insert(operands.end(), {*indices[axis].value, lengths[axis]});
  }
  return builder_.effect(Op::locate, std::move(operands), first_site,
                         {unsigned_like(lengths[0].type), ir::Type::boolean});
}

bool Lowering::is_own_index(std::span<const Operand> indices) const {
  for (unsigned axis = 0; axis < indices.size(); ++axis) {
    if (indices[axis].form != Form::own || indices[axis].axis != axis) return false;
  }
  return indices.size() == kernel_.axes;
}

Lowering::Place Lowering::input_cell(const Expr& cell, const Operands& indices) {
  const auto rank = static_cast<unsigned>(indices.size());
  ir::Declared& input = kernel_.declared[cell.index];
  if (rank > 1 && input.rank != 0 && input.rank != rank) {
    throw Mistake{cell.span, fmt::format("{} is given {} indices here, and {} elsewhere", ticked(input.name),
                                         rank, input.rank)};
  }
  if (rank > 1) input.rank = rank;
  const bool own = is_own_index(indices);
  (own ? input.read_at_own : input.read_elsewhere) = true;

  Place place{.type = declared_[cell.index].type,
              .item = memory_.word(0),
              .form = Form::shared,
              .is_far = !is_near_read(indices)};
  ir::Values lengths;
  for (unsigned axis = 0; axis < rank; ++axis) {
    const auto kind = rank > 1 ? ir::Argument::Kind::dim : ir::Argument::Kind::length;
    lengths.push_back(memory_.argument(kernel_.index_type, {kind, cell.index, axis, cell.span}));
    place.form = combined(place.form, indices[axis].form);
  }
  const ir::Values located = locate({.kind = ir::Site::Kind::read,
                                     .span = cell.span,
                                     .array = cell.parts->name,
                                     .edge = declared_[cell.index].edge,
                                     .own_input = own ? std::optional(input.first) : std::nullopt},
                                    indices, lengths);
  place.cell = located[0];
  place.valid = located[1];
  std::uint32_t buffer = input.first;
  for (const Column& column : columns_of(place.type))
    place.sources.push_back({column, {{.area = Area{Area::Kind::input, Area::Hold::frozen, buffer++}}}});
  return place;
}

Lowering::Place Lowering::output_cell(const Expr& cell, const Operands& indices, ir::Site::Kind access) {
  const ir::Declared& output = kernel_.declared[cell.index];
  const bool has_rows = !output.sizes.empty();
  if (!is_own_index(std::span(indices).first(indices.size() - (has_rows ? 1 : 0)))) {
    throw Mistake{
        cell.operands.front()->span.to(cell.operands.back()->span),
        fmt::format("the {} {} can be used only at the element's own index{}",
                    output.kind == Kind::inout ? "inout" : "output", ticked(output.name),
                    has_rows ? ", and a place in its row" : ""),
        fmt::format("index it with the entry's {}{}",
                    kernel_.axes == 1 ? "parameter, unchanged" : "parameters, unchanged and in order",
                    has_rows ? ", and then with one more index" : "")};
  }
  Place place{.type = declared_[cell.index].type,
              .item = memory_.word(0),
              .valid = builder_.boolean(true),
              .cell = element_,
              .may_change = true};
  if (has_rows) {
    const ir::Value length = size_of_axis(output, 0);
    const ir::Values located =
        locate({.kind = access, .span = cell.span, .array = cell.parts->name, .axis = kernel_.axes},
               {&indices.back(), 1}, {length});
    const ir::Value first = builder_.emit(Op::mul, {element_, builder_.convert(element_.type, length)});
    place.cell = builder_.emit(Op::add, {first, located[0]});
    place.valid = located[1];
    place.form = Form::varying;
    place.is_far = !indices.back().is_shared();
  }
  Variable next = slots_[cell.index];
  std::uint32_t buffer = output.first;
  for (const Column& column : columns_of(place.type)) {
    if (kernel_.outputs[buffer].addressed) {
      place.sources.push_back({column, {{.area = Area{Area::Kind::output, Area::Hold::borrowed, buffer}}}});
    } else {
      place.sources.push_back({column, variables_.get(next, column.count), next});
      next += column.count;
    }
    ++buffer;
  }
  return place;
}

}  // namespace bridle::lang
