// Reads and assigns variables, cells, and parts of either.
#include "lang/lower/lowering.hpp"

#include <algorithm>
#include <utility>

namespace bridle::lang {

using ir::Op;
using Access = ir::Site::Kind;
using typed::Step;

Operand Lowering::variable(Variable held, bool may_change) {
  Operand operand = variables_.get(held);
  if (may_change) operand.form = Form::varying;
  if (in_loop_bounds_ && is_integer(operand.value->type) && operand.form != Form::fixed)
    operand.anchor = {held, *operand.value, builder_.constant(ir::Type::i64, 0)};
  return operand;
}

Lowering::Route Lowering::route_to(const Expr& expr) {
  const bool is_path = expr.kind == Expr::Kind::path;
  Route route{is_path ? expr.operands[0] : &expr};
  if (is_path) route.steps = expr.parts->steps;
  const Expr& root = *route.root;
  if (root.kind == Expr::Kind::cell) {
    require_purpose(Purpose::entry, root.span);
    route.start = lower_scalars(root.operands);
  } else if (root.kind != Expr::Kind::local) {
    route.start = own(root.type, lower(root), Area::Hold::frozen, root.span);
    // A swizzle has paid for its lanes.
    const bool is_part =
        root.kind == Expr::Kind::path && root.parts->steps.back().kind != Step::Kind::swizzle;
    if (is_part || root.kind == Expr::Kind::block) count_copy(root);
  }
  for (const Step& step : route.steps) {
    if (step.kind == Step::Kind::index) route.indices.push_back(lower_scalar(*step.index));
  }
  return route;
}

Lowering::Place Lowering::start_of(const Route& route, Access access) {
  const Expr& root = *route.root;
  spend_on_columns(root.type);
  spend(route.steps.size());
  if (root.kind == Expr::Kind::cell) {
    const bool is_input = kernel_.declared[root.index].kind == Declaration::Kind::input;
    return is_input ? input_cell(root, route.start) : output_cell(root, route.start, access);
  }
  const bool is_local = root.kind == Expr::Kind::local;
  Place place{
      .type = root.type, .item = memory_.word(0), .valid = builder_.boolean(true), .cell = memory_.word(0)};
  place.may_change = is_local && frame_.function->locals[root.index].reassigned;
  Variable slot = is_local ? frame_.locals[root.index] : 0;
  for (const Column& column : columns_of(root.type)) {
    if (is_local) {
      place.sources.push_back({column, variables_.get(slot, column.slots()), slot});
    } else {
      place.sources.push_back(
          {column, {route.start.begin() + slot, route.start.begin() + slot + column.slots()}});
    }
    slot += column.slots();
  }
  return place;
}

void Lowering::index_into(Place& place, const Step& step, const Operand& index, Access access) {
  spend(steps::lowered_index);
  const ir::Value length = memory_.word(place.type->length);
  ir::Value position = builder_.convert(ir::Type::u32, *index.value);
  const std::optional<ir::Bits> known = builder_.function().constant(*index.value);
  const bool is_inside = known && *known < place.type->length;
  if (!is_inside && purpose_ != Purpose::library) {
    const ir::Values located =
        locate({.kind = access, .span = step.span, .array = step.from}, {&index, 1}, {length});
    position = located[0];
    place.valid = builder_.emit(Op::bit_and, {place.valid, located[1]});
  }
  place.item = builder_.emit(Op::add, {builder_.emit(Op::mul, {place.item, length}), position});
  place.type = place.type->item;
  if (is_inside && step.index->is_constant()) return;
  place.form = combined(combined(place.form, Form::shared), index.form);
  place.is_far |= !index.is_shared();
}

Lowering::Place Lowering::reach(const Route& route, Access access) {
  Place place = start_of(route, access);
  auto index = route.indices.begin();
  for (const Step& step : route.steps) {
    if (step.kind == Step::Kind::index) {
      index_into(place, step, *index++, access);
    } else if (step.kind == Step::Kind::swizzle) {
      place.lanes = step.lanes;
    } else {
      const Type::Field& field = place.type->fields[step.field];
      place.sources.erase(place.sources.begin(), place.sources.begin() + field.first_column);
      place.sources.resize(field.type->columns);
      place.type = field.type;
    }
  }
  if (place.form != Form::fixed) count(place.is_far ? price::far_access : price::near_access);
  return place;
}

Run Lowering::run_in(const Place& place, const Source& source, const Column& column) {
  return {*source.slots[0].area, column.type(),
          builder_.emit(Op::mul, {place.item, memory_.word(column.count)}), place.valid, place.cell};
}

// Outside its array, a place is none of the items.
ir::Value Lowering::chosen_item(const Place& place) {
  return builder_.select(place.valid, place.item, memory_.word(UINT32_MAX));
}

// Scalar `at` of an item of `count`.
Operand Lowering::read_held(const Place& place, const Source& source, std::uint32_t count, std::uint32_t at) {
  const auto in_item = [&](std::uint32_t item) {
    const std::uint32_t slot = item * count + at;
    return source.variable ? variable(*source.variable + slot, place.may_change) : source.slots[slot];
  };
  const ir::Value chosen = chosen_item(place);
  if (place.form == Form::fixed) return in_item(*builder_.function().constant(chosen));

  Operand result{builder_.constant(source.whole.type(), 0), place.form};
  for (std::uint32_t item = 0; item < source.whole.count / count; ++item) {
    const Operand candidate = in_item(item);
    result = {
        builder_.select(builder_.emit(Op::eq, {chosen, memory_.word(item)}), *candidate.value, *result.value),
        combined(result.form, candidate.form)};
  }
  return result;
}

Operands Lowering::read(const Route& route, Span span) {
  return if_running([&] {
    const Place place = reach(route, Access::read);
    const bool is_computed = place.form != Form::fixed;
    const std::size_t values = place.lanes.empty() ? place.type->values : place.lanes.size();
    // Reaching it has paid for the first.
    if (is_computed || place.lanes.size() > 1) count(price::copy * (values - (is_computed ? 1 : 0)));

    Operands value;
    auto source = place.sources.begin();
    for (const Column& column : columns_of(place.type)) {
      const std::optional<Area> area = source->slots[0].area;
      if (is_computed && !area) spend(steps::slot * source->whole.count);
      if (column.is_held()) {
        const Form form =
            place.may_change || (area && area->kind == Area::Kind::local) ? Form::varying : place.form;
        for (std::uint32_t k = 0; k < (place.lanes.empty() ? column.count : values); ++k) {
          const std::uint32_t at = place.lanes.empty() ? k : place.lanes[k];
          value.push_back(area ? Operand{memory_.load(run_in(place, *source, column), memory_.word(at)), form}
                               : read_held(place, *source, column.count, at));
        }
      } else if (!is_computed && column.count == source->whole.count && area->kind != Area::Kind::output) {
        const Area::Hold hold = place.may_change   ? Area::Hold::borrowed
                                : source->variable ? Area::Hold::frozen
                                                   : area->hold;
        value.push_back({.area = Area{area->kind, hold, area->index}});
      } else {
        const Area copy = *value.emplace_back(Operand{.area = memory_.allocate(column, span)}).area;
        memory_.copy(memory_.whole(copy, column), run_in(place, *source, column), column.count);
      }
      ++source;
    }
    return value;
  });
}

void Lowering::write(const Route& route, const Operands& value) {
  const Place place = reach(route, Access::write);
  const ir::Value chosen = chosen_item(place);
  auto source = place.sources.begin();
  std::span<const Operand> slots = value;
  for (const Column& column : columns_of(place.type)) {
    const bool is_in_memory = source->slots[0].area.has_value();
    const std::uint32_t given = place.lanes.empty() ? column.slots() : place.lanes.size();
    if (!column.is_held()) write_run(run_in(place, *source, column), column, slots);
    for (std::uint32_t k = 0; column.is_held() && k < given; ++k) {
      const std::uint32_t at = place.lanes.empty() ? k : place.lanes[k];
      if (is_in_memory) memory_.store(run_in(place, *source, column), memory_.word(at), *slots[k].value);
      for (std::uint32_t item = 0; !is_in_memory && item < source->whole.count / column.count; ++item) {
        const Variable held = *source->variable + item * column.count + at;
        const ir::Value is_chosen = builder_.emit(Op::eq, {chosen, memory_.word(item)});
        if (builder_.is(is_chosen, 0)) continue;
        variables_.set(held,
                       Operand{builder_.select(is_chosen, *slots[k].value, *variables_.get(held).value)});
      }
    }
    if (place.form != Form::fixed && !is_in_memory) spend(steps::slot * source->whole.count);
    slots = slots.subspan(given);
    ++source;
  }
}

// The target's indices are evaluated once, and before the value.
Operands Lowering::assign(const Expr& expr) {
  const Route route = route_to(*expr.operands[0]);
  const Route* const outer = std::exchange(target_, &route);
  const Operands value = lower(*expr.operands[1]);
  target_ = outer;
  return if_running([&] {
    if (!expr.compound) count(std::uint64_t{price::assignment} * expr.operands[1]->type->values);
    write(route, value);
    return Operands{};
  });
}

}  // namespace bridle::lang
