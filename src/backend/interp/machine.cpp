#include "backend/interp/machine.hpp"

#include "backend/interp/collectors.hpp"
#include "backend/interp/memory.hpp"
#include "base/failure.hpp"
#include "ir/arithmetic.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

namespace bridle::interp {
namespace {

using ir::Bits;
using ir::Instruction;
using ir::Op;
using ir::Value;

// A large kernel runs fewer lanes at once, so that a thread's registers and locals stay near this size.
constexpr std::size_t block_bytes = std::size_t{2} << 20;

void copy(Registers& to, std::span<const Value> targets, Registers& from, std::span<const Value> sources,
          const Lanes& lanes) {
  for (std::size_t k = 0; k < targets.size(); ++k) {
    Bits* target = to[targets[k]];
    const Bits* source = from[sources[k]];
    for (const std::size_t lane : lanes) target[lane] = source[lane];
  }
}

// Takes the lanes in which the condition holds out of `lanes`, and gives them.
Lanes split_off(Lanes& lanes, const Bits* condition) {
  Lanes taken;
  const auto holds = [&](std::size_t lane) { return condition[lane] != 0; };
  const auto count = std::ranges::count_if(lanes, holds);
  if (count == 0) return taken;
  taken.resize(count);
  std::ranges::copy_if(lanes, taken.begin(), holds);
  std::erase_if(lanes, holds);
  return taken;
}

class Machine {
 public:
  Machine(const Task& task, backend::Range range, std::size_t width, std::uint64_t allowance)
      : task_(task),
        range_(range),
        width_(width),
        allowance_(allowance),
        entry_(task.entry, task.statics, width),
        callees_(task.kernel.library.size()),
        memory_(task.kernel, task.job, width),
        collectors_(task.kernel, task.job, range, width, tally_) {}

  backend::Tally run() {
    const std::uint64_t end = range_.first + range_.count;
    for (first_ = range_.first; first_ < end && !is_over_budget(); first_ += width_) {
      Lanes lanes(std::min<std::uint64_t>(width_, end - first_));
      std::iota(lanes.begin(), lanes.end(), 0);
      run(task_.entry.body, entry_, lanes);
      collectors_.end_block();
    }
    collectors_.end_range();
    return std::move(tally_);
  }

 private:
  bool is_over_budget() const { return tally_.work > allowance_; }

  // `lanes` loses those that leave `loop`.
  void run(const ir::Region& region, Registers& registers, Lanes& lanes, const Instruction* loop = nullptr) {
    for (const Instruction& instruction : region.code) {
      if (lanes.empty() || is_over_budget()) return;
      if (is_computed(instruction.op)) {
        compute(instruction, registers, lanes);
      } else if (instruction.op == Op::exit_if) {
        const Lanes leaving = split_off(lanes, registers[instruction.operands[0]]);
        if (!leaving.empty())
          copy(registers, loop->results, registers, std::span(instruction.operands).subspan(1), leaving);
      } else {
        perform({instruction, registers, lanes, first_});
      }
    }
  }

  // Every such op is total, so the idle lanes between the active ones may run it too.
  static void compute(const Instruction& instruction, Registers& registers, const Lanes& lanes) {
    const ir::Values& operands = instruction.operands;
    const std::size_t low = lanes.front();
    ir::lane_loop(instruction.op, operands[0].type, instruction.result().type)(
        registers[instruction.result()] + low, registers[operands.front()] + low,
        registers[operands[operands.size() / 2]] + low, registers[operands.back()] + low,
        lanes.back() + 1 - low);
  }

