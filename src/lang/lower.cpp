#include "lang/lower.hpp"

#include "base/failure.hpp"
#include "lang/lowering.hpp"

#include <algorithm>
#include <ranges>

namespace bridle::lang {

using ir::Op;
using ir::Type;

ir::Function Lowering::entry(const typed::Function& function) {
  variables_.push(kernel_.outputs.size());
  for (Variable k = 0; k < kernel_.outputs.size(); ++k)
    variables_.set(k, {builder_.constant(kernel_.outputs[k].type, 0)});
  builder_.count(price::element + price::output_value * kernel_.outputs.size());

  std::vector<Operand> indices(kernel_.axes);
  ir::Value rest = builder_.emit(Op::element, Type::u32, {});
  for (unsigned axis = kernel_.axes; axis-- > 0;) {
    ir::Value index = rest;
    if (axis > 0) {
      const ir::Value extent =
          builder_.convert(Type::u32, argument(Type::i32, {ir::Argument::Kind::extent, 0, axis}));
      index = builder_.emit(Op::rem, {rest, extent});
      rest = builder_.emit(Op::div, {rest, extent});
    }
    indices[axis] = {builder_.convert(Type::i32, index), Form::own, axis};
  }
  inline_call(function, indices);

  for (Variable k = 0; k < kernel_.outputs.size(); ++k)
    builder_.effect(Op::store, {*variables_.get(k).value}, k);
  return builder_.finish();
}

ir::Function Lowering::value_of(const typed::Function& function) {
  std::vector<Operand> arguments;
  arguments.reserve(function.parameters.size());
  for (const Type type : function.parameters) arguments.push_back({builder_.add_param(type)});
  const Operand result = inline_call(function, arguments);
  return builder_.finish({*result.value});
}

void Lowering::count(unsigned price) {
  if (purpose_ == Purpose::library) return;
  if_running([&] {
    builder_.count(price);
    return Operand{};
  });
}

Operand Lowering::lower(const Expr& expr) {
  Operand operand = is_running() ? dispatch(expr) : if_running([&] { return dispatch(expr); });
  if (variables_.passed() > limits_.passed_variables) {
    throw Mistake{expr.span,
                  fmt::format("branches and loop exits pass on variables more than {} times in all",
                              limits_.passed_variables),
                  "change fewer variables inside them"};
  }
  if (expr.gives != typed::Gives::value) return {};
  if (!operand.value) operand = {builder_.constant(expr.type, 0)};
  return operand;
}

std::vector<Operand> Lowering::lower_all(std::span<Expr* const> expressions) {
  std::vector<Operand> operands;
  operands.reserve(expressions.size());
  for (const Expr* expr : expressions) operands.push_back(lower(*expr));
  return operands;
}

Operand Lowering::dispatch(const Expr& expr) {
  using Kind = Expr::Kind;
  switch (expr.kind) {
    case Kind::constant: return fixed(expr.type, expr.bits);
    case Kind::local: return local(expr);
    case Kind::argument: require_element(expr); return {argument(expr.type, expr.argument), Form::fixed};
    case Kind::read: return read(expr);
    case Kind::output: return {variables_.get(own_slot(expr, expr.operands)).value};
    case Kind::apply:
    case Kind::both:
    case Kind::either: return operations(expr);
    case Kind::call: {
      const std::vector<Operand> arguments = lower_all(expr.operands);
      return if_running([&] { return inline_call(*expr.callee, arguments); });
    }
    case Kind::branch: return branch(expr);
    case Kind::block: return block(expr);
    case Kind::let: bind(expr.index, lower(*expr.operands[0])); return {};
    case Kind::assign_local:
    case Kind::assign_output: return assign(expr);
    case Kind::for_loop:
    case Kind::while_loop:
    case Kind::plain_loop: return loop(expr);
    case Kind::break_jump:
    case Kind::continue_jump:
    case Kind::return_jump: return jump(expr);
  }
  broken("a typed node of no kind");
}

Operand Lowering::local(const Expr& expr) {
  const Variable variable = frame_.locals + expr.index;
  Operand operand = variables_.get(variable);
  if (frame_.function->reassigned[expr.index]) operand.form = Form::varying;
  if (in_loop_bounds_ && is_integer(expr.type) && operand.form != Form::fixed) {
    operand.anchor = {variable, *operand.value, builder_.constant(Type::i64, 0)};
  }
  return operand;
}

void Lowering::bind(std::uint32_t local, Operand operand) { variables_.set(frame_.locals + local, operand); }

Operand Lowering::assign(const Expr& expr) {
  const Variable target = expr.kind == Expr::Kind::assign_local
                              ? frame_.locals + expr.index
                              : own_slot(expr, std::span(expr.operands).first(expr.operands.size() - 1));
  const Operand value = lower(*expr.operands.back());
  return if_running([&] {
    if (!expr.compound) count(price::assignment);
    variables_.set(target, value);
    return Operand{};
  });
}

// Walks down the left operands without recursing, since a sum may be as long as the source.
Operand Lowering::operations(const Expr& outermost) {
  std::vector<const Expr*> spine;
  const Expr* first = &outermost;
  for (; first->kind == Expr::Kind::apply || first->kind == Expr::Kind::both ||
         first->kind == Expr::Kind::either;
       first = first->operands[0]) {
    spine.push_back(first);
  }
  Operand left = lower(*first);
  for (const Expr* expr : spine | std::views::reverse) {
    left = expr->kind == Expr::Kind::apply ? apply(*expr, left) : short_circuit(*expr, left);
  }
  return left;
}

Operand Lowering::apply(const Expr& expr, const Operand& first) {
  std::vector<Operand> operands = lower_all(std::span(expr.operands).subspan(1));
  operands.insert(operands.begin(), first);
  const Builtin& builtin = *expr.builtin;
  const Type type = first.value->type;
  const Implementation& how = builtin.on(type);
  count(how.price);

  Operand result{std::nullopt, Form::fixed};
  ir::Values values;
  for (const Operand& operand : operands) {
    values.push_back(*operand.value);
    result.form = combined(result.form, operand.form);
  }
  if (builtin.swaps_operands) std::swap(values[0], values[1]);
  if (builtin.signature == Signature::shift) values[1] = builder_.convert(type, values[1]);
  result.value =
      how.op ? builder_.emit(*how.op, expr.type, std::move(values))
             : builder_.emit(Op::call, expr.type, std::move(values), library_.find(how.function, type));

  if (is_integer(type) && (how.op == Op::add || how.op == Op::sub)) {
    note_offset(*how.op, operands[0], operands[1], result);
    if (how.op == Op::add) note_offset(Op::add, operands[1], operands[0], result);
  }
  return result;
}

// What is known of `left` still holds after an offset.
void Lowering::note_offset(Op op, const Operand& left, const Operand& right, Operand& sum) {
  if (left.is_near() && right.is_shared()) {
    sum.form = Form::near;
    sum.axis = left.axis;
  }
  if (left.anchor && right.form == Form::fixed) {
    sum.anchor = left.anchor;
    sum.anchor->offset = builder_.emit(op, {left.anchor->offset, builder_.convert(Type::i64, *right.value)});
  }
}

void lower_entry(const typed::Function& entry, const Limits& limits, Library& library, ir::Kernel& kernel) {
  kernel.entry = Lowering(Lowering::Purpose::entry, limits, library, kernel).entry(entry);
}

ir::Kernel lower_constant(const typed::Function& value, const Limits& limits, Library& library) {
  ir::Kernel kernel;
  kernel.entry = Lowering(Lowering::Purpose::constant, limits, library, kernel).value_of(value);
  return kernel;
}

ir::Function lower_library_function(const typed::Function& function, const Limits& limits, Library& library) {
  ir::Kernel unused;
  return Lowering(Lowering::Purpose::library, limits, library, unused).value_of(function);
}

}  // namespace bridle::lang
