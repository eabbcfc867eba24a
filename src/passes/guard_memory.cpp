#include "ir/formula.hpp"
#include "passes/passes.hpp"
#include "passes/rewrite.hpp"

#include <functional>
#include <utility>

namespace bridle::passes {
namespace {

using ir::Op;
using ir::Term;
using ir::Type;
using ir::Value;
using ir::Values;

// An index and a length in one type that holds both, and is signed if the index is.
struct Axis {
  Axis(Term given_index, Term given_length)
      : index(given_index.to(common_type(given_index.type(), given_length.type()))),
        length(given_length.to(index.type())) {}

  static Type common_type(Type index, Type length) {
    return width(index) >= width(length) ? index : is_signed(index) ? Type::i64 : Type::u64;
  }

  static Term as_unsigned(Term term) { return term.to(unsigned_like(term.type())); }

  // A length is below the sign bit, so one unsigned comparison also catches a negative place.
  Term holds(Term place) const { return as_unsigned(place) < as_unsigned(length); }

  Term clamped() const {
    const Term low = is_signed(index.type()) ? index.apply(Op::max, index.number(0)) : index;
    return low.apply(Op::min, length - length.number(1));
  }

  Term modulo() const {
    const Term remainder = index.apply(Op::rem, length);
    return is_signed(index.type()) ? (remainder < index.number(0)).pick(remainder + length, remainder)
                                   : remainder;
  }

  // Most indices are at most one length outside, and need no division.
  Term wrapped(ir::Builder& builder) const {
    if (index.is_static() && length.is_static()) return modulo();
    Term near = as_unsigned(index).apply(Op::min, as_unsigned(index - length)).to(index.type());
    if (is_signed(index.type())) near = (index < index.number(0)).pick(index + length, near);
    const Value is_far = holds(near).apply(Op::bit_not).value();
    builder.open();
    ir::Region if_far = builder.close({modulo().value()});
    builder.open();
    ir::Region if_near = builder.close({near.value()});
    return {builder, builder.branch(is_far, std::move(if_far), std::move(if_near), true)[0]};
  }

  Term index;
  Term length;
};

class Guard {
 public:
  Guard(const ir::Function& function, const ir::Kernel& kernel, const std::vector<bool>& covered)
      : kernel_(kernel), covered_(covered), is_own_cell_(function.values.size()) {}

  std::optional<Values> replace(ir::Builder& builder, const ir::Instruction& instruction,
                                const Values& operands) {
    if (instruction.op == Op::locate) return locate(builder, instruction, operands);
    if (instruction.op != Op::load || !is_own_cell_[instruction.operands[0].id]) return std::nullopt;
    if (!covered_[instruction.immediate] || !builder.is(operands[1], 1) ||
        !builder.function().constant(operands[2]))
      return std::nullopt;
    return Values{
        builder.emit(Op::load_own, instruction.result().type, {operands[2]}, instruction.immediate)};
  }

 private:
  Values locate(ir::Builder& builder, const ir::Instruction& instruction, const Values& operands) {
    const Type cell_type = instruction.results[0].type;
    const std::optional<std::uint32_t> own_input = kernel_.sites[instruction.immediate].own_input;
    if (own_input && covered_[*own_input]) {
      is_own_cell_[instruction.results[0].id] = true;
      return {builder.convert(cell_type, builder.emit(Op::element, kernel_.cell_type(), {})),
              builder.boolean(true)};
    }

    Term cell(builder, builder.constant(cell_type, 0));
    Term valid(builder, builder.boolean(true));
    for (std::size_t k = 0; 2 * k < operands.size(); ++k) {
      const Term index(builder, operands[2 * k]);
      const Term length(builder, operands[2 * k + 1]);
      const Axis axis(index, length);
      const std::uint64_t site = instruction.immediate + k;
      const ir::Edge edge = kernel_.sites[site].edge;
      const bool moves = edge == ir::Edge::clamp || edge == ir::Edge::wrap;
      const Term inside = moves ? length.differs_from(length.number(0)) : axis.holds(axis.index);
      if (edge == ir::Edge::fault)
        builder.effect(Op::fault, {inside.apply(Op::bit_not).value(), Axis::as_unsigned(index).value()},
                       site);
      const Term place = !moves                    ? axis.index
                         : edge == ir::Edge::clamp ? axis.clamped()
                                                   : axis.wrapped(builder);
      cell = cell * length.to(cell_type) + place.to(cell_type);
      valid = valid & inside;
    }
    return {cell.value(), valid.value()};
  }

  const ir::Kernel& kernel_;
  const std::vector<bool>& covered_;
  std::vector<bool> is_own_cell_;  // By the ids from before the pass.
};

}  // namespace

ir::Function guard_memory(const ir::Function& function, const ir::Kernel& kernel,
                          const std::vector<bool>& covered) {
  Guard guard(function, kernel, covered);
  return rewrite(function, std::bind_front(&Guard::replace, &guard));
}

}  // namespace bridle::passes
