// Lowers additions to collectors. What an element adds to a reduce or a scan combines in variables, its leaf,
// which is handed over once at the end.
#include "collect/exact_sum.hpp"
#include "collect/keys.hpp"
#include "collect/tree.hpp"
#include "lang/lower/lowering.hpp"

namespace bridle::lang {

using ir::Combine;
using ir::Op;
using Kind = Declaration::Kind;

const ir::Collector& Lowering::leaf_of(const ir::Declared& declared) const {
  return declared.kind == Kind::reduce ? kernel_.reductions[declared.first]
                                       : *kernel_.outputs[declared.first].scan;
}

void Lowering::begin_leaf(std::uint32_t index) {
  const ir::Collector& leaf = leaf_of(kernel_.declared[index]);
  builder_.count(std::uint64_t{price::output_value} * declared_[index].type->values,
                 kernel_.declared[index].span.begin);
  spend(steps::growth * leaf.width);
  variables_.set(variables_.push(leaf.width),
                 Operands(leaf.width, {builder_.constant(leaf.type, collect::identity(leaf))}));
}

void Lowering::end_leaf(std::uint32_t index) {
  const ir::Declared& declared = kernel_.declared[index];
  const bool is_stored = declared.kind == Kind::scan;
  ir::Values words;
  for (const Operand& word : variables_.get(slots_[index], leaf_of(declared).width))
    words.push_back(is_stored ? memory_.encode(ir::stored_type(word.value->type), *word.value) : *word.value);
  builder_.effect(is_stored ? Op::store : Op::reduce, std::move(words), declared.first);
}

Operands Lowering::add(const Expr& expr) {
  require_purpose(Purpose::entry, expr.span);
  const Operands indices = lower_scalars(std::span(expr.operands).first(expr.operands.size() - 1));
  const Expr& added = *expr.operands.back();
  const Operands value = lower(added);
  return if_running([&] {
    const ir::Declared& declared = kernel_.declared[expr.index];
    const Operands scalars = scalars_in(added.type, value);
    if (declared.kind == Kind::scatter) {
      add_to_table(expr, indices, scalars);
    } else if (declared.kind == Kind::emit) {
      add_to_emitter(declared, scalars);
    } else {
      add_to_leaf(expr.index, scalars);
    }
    return Operands{};
  });
}

ir::Value Lowering::to_word(const ir::Declared& declared, ir::Value value) {
  if (declared.fold != ir::Fold::sum && declared.fold != ir::Fold::prod)
    return collect::to_key(builder_, declared.fold, value);
  return is_float(value.type) ? value : builder_.convert(ir::Type::u64, value);
}

void Lowering::add_to_leaf(std::uint32_t index, const Operands& lanes) {
  const ir::Declared& declared = kernel_.declared[index];
  const ir::Collector& leaf = leaf_of(declared);
  count(price::add_to_leaf * lanes.size());
  const Op op = leaf.combine == Combine::add        ? Op::add
                : leaf.combine == Combine::multiply ? Op::mul
                                                    : Op::max;
  Variable next = slots_[index];
  for (const Operand& lane : lanes) {
    const ir::Value word = builder_.convert(leaf.type, to_word(declared, *lane.value));
    const ir::Value so_far = *variables_.get(next).value;
    // Skipping an identity can change only the sign of a zero sum, which is never seen.
    variables_.set(
        next++,
        Operand{builder_.is(so_far, collect::identity(leaf)) ? word : builder_.emit(op, {so_far, word})});
    if (leaf.combine == Combine::first_max)
      variables_.set(next++,
                     Operand{builder_.emit(Op::bit_not, {builder_.convert(ir::Type::u64, element_)})});
  }
}

void Lowering::add_to_table(const Expr& expr, const Operands& indices, const Operands& lanes) {
  const ir::Declared& declared = kernel_.declared[expr.index];
  const ir::Collector& table = kernel_.tables[declared.first];
  const bool is_exact = table.combine == Combine::add_carrying;
  count((is_exact ? price::add_exactly : price::add_to_memory) * lanes.size());

  ir::Values lengths;
  for (std::size_t axis = 0; axis < declared.sizes.size(); ++axis)
    lengths.push_back(size_of_axis(declared, axis));
  if (indices.size() < lengths.size()) lengths = {builder_.emit(Op::mul, lengths)};
  const ir::Values slot =
      locate({.kind = ir::Site::Kind::write, .span = expr.span, .array = expr.parts->name}, indices, lengths);
  const auto combine = [&](ir::Value component, ir::Value word) {
    builder_.effect(Op::scatter, {slot[0], slot[1], component, word}, declared.first);
  };

  const std::uint32_t lane_words = table.width / lanes.size();
  for (std::uint32_t lane = 0; lane < lanes.size(); ++lane) {
    if (!is_exact) {
      combine(memory_.word(lane), to_word(declared, *lanes[lane].value));
      continue;
    }
    const collect::Digits digits = collect::to_digits(builder_, *lanes[lane].value);
    for (std::uint32_t k = 0; k < digits.amounts.size(); ++k)
      combine(builder_.emit(Op::add, {digits.first_word, memory_.word(lane * lane_words + k)}),
              digits.amounts[k]);
  }
}

void Lowering::add_to_emitter(const ir::Declared& declared, const Operands& scalars) {
  count(price::add_to_memory * scalars.size());
  ir::Values bits;
  for (const ir::Buffer& column : kernel_.emitters[declared.first]) {
    for (std::uint32_t k = 0; k < column.width; ++k)
      bits.push_back(memory_.encode(column.type, *scalars[bits.size()].value));
  }
  builder_.effect(Op::emit, std::move(bits), declared.first);
}

}  // namespace bridle::lang
