// Lowers a call of a host function.
#include "ir/host.hpp"
#include "lang/lower/lowering.hpp"

#include <algorithm>

namespace bridle::lang {

using Passed = ir::HostCall::Passed;

// A short value adds its bits to `operands`.
Passed Lowering::pass_to_host(const Expr& argument, DataType type, const Operands& value,
                              ir::Values& operands) {
  const Column column{argument.type->stored, argument.type->values};
  if (!argument.type->is_scalar()) count(std::uint64_t{price::copy} * column.count);
  if (column.is_held()) {
    const auto first = static_cast<std::uint32_t>(operands.size());
    for (const Operand& each : value) operands.push_back(memory_.encode(type, *each.value));
    return {Passed::Place::operands, first, column.count};
  }
  const bool is_local = value[0].area->kind == Area::Kind::local;
  const Operands local =
      is_local ? value : move_into(room_for(argument.type, argument.span), argument.type, value);
  return {Passed::Place::locals, local[0].area->index, column.count};
}

Operands Lowering::host_call(const Expr& expr) {
  require_purpose(Purpose::entry, expr.span);
  const ir::Host& host = *expr.parts->host;
  const auto is_input = [](const Expr* argument) { return argument->kind == Expr::Kind::input; };
  std::vector<Expr*> computed = expr.operands;
  std::erase_if(computed, is_input);

  const std::uint32_t mark = memory_.mark();
  const std::vector<Operands> values = lower_all(computed);
  Operands result = if_running([&] {
    ir::HostCall call{expr.parts->host, add_site({.kind = ir::Site::Kind::host, .span = expr.parts->name})};
    ir::Values operands;
    auto value = values.begin();
    for (std::size_t k = 0; k < expr.operands.size(); ++k) {
      const Expr& argument = *expr.operands[k];
      if (is_input(&argument)) {
        kernel_.declared[argument.index].read_elsewhere = true;
        call.arguments.push_back({Passed::Place::input, kernel_.declared[argument.index].first});
      } else {
        call.arguments.push_back(pass_to_host(argument, host.parameters[k].type, *value++, operands));
      }
    }
    call.operands = static_cast<std::uint32_t>(operands.size());
    call.results = host.result ? ir::values_in(*host.result) : 0;
    std::vector<ir::Type> types(call.results, host.result ? unsigned_like(expr.type->lane()) : ir::Type::u32);
    types.push_back(ir::Type::u32);

    builder_.allow_for(host.options.worst_cost, at_.begin);
    const ir::Values bits =
        builder_.effect(ir::Op::host, std::move(operands), kernel_.host_calls.size(), types);
    builder_.effect(ir::Op::fault, {builder_.convert(ir::Type::boolean, bits.back()), memory_.word(0)},
                    call.site);
    Operands given;
    for (std::uint32_t k = 0; k < call.results; ++k)
      given.push_back({memory_.decode(host.result->type, bits[k])});
    kernel_.host_calls.push_back(std::move(call));
    return given;
  });
  memory_.release_to(mark);
  return result;
}

}  // namespace bridle::lang
