#include "backend/llvm/rows.hpp"

#include <algorithm>

namespace bridle::cpu {
namespace {

using analysis::Spread;
using ir::Instruction;
using ir::Op;

// A row of fewer than 2^7 elements would seldom hold a stretch.
constexpr ir::Bits least_shift = 7;
constexpr std::size_t most_copied_weight = 600;
constexpr std::size_t least_saved_weight = 8;
constexpr std::size_t least_saved_share = 8;  // One part in so many.
constexpr std::size_t guessed_turns = 8;
constexpr std::size_t most_guessed_turns = 512;

bool is_element(const Values& values, ir::Value value) {
  for (const Instruction* cast = nullptr; (cast = values.made_by(Op::convert, value)) != nullptr;) {
    if (!is_integer(value.type) || width(value.type) != width(cast->operands[0].type)) return false;
    value = cast->operands[0];
  }
  return values.made_by(Op::element, value) != nullptr;
}

// The last step of a division, in the forms that passes::legalise gives it. Lines checks the rest.
bool is_row_number(const Values& values, const Instruction& step) {
  if (step.op != Op::shr || !values.function.is_static(step.operands[1]) ||
      values.function.constant(step.operands[1]).value_or(least_shift) < least_shift)
    return false;
  const Instruction* sum = values.made_by(Op::add, step.operands[0]);
  const Instruction* high = sum != nullptr ? values.made_by(Op::mul_hi, sum->operands[0]) : nullptr;
  return is_element(values, high != nullptr ? high->operands[0] : step.operands[0]);
}

// From `element - row * length`.
std::optional<ir::Value> length_in(const Values& values, const Instruction& step) {
  if (step.op != Op::sub || !is_element(values, step.operands[0])) return std::nullopt;
  const Instruction* product = values.made_by(Op::mul, step.operands[1]);
  if (product == nullptr || !values.function.is_static(product->operands[1])) return std::nullopt;
  return product->operands[1];
}

// What runs in vectors.
std::size_t vector_weight(const ir::Region& region, const std::vector<Spread>& spreads, std::size_t turns) {
  std::size_t total = 0;
  for (const Instruction& each : region.code) {
    if (!is_pure(each.op) || spreads[each.result().id] != Spread::uniform) total += turns * weight(each);
    const std::size_t inner_turns =
        each.op == Op::loop ? std::min(turns * guessed_turns, most_guessed_turns) : turns;
    for (const ir::Region& inner : each.regions) total += vector_weight(inner, spreads, inner_turns);
  }
  return total;
}

}  // namespace

Rows find_rows(const Values& values) {
  const ir::Region& body = values.function.body;
  Rows rows;
  for (const Instruction& each : body.code) {
    if (is_row_number(values, each)) rows.numbers.push_back(each.result());
    if (!rows.numbers.empty() && !rows.length) rows.length = length_in(values, each);
  }
  rows.spreads =
      rows.numbers.empty() ? values.spreads : analysis::find_spreads(values.function, rows.numbers);
  const std::size_t before = vector_weight(body, values.spreads, 1);
  const std::size_t saved = before - vector_weight(body, rows.spreads, 1);
  rows.repay = weight(body) <= most_copied_weight && saved >= least_saved_weight &&
               saved * least_saved_share >= before;
  return rows;
}

}  // namespace bridle::cpu
