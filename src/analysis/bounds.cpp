// One walk through the code, with an interval for each value. A short counted loop is walked turn by turn; of
// any other's params only the counter is known.
#include "analysis/bounds.hpp"

#include "analysis/knowledge.hpp"

#include <algorithm>
#include <optional>

namespace bridle::analysis {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;
using Hulls = std::vector<Hull>;

constexpr Whole most_walked_turns = 16;
// The weight of all the turns that are walked, so that nested loops do not multiply the time.
constexpr std::size_t most_walked_weight = 4096;

Hull stored_range(const ir::Buffer& buffer) { return {{0, (Whole{1} << 8 * buffer.stride()) - 1}}; }

void join(Hulls& all, const Hulls& more) {
  std::ranges::transform(all, more, all.begin(), [](const Hull& a, const Hull& b) { return a | b; });
}

class Walker {
 public:
  Walker(const ir::Function& function, const ir::Kernel& kernel)
      : function_(function), kernel_(kernel), known_(function), bounds_(function.values.size()) {}

  std::vector<Bounds> run() {
    walk(function_.prologue);
    for (const Value param : function_.body.params) known_.define(param, Hull::of_type(param.type));
    walk(function_.body);
    return std::move(bounds_);
  }

 private:
  // A param that rises by one in each turn, until the exit that it takes at `end`. So it cannot wrap.
  struct Counter {
    std::size_t position;
    Value end;
  };

  Hulls intervals_of(std::span<const Value> values) const {
    Hulls all(values.size());
    std::ranges::transform(values, all.begin(), [&](Value value) { return known_.of(value); });
    return all;
  }

  void define(const ir::Values& values, const Hulls& intervals) {
    for (std::size_t k = 0; k < values.size(); ++k) known_.define(values[k], intervals[k]);
  }

  // Gives whether an element may come to the end. Its exits add to `results`.
  bool walk(const ir::Region& region, Hulls* results = nullptr) {
    for (const Instruction& instruction : region.code) {
      if (instruction.op == Op::branch) {
        branch(instruction);
      } else if (instruction.op == Op::loop) {
        loop(instruction);
      } else if (instruction.op == Op::exit_if) {
        if (!exit_if(instruction, *results)) return false;
      } else if (is_computed(instruction.op)) {
        compute(instruction);
      } else {
        for (const Value result : instruction.results) known_.define(result, given(instruction, result.type));
      }
    }
    return true;
  }

  Hull given(const Instruction& instruction, Type type) const {
    const Op op = instruction.op;
    if (op == Op::constant) return Hull::of_bits(type, instruction.immediate);
    // A shader's rows share their loads only while all are clamped alike, so there a Coordinate gets no
    // bounds.
    if (op == Op::element && (instruction.immediate == 0 || kernel_.inputs.empty()))
      return {{0, range_of(kernel_.index_type).high - 1}};
    if (op == Op::load || op == Op::load_own) return stored_range(kernel_.inputs[instruction.immediate]);
    if (op == Op::argument && type == kernel_.index_type)
      return argument(kernel_.arguments[instruction.immediate]);
    return Hull::of_type(type);
  }

  Hull argument(const ir::Argument& argument) const {
    using Kind = ir::Argument::Kind;
    const Piece all = range_of(kernel_.index_type);
    if (argument.kind == Kind::param) return {all};
    // A fused kernel has no sizes of its own.
    const ir::Values& sizes = kernel_.sizes.body.yields;
    if (argument.kind == Kind::size && argument.index < sizes.size()) {
      if (const std::optional<ir::Bits> size = kernel_.sizes.constant(sizes[argument.index]))
        return Hull::of_bits(sizes[argument.index].type, *size);
    }
    // Where there is an element, no axis of the domain is empty.
    return {{argument.kind == Kind::extent ? 1 : 0, all.high}};
  }

  void compute(const Instruction& instruction) {
    const ir::Values& operands = instruction.operands;
    const std::array given{known_.of(operands.front()), known_.of(operands[operands.size() / 2]),
                           known_.of(operands.back())};
    const Hull result = instruction.op == Op::select ? chosen(operands) : computed(instruction, given);
    known_.define(instruction.result(), result);
    Bounds& bounds = bounds_[instruction.result().id];
    bounds = {bounds.result | result, {bounds.operands[0] | given[0], bounds.operands[1] | given[1]}};
  }

  Hull chosen(const ir::Values& operands) {
    Hull either;
    for (const bool truth : {true, false})
      known_.supposing(operands[0], truth, [&] { either = either | known_.of(operands[truth ? 1 : 2]); });
    return either;
  }

