#include "backend/interp/machine.hpp"

#include "base/failure.hpp"
#include "ir/arithmetic.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

namespace bridle::interp {
namespace {

using ir::Bits;
using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;

static_assert(std::endian::native == std::endian::little,
              "a stored value is read as the low bytes of its Bits");

// A large kernel runs fewer lanes at once, so that a thread's registers stay near this size.
constexpr std::size_t register_bytes = std::size_t{2} << 20;

// The lanes that are active, in rising order.
using Lanes = std::vector<std::uint8_t>;

// One row of lanes for each value of a function.
class Registers {
 public:
  Registers() = default;
  Registers(const ir::Function& function, const std::vector<Bits>& statics, std::size_t lanes)
      : lanes_(lanes), rows_(function.values.size() * lanes) {
    for (const Instruction& each : function.prologue.code)
      std::fill_n((*this)[each.result()], lanes, statics[each.result().id]);
  }

  bool empty() const { return rows_.empty(); }
  Bits* operator[](Value value) { return rows_.data() + value.id * lanes_; }

 private:
  std::size_t lanes_ = 0;
  std::vector<Bits> rows_;
};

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
  Machine(const Task& task, std::size_t width, std::uint64_t allowance)
      : task_(task),
        width_(width),
        allowance_(allowance),
        entry_(task.entry, task.statics, width),
        callees_(task.kernel.library.size()) {}

  backend::Tally run(backend::Range range) {
    const std::uint64_t end = range.first + range.count;
    for (first_ = range.first; first_ < end && !is_over_budget(); first_ += width_) {
      Lanes lanes(std::min<std::uint64_t>(width_, end - first_));
      std::iota(lanes.begin(), lanes.end(), 0);
      run(task_.entry.body, entry_, lanes);
    }
    return tally_;
  }

 private:
  bool is_over_budget() const { return tally_.work > allowance_; }

  // `lanes` loses those that leave `loop`.
  void run(const ir::Region& region, Registers& registers, Lanes& lanes, const Instruction* loop = nullptr) {
    for (const Instruction& instruction : region.code) {
      if (lanes.empty()) return;
      if (is_computed(instruction.op)) {
        compute(instruction, registers, lanes);
      } else if (instruction.op == Op::exit_if) {
        const Lanes leaving = split_off(lanes, registers[instruction.operands[0]]);
        if (!leaving.empty())
          copy(registers, loop->results, registers, std::span(instruction.operands).subspan(1), leaving);
      } else {
        step(instruction, registers, lanes);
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

  void step(const Instruction& instruction, Registers& registers, const Lanes& lanes) {
    const Op op = instruction.op;
    const std::uint64_t immediate = instruction.immediate;
    const Bits* operand = instruction.operands.empty() ? nullptr : registers[instruction.operands[0]];
    const auto give = [&](auto value_in) {
      Bits* result = registers[instruction.result()];
      for (const std::size_t lane : lanes) result[lane] = value_in(lane);
    };
    if (op == Op::count) {
      const auto counting =
          std::ranges::count_if(lanes, [&](std::size_t lane) { return operand[lane] != 0; });
      tally_.work = saturating_add(tally_.work, immediate * counting);
    } else if (op == Op::branch) {
      branch(instruction, registers, lanes);
    } else if (op == Op::loop) {
      repeat(instruction, registers, lanes);
    } else if (op == Op::call) {
      call(instruction, registers, lanes);
    } else if (op == Op::read) {
      read(instruction, registers, lanes);
    } else if (op == Op::store) {
      store(instruction, registers, lanes);
    } else if (op == Op::fault) {
      for (const std::size_t lane : lanes) {
        if (operand[lane] != 0) fault(lane, immediate, registers[instruction.operands[1]][lane]);
      }
    } else if (op == Op::element) {
      give([&](std::size_t lane) { return first_ + lane; });
    } else if (op == Op::opaque) {
      copy(registers, instruction.results, registers, instruction.operands, lanes);
    } else if (op == Op::load_own) {
      give([&](std::size_t lane) { return load(immediate, first_ + lane); });
    } else if (op == Op::load) {
      const Bits* valid = registers[instruction.operands[1]];
      give([&](std::size_t lane) { return valid[lane] != 0 ? load(immediate, operand[lane]) : 0; });
    } else {
      ensure(op == Op::turn, "the interpreter met an op that it does not know");
    }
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

  void fault(std::size_t lane, std::uint64_t site, Bits detail) {
    tally_.merge(
        {.fault = {{first_ + lane, static_cast<std::uint32_t>(site), static_cast<std::uint32_t>(detail)}}});
  }

  Bits load(std::size_t input, std::uint64_t index) const {
    const std::size_t stride = task_.kernel.inputs[input].stride();
    const std::span<const std::byte> bytes = task_.job.inputs[input];
    if ((index + 1) * stride > bytes.size()) broken("a load is outside its array");
    if (stride == 1) return std::to_integer<Bits>(bytes[index]);
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes[index * stride], sizeof word);
    return word;
  }

  void read(const Instruction& instruction, Registers& registers, const Lanes& lanes) {
    const ir::Values& axes = instruction.operands;
    const std::uint32_t input = task_.kernel.sites[instruction.immediate].input;
    Bits* result = registers[instruction.result()];
    for (const std::size_t lane : lanes) {
      std::uint64_t flat = 0;
      std::size_t axis = 0;
      for (; 2 * axis < axes.size(); ++axis) {
        const Bits index = registers[axes[2 * axis]][lane];
        const Bits length = registers[axes[2 * axis + 1]][lane];
        if (index >= length) {
          fault(lane, instruction.immediate + axis, index);
          break;
        }
        flat = flat * length + index;
      }
      result[lane] = 2 * axis == axes.size() ? load(input, flat) : 0;
    }
    const Type type = instruction.result().type;
    Bits* span = result + lanes.front();
    ir::lane_loop(is_float(type) ? Op::from_bits : Op::convert, Type::u32, type)(
        span, span, span, span, lanes.back() + 1 - lanes.front());
  }

  void store(const Instruction& instruction, Registers& registers, const Lanes& lanes) {
    const Value value = instruction.operands[0];
    const std::size_t stride = task_.kernel.outputs[instruction.immediate].stride();
    const Bits* row = registers[value];
    Bits bits[block_lanes];
    ir::lane_loop(is_float(value.type) ? Op::to_bits : Op::convert, value.type, Type::u32)(bits, row, row,
                                                                                           row, lanes.size());
    std::byte* slots = task_.job.outputs[instruction.immediate].data() + first_ * stride;
    for (const std::size_t lane : lanes) std::memcpy(slots + lane * stride, &bits[lane], stride);
  }

  const Task& task_;
  std::size_t width_;
  std::uint64_t allowance_;
  Registers entry_;
  std::vector<Registers> callees_;  // There is no recursion, so each library function needs one set.
  std::uint64_t first_ = 0;         // The element in lane 0.
  backend::Tally tally_;
};

}  // namespace

backend::Tally run_range(const Task& task, backend::Range range, std::uint64_t allowance) {
  const std::uint64_t fitting =
      std::max<std::size_t>(register_bytes / sizeof(Bits) / task.entry.values.size(), 1);
  return Machine(task, std::min({fitting, block_lanes, range.count}), allowance).run(range);
}

}  // namespace bridle::interp
