#include "lang/lower/lower.hpp"

#include "base/failure.hpp"
#include "lang/lower/geometry.hpp"
#include "lang/lower/lowering.hpp"

#include <algorithm>
#include <ranges>

namespace bridle::lang {
namespace {

using ir::Op;

ir::Values values_of(const Operands& operands) {
  ir::Values values(operands.size());
  std::ranges::transform(operands, values.begin(), [](const Operand& operand) { return *operand.value; });
  return values;
}

Form form_of(const Operands& operands) {
  Form form = Form::fixed;
  for (const Operand& operand : operands) form = combined(form, operand.form);
  return form;
}

}  // namespace

ir::Function Lowering::entry(const typed::Function& function) {
  move_to(function.body->span);
  element_ = builder_.emit(Op::element, kernel_.cell_type(), {});
  builder_.count(price::element, at_.begin);
  const auto has_leaf = [&](std::uint32_t k) {
    return kernel_.declared[k].kind == Declaration::Kind::reduce ||
           kernel_.declared[k].kind == Declaration::Kind::scan;
  };
  for (std::uint32_t k = 0; k < declared_.size(); ++k) {
    slots_.push_back(variables_.push(0));
    has_leaf(k) ? begin_leaf(k) : begin_output(k);
    if (kernel_.declared[k].kind == Declaration::Kind::emit)
      builder_.count(price::output_value, kernel_.declared[k].span.begin);
  }
  slots_.push_back(variables_.push(0));

  std::vector<Operands> arguments;
  for (const Operand& index : indices()) arguments.push_back({index});
  inline_call(function, std::move(arguments), function.body->span);

  for (std::uint32_t k = 0; k < declared_.size(); ++k) has_leaf(k) ? end_leaf(k) : end_output(k);
  return builder_.finish();
}

ir::Function Lowering::sizes(std::span<const typed::Function> functions) {
  ir::Values lengths;
  for (const typed::Function& function : functions) {
    purpose_ = lengths.size() < kernel_.domain_axes ? Purpose::domain : Purpose::size;
    const Operand length = inline_call(function, {}, function.body->span).front();
    if (length.form != Form::fixed) {
      throw Mistake{function.body->span, "a size must be static, so that it is known before the run",
                    "build it from literals, consts, params, `len` and `dim`"};
    }
    lengths.push_back(*length.value);
  }
  ir::Function function = builder_.finish(std::move(lengths));
  function.body.code.clear();
  return function;
}

ir::Function Lowering::value_of(const typed::Function& function) {
  std::vector<Operands> arguments;
  for (const typed::Local& parameter : std::span(function.locals).first(function.arity))
    arguments.push_back({Operand{builder_.add_param(parameter.type->lane())}});
  const Span span = function.body->span;
  const Operands result = inline_call(function, std::move(arguments), span);
  return builder_.finish(values_of(scalars_in(function.result, result)));
}

void Lowering::count(std::uint64_t price) {
  if (purpose_ == Purpose::library || price == 0) return;
  if_running([&] {
    builder_.count(price, at_.begin);
    return Operands{};
  });
}

// Every device moves them, whether or not they were assigned this time.
void Lowering::count_passing(std::size_t values) {
  if (purpose_ != Purpose::library) builder_.count(values / price::passed_values_in_an_op, at_.begin);
}

void Lowering::move_to(Span span) {
  at_ = span;
  builder_.set_place(span.begin);
}

Operands Lowering::lower(const Expr& expr) {
  const Span outer = at_;
  move_to(expr.span);
  Operands operands = is_running() ? dispatch(expr) : if_running([&] { return dispatch(expr); });
  spend(steps::lowered_expression + steps::slot * operands.size() +
        steps::passed_variable * variables_.take_passed());
  move_to(outer);
  if (expr.gives != typed::Gives::value) return {};
  spend_on_columns(expr.type);
  if (operands.empty()) operands = zeros(expr.type);
  return operands;
}

Operands Lowering::lower_scalars(std::span<Expr* const> expressions) {
  Operands operands;
  for (const Expr* expr : expressions) operands.push_back(lower_scalar(*expr));
  return operands;
}

// A later expression may assign the variable that an earlier one names.
std::vector<Operands> Lowering::lower_all(std::span<Expr* const> expressions) {
  std::vector<Operands> values;
  values.reserve(expressions.size());
  for (Expr* const& expr : expressions) {
    const Area::Hold loosest = &expr == &expressions.back() ? Area::Hold::borrowed : Area::Hold::frozen;
    values.push_back(own(expr->type, lower(*expr), loosest, expr->span));
  }
  return values;
}

Operands Lowering::dispatch(const Expr& expr) {
  using Kind = Expr::Kind;
  switch (expr.kind) {
    case Kind::constant: return constant(expr);
    case Kind::param: return param(expr);
    case Kind::local:
      if (expr.type->is_scalar())
        return {variable(frame_.locals[expr.index], frame_.function->locals[expr.index].reassigned)};
      [[fallthrough]];
    case Kind::cell:
    case Kind::path: return read(route_to(expr), expr.span);
    case Kind::target: return read(*target_, expr.span);
    case Kind::size: return {size(expr)};
    case Kind::apply:
    case Kind::both:
    case Kind::either: return operations(expr);
    case Kind::convert: return convert(expr);
    case Kind::construct: return construct(expr);
    case Kind::array:
    case Kind::repeat: return array(expr);
    case Kind::record: return record(expr);
    case Kind::call: return call(expr);
    case Kind::host_call: return host_call(expr);
    case Kind::input: break;
    case Kind::branch: return branch(expr);
    case Kind::match: return match(expr);
    case Kind::block: return block(expr);
    case Kind::let: {
      Operands value = lower(*expr.operands[0]);
      count_copy(*expr.operands[0]);
      bind(expr.index, std::move(value), expr.span);
      return {};
    }
    case Kind::assign: return assign(expr);
    case Kind::add: return add(expr);
    case Kind::for_loop:
    case Kind::while_loop:
    case Kind::plain_loop: return loop(expr);
    case Kind::break_jump:
    case Kind::continue_jump:
    case Kind::return_jump: return jump(expr);
  }
  broken("a typed node stands where it cannot");
}

// Walks down the left operands without recursing, since a sum may be as long as the source.
Operands Lowering::operations(const Expr& outermost) {
  std::vector<const Expr*> spine;
  const Expr* first = &outermost;
  for (; first->kind == Expr::Kind::apply || first->kind == Expr::Kind::both ||
         first->kind == Expr::Kind::either;
       first = first->operands[0]) {
    spine.push_back(first);
  }
  Operands left = lower(*first);
  for (const Expr* expr : spine | std::views::reverse)
    left =
        expr->kind == Expr::Kind::apply ? apply(*expr, std::move(left)) : short_circuit(*expr, left.front());
  return left;
}

Operands Lowering::apply(const Expr& expr, Operands first) {
  std::vector<Operands> operands = lower_all(std::span(expr.operands).subspan(1));
  operands.insert(operands.begin(), std::move(first));
  const Builtin& builtin = *expr.builtin;
  if (builtin.signature == Signature::geometry) return apply_geometry(expr, operands);
  if (builtin.signature == Signature::select && !expr.type->is_scalar()) return select(expr, operands);

  const std::size_t lanes = std::ranges::max(operands | std::views::transform(&Operands::size));
  count(lanes * builtin.price(operands[0][0].value->type));
  spend(steps::lowered_expression * lanes);
  Operands results;
  Operands in_lane(operands.size());
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::ranges::transform(operands, in_lane.begin(),
                           [&](const Operands& each) { return each[lane % each.size()]; });
    results.push_back(apply_to_lane(builtin, in_lane, expr.type->lane()));
  }
  if (lanes == 1 || !expr.type->is_scalar()) return results;