  void perform(const Step& step) {
    const Op op = step.instruction.op;
    if (op == Op::count) return count(step);
    if (op == Op::branch) return branch(step.instruction, step.registers, step.lanes);
    if (op == Op::loop) return repeat(step.instruction, step.registers, step.lanes);
    if (op == Op::call) return call(step.instruction, step.registers, step.lanes);
    if (op == Op::locate) return note(memory_.locate(step));
    if (op == Op::load) return memory_.load(step);
    if (op == Op::load_own) return memory_.load_own(step);
    if (op == Op::store) return memory_.store(step);
    if (op == Op::fetch) return memory_.fetch(step);
    if (op == Op::put) return memory_.put(step);
    if (op == Op::get_local) return memory_.get_local(step);
    if (op == Op::set_local) return memory_.set_local(step);
    if (op == Op::reduce) return collectors_.reduce(step);
    if (op == Op::scatter) return collectors_.scatter(step);
    if (op == Op::emit) return collectors_.emit(step);
    if (op == Op::fault) return fault(step);
    if (op == Op::element) return std::iota(step.result(), step.result() + width_, first_);
    if (op == Op::opaque)
      return copy(step.registers, step.instruction.results, step.registers, step.instruction.operands,
                  step.lanes);
    ensure(op == Op::turn, "the interpreter met an op that it does not know");
  }

  void count(const Step& step) {
    const Bits* holds = step.operand(0);
    const auto counting =
        std::ranges::count_if(step.lanes, [&](std::size_t lane) { return holds[lane] != 0; });
    tally_.work = saturating_add(tally_.work, saturating_mul(step.instruction.immediate, counting));
  }

  void fault(const Step& step) {
    const Bits* holds = step.operand(0);
    const auto lane = std::ranges::find_if(step.lanes, [&](std::size_t each) { return holds[each] != 0; });
    if (lane == step.lanes.end()) return;
    note({{first_ + *lane, static_cast<std::uint32_t>(step.instruction.immediate), step.operand(1)[*lane]}});
  }

  void note(const std::optional<backend::Fault>& fault) {
    if (fault) tally_.merge({.fault = fault});
  }

  void branch(const Instruction& instruction, Registers& registers, Lanes if_false) {
    Lanes if_true = split_off(if_false, registers[instruction.operands[0]]);
    for (const ir::Region& arm : instruction.regions) {
      Lanes& lanes = &arm == instruction.regions.data() ? if_true : if_false;
      run(arm, registers, lanes);
      copy(registers, instruction.results, registers, arm.yields, lanes);
    }
  }

  void repeat(const Instruction& loop, Registers& registers, Lanes lanes) {
    const ir::Region& turn = loop.regions[0];
    copy(registers, turn.params, registers, loop.operands, lanes);
    // A yield may be another param, so all are read before any is written.
    std::vector<Bits> next(turn.params.size() * width_);
    for (run(turn, registers, lanes, &loop); !lanes.empty() && !is_over_budget();
         run(turn, registers, lanes, &loop)) {
      for (std::size_t k = 0; k < turn.params.size(); ++k)
        std::copy_n(registers[turn.yields[k]], width_, &next[k * width_]);
      for (std::size_t k = 0; k < turn.params.size(); ++k)
        std::copy_n(&next[k * width_], width_, registers[turn.params[k]]);
    }
  }

  void call(const Instruction& instruction, Registers& registers, Lanes lanes) {
    const ir::Function& function = task_.kernel.library[instruction.immediate].function;
    Registers& callee = callees_[instruction.immediate];
    if (callee.empty())
      callee = Registers(function, ir::evaluate_prologue(function, task_.kernel.library, {}), width_);
    copy(callee, function.body.params, registers, instruction.operands, lanes);
    run(function.body, callee, lanes);
    copy(registers, instruction.results, callee, function.body.yields, lanes);
  }

  const Task& task_;
  backend::Range range_;
  std::size_t width_;
  std::uint64_t allowance_;
  Registers entry_;
  std::vector<Registers> callees_;  // There is no recursion, so each library function needs one set.
  std::uint64_t first_ = 0;         // The element in lane 0.
  backend::Tally tally_;
  Memory memory_;
  Collectors collectors_;
};

}  // namespace

backend::Tally run_range(const Task& task, backend::Range range, std::uint64_t allowance) {
  const std::size_t lane_bytes =
      (task.entry.values.size() + 1) * sizeof(Bits) + task.kernel.local_words * sizeof(std::uint32_t);
  const std::uint64_t fitting = std::bit_floor(std::max<std::size_t>(block_bytes / lane_bytes, 1));
  return Machine(task, range, std::min({fitting, block_lanes, std::bit_ceil(range.count)}), allowance).run();
}

}  // namespace bridle::interp
