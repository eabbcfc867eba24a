// Makes, converts and copies aggregates.
#include "lang/lower/lowering.hpp"

#include <algorithm>

namespace bridle::lang {
namespace {

using ir::Op;

// Calls `visit(column, first slot)` for each column of a type.
template <class Visit>
void for_each_column(const Type* type, Visit visit) {
  std::size_t slot = 0;
  for (const Column& column : columns_of(type)) {
    visit(column, slot);
    slot += column.slots();
  }
}

}  // namespace

Operands Lowering::constant(const Expr& expr) {
  if (expr.type->is_scalar()) return {fixed(expr.type->lane(), expr.bits)};
  Operands value;
  auto pattern = expr.parts->columns.begin();
  for (const Column& column : columns_of(expr.type)) {
    const std::vector<ir::Bits>& bits = **pattern;
    if (!column.is_held()) value.push_back({.form = Form::fixed, .area = memory_.constant(*pattern, column)});
    for (std::size_t k = 0; column.is_held() && k < column.count; ++k)
      value.push_back(fixed(column.type(), bits[k % bits.size()]));
    ++pattern;
  }
  return value;
}

Operands Lowering::zeros(const Type* type) {
  static const typed::Pattern zero = std::make_shared<std::vector<ir::Bits>>(1);
  Operands value;
  for (const Column& column : columns_of(type)) {
    value.insert(value.end(), column.slots(),
                 column.is_held() ? Operand{builder_.constant(column.type(), 0)}
                                  : Operand{.area = memory_.constant(zero, column)});
  }
  spend_on_columns(type);
  spend(steps::slot * value.size());
  return value;
}

// An area for each long column, and nothing for the others.
Operands Lowering::room_for(const Type* type, Span span) {
  Operands room(slots_of(type));
  for_each_column(type, [&](const Column& column, std::size_t slot) {
    if (!column.is_held()) room[slot].area = memory_.allocate(column, span);
  });
  return room;
}

// The value, with its long columns copied to where the room has an area.
Operands Lowering::move_into(const Operands& room, const Type* type, Operands value) {
  spend(room.size());
  if (value.empty() || std::ranges::none_of(room, [](const Operand& slot) { return slot.area.has_value(); }))
    return value;
  if_running([&] {
    for_each_column(type, [&](const Column& column, std::size_t slot) {
      if (!room[slot].area) return;
      write_run(memory_.whole(*room[slot].area, column), column, {&value[slot], 1});
      value[slot] = room[slot];
    });
    return Operands{};
  });
  return value;
}

// Copies the columns that others hold more loosely than is allowed.
Operands Lowering::own(const Type* type, Operands value, Area::Hold loosest, Span span) {
  const auto needs_copy = [&](const Operand& slot) { return slot.area && slot.area->hold > loosest; };
  if (std::ranges::none_of(value, needs_copy)) return value;
  Operands room(value.size());
  for_each_column(type, [&](const Column& column, std::size_t slot) {
    if (needs_copy(value[slot])) room[slot].area = memory_.allocate(column, span);
  });
  return move_into(room, type, std::move(value));
}

Operands Lowering::scalars_in(const Type* type, const Operands& value) {
  spend(steps::lowered_expression * type->values);
  Operands scalars;
  for_each_column(type, [&](const Column& column, std::size_t slot) {
    for (std::uint32_t k = 0; k < column.count; ++k) {
      scalars.push_back(column.is_held() ? value[slot + k]
                                         : Operand{memory_.load(memory_.whole(*value[slot].area, column),
                                                                memory_.word(k))});
    }
  });
  return scalars;
}

void Lowering::write_run(const Run& to, const Column& column, std::span<const Operand> slots) {
  if (!column.is_held()) return memory_.copy(to, memory_.whole(*slots[0].area, column), column.count);
  for (std::uint32_t k = 0; k < column.count; ++k) memory_.store(to, memory_.word(k), *slots[k].value);
}

Operands Lowering::convert(const Expr& expr) {
  const Column from{expr.operands[0]->type->stored, expr.type->values};
  const Column to{expr.stored, expr.type->values};
  const auto converted = [&](ir::Value value) {
    return memory_.narrow(to.stored, builder_.convert(to.type(), value));
  };
  Operands value = lower(*expr.operands[0]);
  return if_running([&] {
    count(std::uint64_t{price::conversion} * to.count);
    if (to.is_held()) {
      for (Operand& lane : value) lane = {converted(*lane.value), combined(lane.form, Form::fixed)};
      return value;
    }
    // In place if nobody else can see it, so that a large array needs no second one.
    const Area source = *value[0].area;
    const bool in_place = source.hold == Area::Hold::fresh && width(from.type()) == width(to.type());
    const Area target = in_place ? source : memory_.allocate(to, expr.span);
    memory_.for_each_offset(to.count, [&](ir::Value offset) {
      memory_.store(memory_.whole(target, to), offset,
                    converted(memory_.load(memory_.whole(source, from), offset)));
    });
    return Operands{{.area = target}};
  });
}

Operands Lowering::construct(const Expr& expr) {
  Operands given;
  for (const Operands& operand : lower_all(expr.operands))
    given.insert(given.end(), operand.begin(), operand.end());
  count(std::uint64_t{price::copy} * expr.type->values);
  Operands value;
  for (const std::uint32_t pick : expr.parts->picks) value.push_back(given[pick]);
  return value;
}

// Both `[a, b]` and `[v; N]`. Each column of the array is that column of each item in turn.
Operands Lowering::array(const Expr& expr) {
  const Operands room = room_for(expr.type, expr.span);
  const std::uint32_t mark = memory_.mark();
  const std::vector<Operands> items = lower_all(expr.operands);
  const std::uint32_t length = expr.type->length;
  Operands value;
  if_running([&] {
    count(std::uint64_t{price::copy} * expr.type->values);
    for_each_column(expr.type->item, [&](const Column& column, std::size_t slot) {
      const auto slots_of_item = [&](std::size_t k) {
        return std::span(items[k % items.size()]).subspan(slot, column.slots());
      };
      const std::optional<Area> area = room[value.size()].area;
      for (std::size_t k = 0; !area && k < length; ++k)
        std::ranges::copy(slots_of_item(k), std::back_inserter(value));
      if (!area) return;

      const auto write_item = [&](ir::Value position, std::size_t k) {
        Run run = memory_.whole(*area, column);
        run.first = builder_.emit(Op::mul, {position, memory_.word(column.count)});
        write_run(run, column, slots_of_item(k));
      };
      if (expr.kind == Expr::Kind::repeat)
        memory_.for_each_offset(length, [&](ir::Value position) { write_item(position, 0); });
      for (std::uint32_t k = 0; expr.kind == Expr::Kind::array && k < length; ++k)
        write_item(memory_.word(k), k);
      value.push_back({.area = area});
    });
    return Operands{};
  });
  memory_.release_to(mark);
  return value;
}

// It owns its columns, since two fields that were given one variable must come apart.
Operands Lowering::record(const Expr& expr) {
  std::vector<Operands> fields(expr.operands.size());
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const Expr& given = *expr.operands[k];
    fields[expr.parts->picks[k]] = own(given.type, lower(given), Area::Hold::fresh, given.span);
  }
  count(std::uint64_t{price::copy} * expr.type->values);
  Operands value;
  for (const Operands& field : fields) value.insert(value.end(), field.begin(), field.end());
  return value;
}

}  // namespace bridle::lang