  // Vectors are equal if all their lanes are.
  ir::Value all = *results[0].value;
  for (const Operand& each : std::span(results).subspan(1))
    all = builder_.emit(builtin.on_floats.op == Op::eq ? Op::bit_and : Op::bit_or, {all, *each.value});
  return {Operand{all, form_of(results)}};
}

Operand Lowering::apply_to_lane(const Builtin& builtin, const Operands& operands, ir::Type result_type) {
  ir::Values values = values_of(operands);
  const ir::Type first = values[0].type;
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = builder_.convert(builtin.handed_as(k, first, values[k].type), values[k]);
  if (builtin.swaps_operands) std::swap(values[0], values[1]);

  const ir::Type type = values[0].type;
  const std::optional<Op> op = builtin.on(type).op;
  Operand result{op ? builder_.emit(*op, result_type, std::move(values))
                    : builder_.emit(Op::call, result_type, std::move(values),
                                    library_.find(builtin.function(type), type)),
                 form_of(operands)};
  if (!op && builder_.function().is_static(*result.value)) spend(steps::static_call * builtin.price(type));
  const bool widens = op == Op::convert && is_integer(type) && width(type) == 32 &&
                      (result_type == ir::Type::i64 || (result_type == ir::Type::u64 && !is_signed(type)));
  if (widens) result.anchor = operands[0].anchor;
  if (is_integer(type) && (op == Op::add || op == Op::sub)) {
    note_offset(*op, operands[0], operands[1], result);
    if (op == Op::add) note_offset(Op::add, operands[1], operands[0], result);
  }
  return result;
}

