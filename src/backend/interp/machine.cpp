#include "backend/interp/machine.hpp"

#include "backend/threads.hpp"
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

// The most elements that run side by side: enough to repay the decoding of an instruction.
constexpr std::uint64_t most_lanes = 128;
constexpr std::uint64_t most_copied_bytes = std::uint64_t{32} << 10;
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

// Every such op is total, so the idle lanes between the active ones may run it too.
void compute(const Instruction& instruction, Registers& registers, const Lanes& lanes) {
  const ir::Values& operands = instruction.operands;
  const std::size_t low = lanes.front();
  ir::lane_loop(instruction.op, operands[0].type, instruction.result().type)(
      registers[instruction.result()] + low, registers[operands.front()] + low,
      registers[operands[operands.size() / 2]] + low, registers[operands.back()] + low,
      lanes.back() + 1 - low);
}

std::size_t choose_width(const ir::Kernel& kernel, const ir::Function& entry, const backend::Job& job) {
  const std::size_t lane_bytes =
      (entry.values.size() + 1) * sizeof(Bits) + kernel.local_words * sizeof(std::uint32_t);
  const std::uint64_t fitting = std::bit_floor(std::max<std::size_t>(block_bytes / lane_bytes, 1));
  return std::min({fitting, most_lanes, std::bit_ceil(job.elements)});
}

}  // namespace

Task::Task(const ir::Kernel& kernel, const ir::Function& entry, const backend::Job& job)
    : kernel(kernel),
      entry(entry),
      job(job),
      statics(ir::evaluate_prologue(entry, kernel.library, job.arguments)),
      width(choose_width(kernel, entry, job)),
      thread_bytes(width * kernel.local_words * sizeof(std::uint32_t)) {
  // Threads would fight over a small table's few words.
  const std::uint64_t most_bytes = thread_bytes + backend::spare_bytes(job, thread_bytes);
  for (const std::span<std::byte> table : job.tables) {
    copied_tables.push_back(table.size() <=
                            std::min({job.elements, most_copied_bytes, most_bytes - thread_bytes}));
    if (copied_tables.back()) thread_bytes += table.size();
  }
}

Machine::Machine(const Task& task)
    : task_(task),
      entry_(task.entry, task.statics, task.width),
      callees_(task.kernel.library.size()),
      memory_(task.kernel, task.job, task.width),
      collectors_(task.kernel, task.job, task.copied_tables, task.width, tally_),
      hosts_(task.kernel, task.job, {task.width, memory_.locals(), task.kernel.local_words, 1}) {}

backend::Tally Machine::run(backend::Range range, backend::Allowance allowance) {
  tally_ = {};
  budget_ = allowance.budget;
  abandoned_ = false;
  collectors_.begin_range(range.first);
  while (tally_.elements < range.count && tally_.work < allowance.pause && tally_.work <= budget_ &&
         !*task_.job.cancel) {
    first_ = range.first + tally_.elements;
    live_.resize(std::min<std::uint64_t>(task_.width, range.count - tally_.elements));
    std::iota(live_.begin(), live_.end(), 0);
    run(task_.entry.body, entry_, live_);
    collectors_.end_block(live_.size());
    if (!abandoned_) tally_.elements += std::min<std::uint64_t>(live_.size(), hosts_.cut().end - first_);
  }
  collectors_.end_range();
  hosts_.end_part(tally_);
  return std::move(tally_);
}

