// Each value is written as a term in the upper element's row, once for that element and once for the lower.
// Values with equal terms are equal.
#include "backend/spirv/shared_rows.hpp"

#include "passes/shapes.hpp"

#include <algorithm>
#include <map>

namespace bridle::spirv {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;

// The sum of a numbered expression and a constant, which wraps.
struct Term {
  std::uint64_t base = 0;
  std::uint32_t added = 0;

  auto operator<=>(const Term&) const = default;
};
using Terms = std::vector<Term>;  // By value.

class Numbering {
 public:
  explicit Numbering(const ir::Function& function) : function_(function), next_(function.values.size()) {}

  Terms of_element(std::uint32_t rows_down) {
    terms_.resize(function_.values.size());
    for (std::uint32_t id = 0; id < terms_.size(); ++id) terms_[id] = {id};
    rows_down_ = rows_down;
    number(function_.body);
    return terms_;
  }

 private:
  Term named(Op op, ir::Type type, std::uint64_t immediate, Terms operands) {
    return {numbers_.try_emplace({op, type, immediate, std::move(operands)}, next_++).first->second};
  }

  void number(const ir::Region& region) {
    for (const Instruction& instruction : region.code) {
      for (const ir::Region& arm : instruction.regions) number(arm);
      for (std::size_t k = 0; k < instruction.results.size(); ++k)
        terms_[instruction.results[k].id] = term_of(instruction, k);
    }
  }

  Term term_of(const Instruction& instruction, std::size_t result) {
    const Op op = instruction.op;
    const ir::Type type = instruction.results[result].type;
    const auto coordinate = static_cast<ir::Coordinate>(instruction.immediate);
    const bool is_own = op == Op::load_own || (op == Op::element && coordinate == ir::Coordinate::flat);
    if (is_own || (!is_pure(op) && op != Op::branch)) return {next_++};

    Terms operands;
    for (const Value operand : instruction.operands) operands.push_back(terms_[operand.id]);
    for (const ir::Region& arm : instruction.regions) operands.push_back(terms_[arm.yields[result].id]);
    if (op == Op::element)
      return {named(op, type, instruction.immediate, {}).base,
              coordinate == ir::Coordinate::row ? rows_down_ : 0};
    const auto is_word = [](ir::Type of) { return is_integer(of) && width(of) == 32; };
    if (is_word(type) && op == Op::convert && is_word(instruction.operands[0].type)) return operands[0];
    if (is_word(type) && (op == Op::add || op == Op::sub) && function_.constant(instruction.operands[1])) {
      const auto step = static_cast<std::uint32_t>(*function_.constant(instruction.operands[1]));
      return {operands[0].base, op == Op::add ? operands[0].added + step : operands[0].added - step};
    }
    // A word's term leaves out its sign, which the op may heed.
    const auto first_type = static_cast<std::uint64_t>(instruction.operands[0].type);
    operands.push_back({first_type});
    return named(op, type, instruction.immediate, std::move(operands));
  }

  const ir::Function& function_;
  std::uint64_t next_;
  std::map<std::tuple<Op, ir::Type, std::uint64_t, Terms>, std::uint64_t> numbers_;
  Terms terms_;
  std::uint32_t rows_down_ = 0;
};

}  // namespace

SharedRows find_shared_rows(const ir::Function& function) {
  Numbering numbering(function);
  const Terms upper = numbering.of_element(0);
  const Terms lower = numbering.of_element(1);
  std::map<Term, Value> above;
  for (const Instruction& instruction : function.body.code) {
    for (const Value result : instruction.results) above.try_emplace(upper[result.id], result);
  }
  SharedRows shared;
  const auto is_above = [&](Value value) { return above.contains(lower[value.id]); };
  for (const Instruction& instruction : function.body.code) {
    if (!passes::has_no_effect(instruction) || !std::ranges::all_of(instruction.results, is_above)) continue;
    for (const Value result : instruction.results) shared.emplace_back(result, above.at(lower[result.id]));
  }
  return shared;
}

}  // namespace bridle::spirv