Operands Lowering::apply_geometry(const Expr& expr, const std::vector<Operands>& operands) {
  const Computed computed = compute_geometry(builder_, expr.builtin->geometry, values_of(operands.front()),
                                             values_of(operands.back()), expr.operands[0]->type->length);
  count(computed.price);
  spend(steps::lowered_expression * computed.price);
  const Form form = combined(form_of(operands.front()), form_of(operands.back()));
  Operands results;
  for (const ir::Value value : computed.values) results.push_back({value, form});
  return results;
}

// What is known of `left` still holds after an offset.
void Lowering::note_offset(Op op, const Operand& left, const Operand& right, Operand& sum) {
  if (left.is_near() && right.is_shared()) {
    sum.form = Form::near;
    sum.axis = left.axis;
  }
  if (left.anchor && right.form == Form::fixed) {
    sum.anchor = left.anchor;
    sum.anchor->offset =
        builder_.emit(op, {left.anchor->offset, builder_.convert(ir::Type::i64, *right.value)});
  }
}

void lower_sizes(std::span<const typed::Function> sizes, std::span<const typed::Declared> declared,
                 Effort& effort, Library& library, ir::Kernel& kernel) {
  kernel.sizes = Lowering(Lowering::Purpose::size, effort, library, kernel, declared).sizes(sizes);
}

void lower_entry(const typed::Function& entry, std::span<const typed::Declared> declared, Effort& effort,
                 Library& library, ir::Kernel& kernel) {
  kernel.entry = Lowering(Lowering::Purpose::entry, effort, library, kernel, declared).entry(entry);
}

ir::Kernel lower_constant(const typed::Function& value, Effort& effort, Library& library) {
  ir::Kernel lowered;
  effort.spend(steps::evaluated_constant, value.body->span);
  lowered.entry = Lowering(Lowering::Purpose::constant, effort, library, lowered).value_of(value);
  return lowered;
}

ir::Function lower_library_function(const typed::Function& function, Effort& effort, Library& library) {
  ir::Kernel unused;
  ir::Function lowered = Lowering(Lowering::Purpose::library, effort, library, unused).value_of(function);
  ensure(unused.inputs.empty() && unused.local_words == 0, "a library function keeps an array in memory");
  return lowered;
}

}  // namespace bridle::lang
