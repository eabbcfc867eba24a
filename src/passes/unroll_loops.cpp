// Loops that touch memory gain constant indices, whose bounds checks and edge rules can be folded or shared.
// Those that step a float by constants, as octaves do, lose that arithmetic. Other loops would just grow.
#include "ir/arithmetic.hpp"
#include "passes/cloner.hpp"
#include "passes/passes.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <utility>

namespace bridle::passes {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Region;
using ir::Value;

constexpr std::size_t most_turns = 16;

bool touches_memory(const Region& region) {
  bool found = false;
  ir::for_each_instruction(region, [&](const Instruction& each) {
    found |= each.op == Op::load || each.op == Op::get_local || each.op == Op::set_local;
  });
  return found;
}

// The whole turns of a loop, and the exit that ends the one after them.
struct Course {
  std::size_t turns;
  const Instruction* exit;
  bool steps_a_float;
};

// If constants alone decide it.
std::optional<Course> course_of(const Instruction& loop, const ir::Function& function) {
  const Region& turn = loop.regions[0];
  std::unordered_map<std::uint32_t, std::optional<ir::Bits>> known;
  const auto bits_of = [&](Value value) {
    return function.is_static(value) ? function.constant(value) : known[value.id];
  };
  for (std::size_t turns = 0; turns <= most_turns; ++turns) {
    std::vector<std::optional<ir::Bits>> params(turn.params.size());
    std::ranges::transform(turns == 0 ? loop.operands : turn.yields, params.begin(), bits_of);
    known.clear();
    for (std::size_t k = 0; k < params.size(); ++k) known[turn.params[k].id] = params[k];

    for (const Instruction& each : turn.code) {
      if (each.op == Op::exit_if) {
        const std::optional<ir::Bits> leaves = bits_of(each.operands[0]);
        if (!leaves) return std::nullopt;
        const auto is_known_float = [&](Value param) { return is_float(param.type) && bits_of(param); };
        if (*leaves != 0) return Course{turns, &each, std::ranges::any_of(turn.params, is_known_float)};
      } else if (is_computed(each.op) &&
                 std::ranges::all_of(each.operands, [&](Value v) { return bits_of(v).has_value(); })) {
        std::array<ir::Bits, 3> bits{};
        std::ranges::transform(each.operands, bits.begin(), [&](Value v) { return *bits_of(v); });
        known[each.result().id] =
            ir::compute(each.op, each.operands[0].type, each.result().type, bits[0], bits[1], bits[2]);
      }
    }
  }
  return std::nullopt;
}

class Unroller {
 public:
  Unroller(ir::Function& function, std::size_t growth)
      : function_(function), cloner_(function), spare_(growth) {}

  void visit(Region& region) {
    std::vector<Instruction> code;
    for (Instruction& instruction : region.code) {
      cloner_.rename(instruction.operands);
      for (Region& inner : instruction.regions) visit(inner);
      if (instruction.op != Op::loop || !unroll(instruction, code)) code.push_back(std::move(instruction));
    }
    cloner_.rename(region.yields);
    region.code = std::move(code);
  }

 private:
  bool unroll(const Instruction& loop, std::vector<Instruction>& code) {
    const Region& turn = loop.regions[0];
    const std::size_t size = weight(turn);
    if (size > spare_) return false;
    const std::optional<Course> course = course_of(loop, function_);
    if (!course || course->turns * size > spare_ || !(course->steps_a_float || touches_memory(turn)))
      return false;
    spare_ -= course->turns * size;

    for (std::size_t taken = 0; taken <= course->turns; ++taken) {
      cloner_.alias(turn.params, taken == 0 ? loop.operands : turn.yields);
      for (const Instruction& each : turn.code) {
        if (taken == course->turns && &each == course->exit) break;
        if (each.op != Op::exit_if) cloner_.make_distinct(code.emplace_back(each));
      }
    }
    cloner_.alias(loop.results, {course->exit->operands.begin() + 1, course->exit->operands.end()});
    return true;
  }

  ir::Function& function_;
  Cloner cloner_;
  std::size_t spare_;
};

}  // namespace

void unroll_loops(ir::Function& function, std::size_t growth) {
  Unroller(function, growth).visit(function.body);
}

}  // namespace bridle::passes
