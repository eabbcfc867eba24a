#include "backend/llvm/lines.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace bridle::cpu {
namespace {

using ir::Instruction;
using ir::Op;
using llvm::Value;

// So a line wraps at most once in a stretch.
constexpr std::uint64_t most_step = 1024;

constexpr std::size_t least_stretch_loads = 4;
constexpr std::size_t most_stretch_weight = 1200;

std::vector<bool> find_wanted(const Values& values, const Rows& rows) {
  std::vector<ir::Values> sources(values.function.values.size());
  ir::Values pending = rows.numbers;
  ir::for_each_instruction(values.function.body, [&](const Instruction& each) {
    if (each.op == Op::load) pending.insert(pending.end(), {each.operands[0], each.operands[1]});
    if (each.op == Op::fault) pending.push_back(each.operands[0]);
    if (is_computed(each.op)) sources[each.result().id] = each.operands;
    for (std::size_t k = 0; each.op == Op::branch && k < each.results.size(); ++k)
      sources[each.results[k].id] = {each.operands[0], each.regions[0].yields[k], each.regions[1].yields[k]};
    for (std::size_t k = 0; each.op == Op::loop && k < each.operands.size(); ++k)
      sources[each.regions[0].params[k].id] = {each.operands[k], each.regions[0].yields[k]};
  });
  std::vector<bool> wanted(sources.size());
  while (!pending.empty()) {
    const ir::Value value = pending.back();
    pending.pop_back();
    if (wanted[value.id] || !values.is_indexed(value) || is_float(value.type)) continue;
    wanted[value.id] = true;
    pending.insert(pending.end(), sources[value.id].begin(), sources[value.id].end());
  }
  return wanted;
}

}  // namespace

Lines::Lines(Group& group, const Values& values, const Rows& rows)
    : group_(group),
      code_(group.code),
      values_(values),
      rows_(rows),
      wanted_(find_wanted(values, rows)),
      lines_(wanted_.size()) {}

std::optional<Line> Lines::of(ir::Value value) const {
  if (lines_[value.id] || !values_.is_uniform(value)) return lines_[value.id];
  const Parts scalar = values_.get(value);
  return scalar.empty() ? std::nullopt : std::optional(Line{scalar[0], 0, code_.getTrue()});
}

Value* Lines::both(Value* a, Value* b) const {
  return a == code_.getTrue() ? b : a == b || b == code_.getTrue() ? a : code_.CreateAnd(a, b);
}

Value* Lines::span(const Line& line) const {
  Value* lanes = code_.CreateTrunc(last_lane_, line.first->getType());
  return line.step == 1 ? lanes : code_.CreateMul(lanes, llvm::ConstantInt::get(lanes->getType(), line.step));
}

Value* Lines::last(const Line& line) const {
  if (line.step == 0) return line.first;
  return code_.CreateAdd(line.first, span(line));
}

Value* Lines::at_most(Value* a, Value* b, ir::Type type) const {
  return is_signed(type) ? code_.CreateICmpSLE(a, b) : code_.CreateICmpULE(a, b);
}

Value* Lines::rises(const Line& line, ir::Type type) const {
  if (line.step == 0) return line.holds;
  const ir::Bits largest = is_signed(type) ? sign_bit(type) - 1 : all_ones(type);
  return both(line.holds,
              at_most(line.first, code_.CreateSub(group_.constant(type, largest), span(line)), type));
}

Value* Lines::apply(const Instruction& instruction, Value* a, Value* b) const {
  return emit_arithmetic(group_, instruction, {{a}, {b}})[0];
}

void Lines::begin_group(Value* first_element, Value* is_whole) {
  std::ranges::fill(lines_, std::nullopt);
  element_ = {first_element, 1, is_whole};
  last_lane_ = code_.getInt64(group_.shape.lanes() - 1);
}

std::optional<Lines::Stretch> Lines::foresee(Value* first_element, Value* lanes) {
  const ir::Region& body = values_.function.body;
  if (weight(body) > most_stretch_weight) return std::nullopt;
  begin_group(first_element, code_.getTrue());
  last_lane_ = code_.CreateSub(lanes, code_.getInt64(1));
  Stretch stretch{code_.getTrue()};
  std::vector<bool> settled(lines_.size());
  const auto require = [&](ir::Value condition, bool truth) {
    const std::optional<Line> line = of(condition);
    if (!line || settled[condition.id]) return line.has_value();
    settled[condition.id] = true;
    stretch.is_smooth =
        both(stretch.is_smooth, both(line->holds, truth ? line->first : code_.CreateNot(line->first)));
    stretch.lines.emplace_back(condition, Line{code_.getInt1(truth), 0, code_.getTrue()});
    return true;
  };
  std::set<Value*> tests;
  for (const Instruction& each : body.code) {
    follow(each);
    if (each.op == Op::fault) require(each.operands[0], false);
    if (each.op != Op::load || values_.is_uniform(each.operands[0])) continue;
    const std::optional<Line> cell = of(each.operands[0]);
    if (!cell || !require(each.operands[1], true)) continue;
    if (tests.insert(cell->holds).second) stretch.is_smooth = both(stretch.is_smooth, cell->holds);
    stretch.lines.emplace_back(each.operands[0], *cell);
    stretch.loads.insert(&each);
  }
  for (const ir::Value number : rows_.numbers) {
    const std::optional<Line> row = of(number);
    if (!row || row->step != 0) return std::nullopt;
    stretch.is_smooth = both(stretch.is_smooth, row->holds);
    stretch.rows.push_back(row->first);
  }
  return rows_.repay || stretch.loads.size() >= least_stretch_loads ? std::optional(stretch) : std::nullopt;
}

