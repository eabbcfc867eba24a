// Only loops that touch memory are unrolled. They gain constant indices, whose bounds checks and edge rules
// can be folded or shared; other loops would just grow.
#include "ir/arithmetic.hpp"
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
using ir::Values;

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
        if (*leaves != 0) return Course{turns, &each};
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
  Unroller(ir::Function& function, std::size_t growth) : function_(function), spare_(growth) {}

  void visit(Region& region) {
    std::vector<Instruction> code;
    for (Instruction& instruction : region.code) {
      rename(instruction.operands);
      for (Region& inner : instruction.regions) visit(inner);
      if (instruction.op != Op::loop || !unroll(instruction, code)) code.push_back(std::move(instruction));
    }
    rename(region.yields);
    region.code = std::move(code);
  }

 private:
  void rename(Values& values) const {
    for (Value& value : values) {
      if (const auto found = names_.find(value.id); found != names_.end()) value = found->second;
    }
  }

  void alias(const Values& names, Values meanings) {
    rename(meanings);
    for (std::size_t k = 0; k < names.size(); ++k) names_[names[k].id] = meanings[k];
  }

  void define_afresh(Values& values) {
    for (Value& value : values) {
      const Value fresh{static_cast<std::uint32_t>(function_.values.size()), value.type};
      function_.values.emplace_back();
      names_[std::exchange(value, fresh).id] = fresh;
    }
  }

  void make_distinct(Instruction& copy) {
    rename(copy.operands);
    for (Region& region : copy.regions) {
      define_afresh(region.params);
      for (Instruction& inner : region.code) make_distinct(inner);
      rename(region.yields);
    }
    define_afresh(copy.results);
  }

  bool unroll(const Instruction& loop, std::vector<Instruction>& code) {
    const Region& turn = loop.regions[0];
    const std::size_t size = weight(turn);
    if (size > spare_ || !touches_memory(turn)) return false;
    const std::optional<Course> course = course_of(loop, function_);
    if (!course || course->turns * size > spare_) return false;
    spare_ -= course->turns * size;

    for (std::size_t taken = 0; taken <= course->turns; ++taken) {
      alias(turn.params, taken == 0 ? loop.operands : turn.yields);
      for (const Instruction& each : turn.code) {
        if (taken == course->turns && &each == course->exit) break;
        if (each.op != Op::exit_if) make_distinct(code.emplace_back(each));
      }
    }
    alias(loop.results, {course->exit->operands.begin() + 1, course->exit->operands.end()});
    return true;
  }

  ir::Function& function_;
  std::size_t spare_;
  std::unordered_map<std::uint32_t, Value> names_;
};

}  // namespace

void unroll_loops(ir::Function& function, std::size_t growth) {
  Unroller(function, growth).visit(function.body);
}

}  // namespace bridle::passes
