// Control flow as lane masks. Code runs only while some lane is active, so a uniform value can stay a scalar.
// An idle lane computes rubbish that nothing looks at: only the results of branches and loops are blended.
#include "backend/llvm/emit_body.hpp"

#include "backend/llvm/effort.hpp"
#include "backend/llvm/emit_collectors.hpp"
#include "backend/llvm/emit_host.hpp"
#include "base/failure.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace bridle::cpu {
namespace {

using ir::Instruction;
using ir::Op;
using llvm::Value;

constexpr std::size_t most_unchecked_weight = 8192;

bool can_run_unasked(const ir::Region& region) {
  return std::ranges::all_of(region.code,
                             [](const Instruction& each) { return is_pure(each.op) && each.op != Op::load; });
}

// For a processor that flushes. LLVM may drop an op with a factor of 1, or a subtrahend that it finds to be
// 0, which an element's own input never is.
llvm::SmallVector<Parts, 3> unflushed_operands(const Instruction& instruction, const Values& values) {
  const Op op = instruction.op;
  const auto is_unit = [&](ir::Value value) {
    return (values.function.constant(value).value_or(0) & ~sign_bit(ir::Type::f32)) == ir::pack(1.0F);
  };
  ir::Values operands = instruction.operands;
  const bool flushes = op == Op::add || op == Op::sub || op == Op::mul || op == Op::div || op == Op::fma;
  if (flushes && std::ranges::none_of(operands, is_unit)) {
    const bool keeps_first =
        op == Op::sub && values.own_load_behind(values.before_flush(operands[1])) == nullptr;
    for (ir::Value& operand : std::span(operands).subspan(keeps_first ? 1 : 0))
      operand = values.before_flush(operand);
  }
  return values.get(operands);
}

class Body {
 public:
  Body(Frame& frame, Lines& lines, Memory& memory) : frame_(frame), lines_(lines), memory_(memory) {}

  void run() { emit(blueprint_.function.body); }

 private:
  struct Loop {
    std::vector<std::pair<std::size_t, Parts>> results;  // Those that exits write, with their positions.
    llvm::BasicBlock* after;
    bool diverges;
  };

  bool is_uniform(ir::Value value) const { return values_.is_uniform(value); }
  Parts get(ir::Value value) const { return values_.get(value); }

  std::vector<Parts> variables_for(const ir::Values& values) {
    std::vector<Parts> variables;
    for (const ir::Value value : values) {
      const Parts zero{group_.constant(value.type, 0)};
      variables.push_back(group_.variable(is_uniform(value) ? zero : group_.spread(zero)));
    }
    return variables;
  }

  void write(const std::vector<Parts>& variables, const ir::Values& values) {
    for (std::size_t k = 0; k < values.size(); ++k) group_.write(variables[k], get(values[k]));
  }

  // Writes only the active lanes.
  void blend(const Parts& variable, ir::Value value) {
    group_.write(variable, group_.blend(active_.vectors, get(value), group_.read(variable)));
  }

  void define(const ir::Values& values, const std::vector<Parts>& variables) {
    for (std::size_t k = 0; k < values.size(); ++k) values_.set(values[k], group_.read(variables[k]));
  }

  void emit(const ir::Region& region, const Loop* loop = nullptr) {
    for (const Instruction& instruction : region.code) {
      // One instruction may become hundreds.
      unchecked_weight_ += 1 + instruction.operands.size();
      if (unchecked_weight_ > most_unchecked_weight) {
        require_quick_to_compile(frame_.function);
        unchecked_weight_ = 0;
      }
      if (instruction.op == Op::exit_if) {
        exit_if(instruction, *loop);
      } else if (!is_pure(instruction.op)) {
        perform(instruction);
      } else if (get(instruction.result()).empty()) {
        values_.set(instruction.result(), value_of(instruction));
        lines_.follow(instruction);
      }
    }
  }

  void perform(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::count)
      return count(group_.where(active_, get(instruction.operands[0])), instruction.immediate);
    if (op == Op::fault) return memory_.fault(instruction);
    if (op == Op::store) return memory_.store(instruction);
    if (op == Op::fetch) return values_.set(instruction.result(), memory_.fetch(instruction));
    if (op == Op::put) return memory_.put(instruction);
    if (op == Op::get_local) return values_.set(instruction.result(), memory_.get_local(instruction));
    if (op == Op::set_local) return memory_.set_local(instruction);
    if (op == Op::reduce) return emit_reduce(frame_, instruction);
    if (op == Op::scatter) return emit_scatter(frame_, instruction);
    if (op == Op::emit) return emit_append(frame_, instruction);
    if (op == Op::host) return emit_host(frame_, instruction);
    if (op == Op::branch) return branch(instruction);
    ensure(op == Op::loop, "the cpu backend met an effect that is not native");
    repeat(instruction);
  }