  // Hulls alone do not see how two operands are related.
  Hull computed(const Instruction& instruction, std::array<Hull, 3> given) const {
    const Op op = instruction.op;
    const Value a = instruction.operands.front();
    const Value b = instruction.operands.back();
    const Type type = instruction.result().type;
    if (op == Op::lt && known_.is_less(a, b)) return Hull::of_bits(type, 1);
    if (op == Op::mul && a == b && is_float(type))
      given[0] = given[1] = possible_results(Op::abs, type, type, given);
    const Hull result = possible_results(op, a.type, type, given);
    const Instruction* whole = op == Op::sub ? known_.made_by(Op::floor, b) : nullptr;
    if (whole == nullptr || whole->operands[0] != a) return result;
    return {{plus_zero, rank_of(type, 1)}, result.may_be_nan};
  }

  void branch(const Instruction& instruction) {
    Hulls results(instruction.results.size());
    for (const bool truth : {true, false}) {
      const ir::Region& arm = instruction.regions[truth ? 0 : 1];
      known_.supposing(instruction.operands[0], truth, [&] {
        walk(arm);
        join(results, intervals_of(arm.yields));
      });
    }
    define(instruction.results, results);
  }

  // Gives whether an element may stay.
  bool exit_if(const Instruction& exit, Hulls& results) {
    known_.supposing(exit.operands[0], true,
                     [&] { join(results, intervals_of(std::span(exit.operands).subspan(1))); });
    return known_.assume(exit.operands[0], false);
  }

  std::optional<Counter> find_counter(const ir::Region& turn) const {
    const auto exit = std::ranges::find(turn.code, Op::exit_if, &Instruction::op);
    const Instruction* test = known_.made_by(Op::le, exit->operands[0]);
    if (test == nullptr || !is_integer(test->operands[1].type)) return std::nullopt;
    const auto param = std::ranges::find(turn.params, test->operands[1]);
    if (param == turn.params.end()) return std::nullopt;
    const std::size_t position = param - turn.params.begin();
    const Instruction* step = known_.made_by(Op::add, turn.yields[position]);
    if (step == nullptr || step->operands[0] != *param || function_.constant(step->operands[1]) != 1U)
      return std::nullopt;
    return Counter{position, test->operands[0]};
  }

  // How many turns may start, if they are few enough to walk.
  std::optional<Whole> afford_turns(const Instruction& loop, const Counter& counter) {
    const std::optional<Whole> first = known_.of(loop.operands[counter.position]).only_number();
    if (!first || !function_.is_static(counter.end)) return std::nullopt;
    const Whole turns = std::max<Whole>(known_.of(counter.end).numbers.high - *first, 0) + 1;
    if (turns > most_walked_turns + 1) return std::nullopt;
    const std::size_t cost = static_cast<std::size_t>(turns) * weight(loop.regions[0]);
    if (cost > spare_weight_) return std::nullopt;
    spare_weight_ -= cost;
    return turns;
  }

  void loop(const Instruction& instruction) {
    const ir::Region& turn = instruction.regions[0];
    const std::optional<Counter> counter = find_counter(turn);
    const std::optional<Whole> turns = counter ? afford_turns(instruction, *counter) : std::nullopt;
    Hulls params = intervals_of(instruction.operands);
    for (std::size_t k = 0; !turns && k < params.size(); ++k) {
      const Hull anything = Hull::of_type(turn.params[k].type);
      const bool rises = counter && counter->position == k && !params[k].is_empty();
      params[k] = rises ? Hull{{params[k].numbers.low, anything.numbers.high}} : anything;
    }
    Hulls results(instruction.results.size());
    bool goes_on = true;
    for (Whole taken = 0; goes_on && taken < turns.value_or(1); ++taken) {
      known_.for_a_while([&] {
        define(turn.params, params);
        goes_on = walk(turn, &results);
        params = intervals_of(turn.yields);
      });
    }
    define(instruction.results, results);
  }

  const ir::Function& function_;
  const ir::Kernel& kernel_;
  Knowledge known_;
  std::vector<Bounds> bounds_;
  std::size_t spare_weight_ = most_walked_weight;
};

}  // namespace

Bounds Bounds::unknown(const Instruction& instruction) {
  const ir::Values& operands = instruction.operands;
  return {Hull::of_type(instruction.result().type),
          {Hull::of_type(operands.front().type), Hull::of_type(operands[operands.size() / 2].type)}};
}

std::vector<Bounds> find_bounds(const ir::Function& function, const ir::Kernel& kernel) {
  return Walker(function, kernel).run();
}

}  // namespace bridle::analysis