// `lanes` loses those that leave `loop`.
void Machine::run(const ir::Region& region, Registers& registers, Lanes& lanes, const Instruction* loop) {
  for (const Instruction& instruction : region.code) {
    if (lanes.empty() || abandoned_) return;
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

void Machine::perform(const Step& step) {
  const Op op = step.instruction.op;
  if (op == Op::count) return count(step);
  if (op == Op::branch) return branch(step.instruction, step.registers, step.lanes);
  if (op == Op::loop) return repeat(step.instruction, step.registers, step.lanes);
  if (op == Op::call) return call(step.instruction, step.registers, step.lanes);
  if (op == Op::locate) return note(memory_.locate(step));
  if (op == Op::load) return memory_.load(step);
  if (op == Op::load_own) return memory_.load_own(step);
  if (op == Op::store || op == Op::put) return write(step);
  if (op == Op::fetch) return memory_.fetch(step);
  if (op == Op::get_local) return memory_.get_local(step);
  if (op == Op::set_local) return memory_.set_local(step);
  if (op == Op::reduce) return collectors_.reduce(step);
  if (op == Op::scatter) return collectors_.scatter(step);
  if (op == Op::emit) return collectors_.emit(step);
  if (op == Op::host) return call_host(step);
  if (op == Op::fault) return fault(step);
  if (op == Op::element) return std::iota(step.result(), step.result() + live_.size(), first_);
  if (op == Op::opaque)
    return copy(step.registers, step.instruction.results, step.registers, step.instruction.operands,
                step.lanes);
  ensure(op == Op::turn, "the interpreter met an op that it does not know");
}

void Machine::count(const Step& step) {
  const Bits* holds = step.operand(0);
  const auto counting = std::ranges::count_if(step.lanes, [&](std::size_t lane) { return holds[lane] != 0; });
  tally_.work = saturating_add(tally_.work, saturating_mul(step.instruction.immediate, counting));
}

void Machine::call_host(const Step& step) {
  const ir::Instruction& call = step.instruction;
  const auto row = [&](std::size_t k) { return hosts_.rows() + k * task_.width; };
  for (std::size_t k = 0; k < call.operands.size(); ++k) std::copy_n(step.operand(k), live_.size(), row(k));
  tally_.work = hosts_.call(call.immediate, first_, step.lanes, tally_.work);
  for (std::size_t k = 0; k < call.results.size(); ++k)
    std::copy_n(row(call.operands.size() + k), live_.size(), step.result(k));
  abandoned_ = hosts_.cut().end == first_;
}

void Machine::write(const Step& step) {
  const auto write_in = [&](const Lanes& lanes) {
    const Step kept{step.instruction, step.registers, lanes, first_};
    step.instruction.op == Op::store ? memory_.store(kept) : memory_.put(kept);
  };
  if (hosts_.cut().end == saturated) return write_in(step.lanes);
  write_in({step.lanes.begin(), std::ranges::lower_bound(step.lanes, hosts_.cut().end - first_)});
}

void Machine::fault(const Step& step) {
  const Bits* holds = step.operand(0);
  const auto lane = std::ranges::find_if(step.lanes, [&](std::size_t each) { return holds[each] != 0; });
  if (lane == step.lanes.end()) return;
  note({{first_ + *lane, static_cast<std::uint32_t>(step.instruction.immediate), step.operand(1)[*lane]}});
}

void Machine::note(const std::optional<backend::Fault>& fault) {
  if (fault) tally_.merge({.fault = fault});
}

void Machine::branch(const Instruction& instruction, Registers& registers, Lanes if_false) {
  Lanes if_true = split_off(if_false, registers[instruction.operands[0]]);
  for (const ir::Region& arm : instruction.regions) {
    Lanes& lanes = &arm == instruction.regions.data() ? if_true : if_false;
    run(arm, registers, lanes);
    copy(registers, instruction.results, registers, arm.yields, lanes);
  }
}

void Machine::repeat(const Instruction& loop, Registers& registers, Lanes lanes) {
  const ir::Region& turn = loop.regions[0];
  copy(registers, turn.params, registers, loop.operands, lanes);
  // A yield may be another param, so all are read before any is written.
  const std::size_t width = live_.size();
  std::vector<Bits> next(turn.params.size() * width);
  for (run(turn, registers, lanes, &loop); !lanes.empty() && !gives_up();
       run(turn, registers, lanes, &loop)) {
    for (std::size_t k = 0; k < turn.params.size(); ++k)
      std::copy_n(registers[turn.yields[k]], width, &next[k * width]);
    for (std::size_t k = 0; k < turn.params.size(); ++k)
      std::copy_n(&next[k * width], width, registers[turn.params[k]]);
  }
}

void Machine::call(const Instruction& instruction, Registers& registers, Lanes lanes) {
  if (gives_up()) return;
  const ir::Function& function = task_.kernel.library[instruction.immediate].function;
  Registers& callee = callees_[instruction.immediate];
  if (callee.empty())
    callee = Registers(function, ir::evaluate_prologue(function, task_.kernel.library, {}), task_.width);
  copy(callee, function.body.params, registers, instruction.operands, lanes);
  run(function.body, callee, lanes);
  copy(registers, instruction.results, callee, function.body.yields, lanes);
}

}  // namespace bridle::interp