// Only cells have a step here, and they are valid, so they do not wrap.
void Lines::assume(const Stretch& stretch, Value* distance) {
  for (const auto& [value, line] : stretch.lines) {
    Value* first = line.first;
    if (line.step != 0)
      first = code_.CreateNUWAdd(
          first, code_.CreateTrunc(code_.CreateMul(distance, code_.getInt64(line.step)), first->getType()));
    lines_[value.id] = {first, line.step, code_.getTrue()};
  }
}

void Lines::follow(const Instruction& instruction) {
  for (std::size_t k = 0; k < instruction.results.size(); ++k) {
    const ir::Value result = instruction.results[k];
    if (!wanted_[result.id] || lines_[result.id] || values_.is_uniform(result)) continue;
    const std::optional<Line> line = instruction.op == Op::branch
                                         ? choose(instruction.operands[0], instruction.regions[0].yields[k],
                                                  instruction.regions[1].yields[k])
                                         : derive(instruction);
    if (line && line->step <= most_step) lines_[result.id] = line;
  }
}

std::optional<Line> Lines::derive(const Instruction& instruction) const {
  const ir::Values& operands = instruction.operands;
  if (instruction.op == Op::element) {
    Value* first = code_.CreateTrunc(element_.first, group_.scalar_type(instruction.result().type));
    return Line{first, element_.step, element_.holds};
  }
  if (!is_computed(instruction.op)) return std::nullopt;
  if (instruction.op == Op::select) return choose(operands[0], operands[1], operands[2]);

  // A quotient that is the same at both ends is the same in between.
  if (const std::optional<ir::Value> root = dividend(instruction)) {
    const Line line = *of(*root);
    const auto quotient_at = [&](Value* end) {
      return apply(instruction, evaluate(operands[0], *root, end), values_.get(operands[1])[0]);
    };
    Value* first = quotient_at(line.first);
    if (line.step == 0) return Line{first, 0, line.holds};
    return Line{first, 0, both(rises(line, root->type), code_.CreateICmpEQ(first, quotient_at(last(line))))};
  }
  const std::optional<Line> a = of(operands.front());
  const std::optional<Line> b = of(operands.back());
  if (!a || !b || is_float(operands[0].type)) return std::nullopt;
  if (a->step != 0 || b->step != 0) return sloped(instruction, *a, *b);
  return Line{apply(instruction, a->first, b->first), 0, both(a->holds, b->holds)};
}

// Where an op would bend a line, the test asks for the stretch on which it does not.
std::optional<Line> Lines::sloped(const Instruction& instruction, const Line& a, const Line& b) const {
  const Op op = instruction.op;
  const ir::Type type = instruction.operands[0].type;
  const std::optional<ir::Bits> constant = values_.function.constant(instruction.operands.back());
  const auto line = [&](std::uint64_t step, Value* holds) {
    return Line{apply(instruction, a.first, b.first), step, holds};
  };
  const auto both_hold = [&] { return both(a.holds, b.holds); };
  const auto both_rise = [&] { return both(rises(a, type), rises(b, type)); };

  if (op == Op::add) return line(a.step + b.step, both_hold());
  if (op == Op::sub && a.step >= b.step) return line(a.step - b.step, both_hold());
  if (op == Op::mul && constant && *constant <= most_step) return line(a.step * *constant, a.holds);
  if (op == Op::shl && constant && std::cmp_less(*constant, std::bit_width(most_step)))
    return line(a.step << *constant, a.holds);
  if (op == Op::convert || op == Op::bitcast)
    return line(a.step, width(instruction.result().type) > width(type) ? rises(a, type) : a.holds);
  if (op == Op::abs) return Line{a.first, a.step, both(rises(a, type), code_.CreateIsNotNeg(a.first))};
  if (op == Op::bit_and && constant && std::has_single_bit(*constant + 1) && *constant > least_span(a)) {
    const Line low = line(a.step, a.holds);
    return Line{low.first, a.step,
                both(a.holds, code_.CreateICmpULE(last(low), group_.constant(type, *constant)))};
  }
  if (op == Op::lt || op == Op::le) {
    const Line first = line(0, both_rise());
    return Line{first.first, 0,
                both(first.holds, code_.CreateICmpEQ(first.first, apply(instruction, last(a), last(b))))};
  }
  if ((op == Op::min || op == Op::max) && a.step == b.step) return line(a.step, both_rise());

  const auto& [flat, slope] = a.step == 0 ? std::tie(a, b) : std::tie(b, a);
  if (flat.step != 0) return std::nullopt;
  if (op == Op::min || op == Op::max) {
    Value* clear =
        op == Op::min ? at_most(last(slope), flat.first, type) : at_most(flat.first, slope.first, type);
    return Line{slope.first, slope.step, both(both_rise(), clear)};
  }
  if (op == Op::eq || op == Op::ne) {
    Value* never_meet = code_.CreateICmpUGT(code_.CreateSub(flat.first, slope.first), span(slope));
    return Line{code_.getInt1(op == Op::ne), 0, both(both_hold(), never_meet)};
  }
  return std::nullopt;
}