  Parts value_of(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::element)
      return group_.rising(
          code_.CreateTrunc(frame_.first_element, group_.scalar_type(instruction.result().type)));
    if (op == Op::load_own) return memory_.load_own(instruction);
    if (op == Op::load) return memory_.load(instruction);
    return emit_arithmetic(
        group_, instruction,
        blueprint_.flushes ? unflushed_operands(instruction, values_) : values_.get(instruction.operands));
  }

  void count(const Mask& lanes, std::uint64_t ops) {
    Value* charge =
        code_.CreateMul(code_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, lanes.bits), code_.getInt64(ops));
    group_.write(frame_.work, {code_.CreateAdd(group_.read(frame_.work)[0], charge)});
  }

  // As at an edge that wraps.
  bool only_moves_indices(const Instruction& branch) const {
    const auto has_line = [&](ir::Value result) { return !is_uniform(result) && lines_.of(result); };
    const auto only_computes = [](const ir::Region& arm) {
      return std::ranges::all_of(arm.code, [](const Instruction& each) { return is_computed(each.op); });
    };
    return std::ranges::all_of(branch.results, has_line) &&
           std::ranges::all_of(branch.regions, only_computes);
  }

  // Only replays will run this, and they take no branches.
  void flatten(const Instruction& branch) {
    for (const ir::Region& arm : branch.regions) emit(arm);
    for (std::size_t k = 0; k < branch.results.size(); ++k)
      values_.set(branch.results[k], value_of(values_.as_select(branch, k)));
  }

  void branch(const Instruction& instruction) {
    const Parts condition = get(instruction.operands[0]);
    const bool rare = instruction.immediate != 0;
    lines_.follow(instruction);
    if (rare && only_moves_indices(instruction)) return flatten(instruction);
    const std::vector<Parts> results = variables_for(instruction.results);
    const auto whole_arm = [&](std::size_t arm) {
      emit(instruction.regions[arm]);
      write(results, instruction.regions[arm].yields);
    };
    if (is_uniform(instruction.operands[0])) {
      group_.either(condition[0], rare, [&] { whole_arm(0); }, [&] { whole_arm(1); });
      return define(instruction.results, results);
    }

    // The first arm fills every lane, and the second blends over it. So one that is empty or usual goes
    // first.
    const std::size_t first_arm = rare || instruction.regions[1].code.empty() ? 1 : 0;
    const ir::Region& first_region = instruction.regions[first_arm];
    const ir::Region& second_region = instruction.regions[1 - first_arm];
    const Mask outer = active_;
    active_ = group_.where(outer, condition, first_arm == 0);
    if (first_region.code.empty() || (rare && can_run_unasked(first_region))) {
      whole_arm(first_arm);
    } else {
      group_.only_if(group_.any(active_), false, [&] { whole_arm(first_arm); });
    }
    active_ = group_.where(outer, condition, first_arm != 0);
    group_.only_if(group_.any(active_), rare, [&] {
      emit(second_region);
      for (std::size_t k = 0; k < results.size(); ++k) blend(results[k], second_region.yields[k]);
    });
    active_ = outer;
    define(instruction.results, results);
  }

  // The param that counts the loop's turns by ones, if every exit gives it as this result.
  std::optional<std::size_t> counter_behind(const ir::Region& turn, std::size_t result) const {
    std::optional<ir::Value> given;
    for (const Instruction& exit : turn.code) {
      if (exit.op != Op::exit_if) continue;
      if (given && *given != exit.operands[result + 1]) return std::nullopt;
      given = exit.operands[result + 1];
    }
    const auto param = std::ranges::find(turn.params, *given);
    if (param == turn.params.end() || !is_integer(param->type)) return std::nullopt;
    const std::size_t position = param - turn.params.begin();
    const Instruction* step = values_.made_by(Op::add, turn.yields[position]);
    const bool by_one = step != nullptr && step->operands[0] == *param &&
                        blueprint_.function.constant(step->operands[1]) == 1U;
    return by_one ? std::optional(position) : std::nullopt;
  }

  void repeat(const Instruction& instruction) {
    const ir::Region& turn = instruction.regions[0];
    const bool diverges = analysis::diverges(instruction, values_.spreads);
    // LLVM cannot know that these are safe to run before the loop, and that nothing in it changes them.
    ir::for_each_instruction(turn, [&](const Instruction& inner) {
      if (inner.op == Op::load_own && get(inner.result()).empty())
        values_.set(inner.result(), value_of(inner));
    });
    const std::vector<Parts> results = variables_for(instruction.results);
    Loop loop{.after = group_.new_block("done"), .diverges = diverges};
    // Such a result rises with the mask in each turn, which is cheaper than a blend at each exit.
    std::vector<Parts> counters;
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (const auto counter = diverges ? counter_behind(turn, k) : std::nullopt) {
        group_.write(counters.emplace_back(results[k]), get(instruction.operands[*counter]));
      } else {
        loop.results.emplace_back(k, results[k]);
      }
    }
    const std::vector<Parts> params = variables_for(turn.params);
    write(params, instruction.operands);
    const std::vector<Lines::Carried> carried = lines_.enter(instruction);
    const Mask outer = active_;
    const Parts vectors = group_.variable(outer.vectors);
    const Parts bits = group_.variable({outer.bits});

    llvm::BasicBlock* header = group_.new_block("turn");
    group_.fall_into(header);
    if (diverges) active_ = {group_.read(vectors), group_.read(bits)[0]};
    define(turn.params, params);
    lines_.begin_turn(turn, carried);
    emit(turn, &loop);
    frame_.watch_in_loop();
    for (const Parts& counter : counters)
      group_.write(counter, group_.increment(group_.read(counter), active_));
    write(params, turn.yields);
    lines_.end_turn(turn, carried);
    group_.write(vectors, active_.vectors);
    group_.write(bits, {active_.bits});
    code_.CreateBr(header);

    loop.after->moveAfter(code_.GetInsertBlock());
    code_.SetInsertPoint(loop.after);
    active_ = outer;
    define(instruction.results, results);
  }

  void give_results(const Instruction& exit, const Loop& loop) {
    for (const auto& [position, variable] : loop.results) {
      const ir::Value value = exit.operands[position + 1];
      loop.diverges ? blend(variable, value) : group_.write(variable, get(value));
    }
  }

  // The uniform half of `while a && b` is tested apart, as a scalar.
  void exit_if(const Instruction& exit, const Loop& loop) {
    auto [condition, holds] = values_.as_test(exit.operands[0]);
    if (const Instruction* joined = values_.made_by(holds ? Op::bit_or : Op::bit_and, condition)) {
      const ir::Values& halves = joined->operands;
      if (is_uniform(halves[0]) != is_uniform(halves[1])) {
        leave_where(halves[0], holds, exit, loop);
        condition = halves[1];
      }
    }
    leave_where(condition, holds, exit, loop);
  }

  void leave_where(ir::Value condition, bool holds, const Instruction& exit, const Loop& loop) {
    if (is_uniform(condition)) {
      llvm::BasicBlock* leave = group_.new_block("leave");
      Value* truth = get(condition)[0];
      group_.leave_if(holds ? truth : code_.CreateNot(truth), leave);
      const llvm::IRBuilderBase::InsertPointGuard stay(code_);
      code_.SetInsertPoint(leave);
      give_results(exit, loop);
      code_.CreateBr(loop.after);
      return;
    }
    // The lanes that stay are written too, which their own exits put right. So the blend need not wait for
    // the test.
    give_results(exit, loop);
    active_ = group_.where(active_, get(condition), !holds);
    group_.leave_if(code_.CreateIsNull(active_.bits), loop.after);
  }

  Frame& frame_;
  Lines& lines_;
  Memory& memory_;
  const Blueprint& blueprint_ = frame_.blueprint;
  llvm::IRBuilder<>& code_ = frame_.code;
  Group& group_ = frame_.group;
  Values& values_ = frame_.values;
  Mask& active_ = frame_.active;
  std::size_t unchecked_weight_ = 0;
};

}  // namespace

void emit_body(Frame& frame, Lines& lines, Memory& memory) { Body(frame, lines, memory).run(); }

}  // namespace bridle::cpu