std::optional<Line> Lines::choose(ir::Value condition, ir::Value if_true, ir::Value if_false) const {
  const std::optional<Line> choice = of(condition);
  const std::optional<Line> a = of(if_true);
  const std::optional<Line> b = of(if_false);
  if (!choice || (!a && !b)) return std::nullopt;
  if (a && b && a->step == b->step) {
    return Line{code_.CreateSelect(choice->first, a->first, b->first), a->step,
                both(choice->holds, both(a->holds, b->holds))};
  }
  // The side that moves with the element is taken for the usual one, and the other for an edge.
  const bool usual = !b || (a && a->step > b->step);
  if (values_.is_uniform(usual ? if_true : if_false)) return std::nullopt;
  const Line& side = usual ? *a : *b;
  return Line{side.first, side.step,
              both(both(choice->holds, side.holds), usual ? choice->first : code_.CreateNot(choice->first))};
}

// A value with a line, if the result is a function of it alone that moves only one way, and slowly. These are
// the forms that passes::legalise gives a division.
std::optional<ir::Value> Lines::dividend(const Instruction& instruction) const {
  const auto by_uniform = [&](const Instruction* step) {
    return step != nullptr && values_.is_uniform(step->operands[1]) && of(step->operands[1]);
  };
  if ((instruction.op != Op::shr && instruction.op != Op::div) || !by_uniform(&instruction))
    return std::nullopt;
  ir::Value root = instruction.operands[0];
  const std::optional<ir::Bits> constant = values_.function.constant(instruction.operands[1]);
  const Instruction* signs = values_.made_by(Op::bit_xor, root);
  const Instruction* sum = values_.made_by(Op::add, root);
  if (instruction.op == Op::shr && constant == width(root.type) - 1 && by_uniform(signs)) {
    root = signs->operands[0];
  } else if (sum != nullptr && !of(root)) {
    // high + ((root - high) >> shift), where high = mul_hi(root, multiplier).
    const Instruction* high = values_.made_by(Op::mul_hi, sum->operands[0]);
    const Instruction* half = values_.made_by(Op::shr, sum->operands[1]);
    if (!by_uniform(high) || !by_uniform(half) || is_signed(root.type)) return std::nullopt;
    const Instruction* rest = values_.made_by(Op::sub, half->operands[0]);
    root = high->operands[0];
    if (rest == nullptr || rest->operands != ir::Values{root, high->result()}) return std::nullopt;
  }
  const std::optional<Line> line = of(root);
  if (!line) return std::nullopt;
  const bool changes_in_every_group =
      instruction.op == Op::shr && constant && least_span(*line) >> *constant > 1;
  return changes_in_every_group ? std::nullopt : std::optional(root);
}

Value* Lines::evaluate(ir::Value value, ir::Value root, Value* at_root) const {
  if (value == root) return at_root;
  if (values_.is_uniform(value)) return values_.get(value)[0];
  const Instruction& step = *values_.definition(value);
  Value* first = evaluate(step.operands[0], root, at_root);
  return apply(step, first, evaluate(step.operands[1], root, at_root));
}

std::vector<Lines::Carried> Lines::enter(const Instruction& loop) {
  std::vector<Carried> carried;
  for (std::size_t k = 0; k < loop.operands.size(); ++k) {
    const std::optional<Line> line = of(loop.operands[k]);
    if (!wanted_[loop.regions[0].params[k].id] || !line || values_.is_uniform(loop.operands[k])) continue;
    carried.push_back({k, line->step, group_.variable({line->first}), group_.variable({line->holds})});
  }
  return carried;
}

void Lines::begin_turn(const ir::Region& turn, const std::vector<Carried>& carried) {
  for (const Carried& each : carried)
    lines_[turn.params[each.position].id] =
        Line{group_.read(each.first)[0], each.step, group_.read(each.holds)[0]};
}

void Lines::end_turn(const ir::Region& turn, const std::vector<Carried>& carried) {
  for (const Carried& each : carried) {
    const std::optional<Line> next = of(turn.yields[each.position]);
    const bool goes_on = next && next->step == each.step;
    if (goes_on) group_.write(each.first, {next->first});
    group_.write(each.holds, {goes_on ? next->holds : code_.getFalse()});
  }
}

}  // namespace bridle::cpu
