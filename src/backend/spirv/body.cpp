#include "backend/spirv/body.hpp"

#include "backend/spirv/loops.hpp"
#include "backend/spirv/shared_rows.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <utility>

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Instruction;
using ir::Op;
using ir::Type;
using Variables = std::vector<Variable>;

bool is_faulting_exit(const Instruction& first, const Instruction& second) {
  return first.op == Op::fault && second.op == Op::exit_if && first.operands[0] == second.operands[0];
}

// Counts are not emitted where they stand. They add up in `owed_` for as long as every path shares them, and
// the meter is told only of the differences between paths.
class Body {
 public:
  /// `place` has each ir::Coordinate that the function asks for.
  Body(const Invocation& invocation, std::uint32_t lane, std::vector<Number> place)
      : invocation_(invocation),
        lane_(lane),
        place_(std::move(place)),
        element_(place_[0]),
        function_(invocation.function),
        module_(invocation.module),
        meter_(invocation.meter),
        scope_(invocation.uniforms) {}

  void take_from(const Body& above, const SharedRows& shared) {
    for (const auto& [value, same] : shared) {
      scope_.adopt(value, above.scope_, same);
      taken_.insert(value.id);
    }
  }

  /// Gives the work that the region still owes at its end.
  std::uint64_t emit(const ir::Region& region, std::uint64_t owed_at_start = 0) {
    const std::uint64_t outer = std::exchange(owed_, owed_at_start);
    const ir::Region* const outer_region = std::exchange(region_, &region);
    Seen seen_outside = std::exchange(seen_, {});
    for (auto next = region.code.begin(); next != region.code.end();) {
      const Instruction& instruction = *next++;
      if (next != region.code.end() && is_faulting_exit(instruction, *next)) {
        exit_if(*next++, &instruction);
      } else {
        emit(instruction);
      }
    }
    seen_ = std::move(seen_outside);
    region_ = outer_region;
    return std::exchange(owed_, outer);
  }

 private:
  struct Seen {
    LoadedCells cells;
    std::set<Id> fault_conditions;
  };

  struct Loop {
    Variables results;
    std::optional<std::uint64_t> owed_at_first_exit;
    Variable surcharge;  ///< What the exit taken owes beyond the first.
    const ir::Region* turn = nullptr;
    Truths known;  ///< In the copy of the turn that is being written.
    /// Counts whose condition is known to hold unless the next exit is taken. Only that exit tests it.
    std::vector<const Instruction*> likely_counts;
  };

  Id id(ir::Value value) const { return scope_.id(value); }

  Variables variables_like(const ir::Values& values) {
    Variables variables;
    for (const ir::Value value : values) variables.push_back(module_.variable(value.type));
    return variables;
  }

  void set(const Variables& variables, std::span<const ir::Value> values) {
    for (std::size_t k = 0; k < variables.size(); ++k) module_.set(variables[k], id(values[k]));
  }

  void define(const ir::Values& values, const Variables& variables) {
    for (std::size_t k = 0; k < variables.size(); ++k) scope_.define(values[k], module_.get(variables[k]));
  }

  void emit(const Instruction& instruction) {
    const auto give = [&](Id result) { scope_.define(instruction.result(), result); };
    Storage& storage = invocation_.storage;
    const Op op = instruction.op;
    if (!instruction.results.empty() && taken_.contains(instruction.result().id)) return;
    if (op == Op::element) return give(place_[instruction.immediate].id());
    if (op == Op::load_own)
      return scope_.define_loaded(instruction.result(),
                                  storage.load_own(instruction, scope_, element_, lane_, seen_.cells));
    if (op == Op::load) return storage.load(instruction, scope_, seen_.cells);
    if (op == Op::store) return storage.store(instruction, scope_, element_, lane_);
    if (op == Op::fetch) return give(storage.fetch(instruction, scope_));
    if (op == Op::put) return storage.put(instruction, scope_);
    if (op == Op::get_local) return give(storage.get_local(instruction, scope_));
    if (op == Op::set_local) return storage.set_local(instruction, scope_);
    if (op == Op::reduce || op == Op::scatter || op == Op::emit) return collect(instruction);
    if (op == Op::count) return count(instruction);
    if (op == Op::fault) return fault_once(instruction);
    if (op == Op::branch) return branch(instruction);
    if (op == Op::loop) return loop(instruction);
    if (op == Op::exit_if) return exit_if(instruction);
    if (const std::optional<bool> truth = known(instruction.result()))
      return give(module_.constant(Type::boolean, ir::pack(*truth)));
    scope_.evaluate(instruction);
  }

  std::optional<bool> known(ir::Value condition) const {
    if (loop_ == nullptr || !loop_->known.contains(condition.id)) return std::nullopt;
    return loop_->known.at(condition.id);
  }

  void collect(const Instruction& instruction) {
    const std::uint64_t k = instruction.immediate;
    if (instruction.op == Op::emit) return invocation_.emitters[k].emit(scope_.ids(instruction.operands));
    if (invocation_.pass == Pass::write) return;
    if (instruction.op == Op::scatter) return invocation_.tables[k].scatter(instruction, scope_);
    invocation_.reducers[k].set_leaf(lane_, scope_.ids(instruction.operands));
  }

  bool is_unconditional_count(const Instruction& instruction) const {
    return instruction.op == Op::count && function_.constant(instruction.operands[0]) == ir::Bits{1};
  }

  void count(const Instruction& instruction) {
    if (is_unconditional_count(instruction)) {
      owed_ += instruction.immediate;
      return;
    }
    if (is_likely(instruction)) return loop_->likely_counts.push_back(&instruction);
    meter_.count(amount_of(instruction).id());
  }

  Number amount_of(const Instruction& count) const {
    return Number(module_, Type::u32, module_.u32(word(count.immediate))).only_if(id(count.operands[0]));
  }

  bool is_likely(const Instruction& count) const {
    constexpr std::ptrdiff_t near = 16;
    if (loop_ == nullptr || region_ != loop_->turn) return false;
    const Instruction* const end =
        &count + std::min(near, region_->code.data() + region_->code.size() - &count);
    const Instruction* const exit = std::ranges::find(&count, end, Op::exit_if, &Instruction::op);
    if (exit == end) return false;
    const Truths truths = truths_of_staying(*region_, *exit);
    const auto found = truths.find(count.operands[0].id);
    return found != truths.end() && found->second;
  }

  std::uint64_t least_work(const ir::Region& arm) const {
    std::uint64_t work = 0;
    for (const Instruction& inner : arm.code) work += is_unconditional_count(inner) ? inner.immediate : 0;
    return work;
  }

  void branch(const Instruction& instruction) {
    const std::vector<ir::Region>& arms = instruction.regions;
    const Variables results = variables_like(instruction.results);
    const std::uint64_t shared = std::min(least_work(arms[0]), least_work(arms[1]));
    const auto take = [&](const ir::Region& arm) {
      meter_.count_fixed(emit(arm) - shared);
      set(results, arm.yields);
    };
    module_.branch(
        id(instruction.operands[0]), [&] { take(arms[0]); }, [&] { take(arms[1]); },
        instruction.immediate != 0);
    define(instruction.results, results);
    owed_ += shared;
  }

  // Gives the work of all the copies, and leaves the params for the next time round in `params`.
  std::uint64_t emit_turns(const ir::Region& turn, const Unrolling& unrolling, const Variables& params) {
    define(turn.params, params);
    std::uint64_t work = emit(turn);
    for (unsigned copy = 1; copy < unrolling.copies; ++copy) {
      const Words next = scope_.ids(turn.yields);
      for (std::size_t k = 0; k < next.size(); ++k) scope_.define(turn.params[k], next[k]);
      loop_->known = unrolling.after_first;
      work = emit(turn, work);
    }
    set(params, turn.yields);
    return work;
  }

  // Where the loop counts its turns anyway, they are paid for after it. A long element cannot wait for that.
  void loop(const Instruction& instruction) {
    const ir::Region& turn = instruction.regions[0];
    const std::optional<std::size_t> counter =
        invocation_.long_elements ? std::nullopt : passes::find_turn_counter(function_, turn);
    const Variables params = variables_like(turn.params);
    Loop loop{.results = variables_like(instruction.results),
              .surcharge = module_.variable(Type::u32),
              .turn = &turn};
    const Unrolling unrolling = plan_unrolling(function_, instruction);

    std::uint64_t turn_work = 0;
    Loop* const outer = std::exchange(loop_, &loop);
    // Given both of a loop's bounds, NVIDIA's driver 580 can miscount its turns.
    for (std::size_t k = 0; k < params.size(); ++k) {
      const ir::Value first = instruction.operands[k];
      module_.set(params[k], function_.constant(first) ? scope_.hidden(first) : id(first));
    }
    meter_.loop(passes::contains(turn, Op::count), [&] {
      const std::uint64_t work = emit_turns(turn, unrolling, params);
      if (!counter) meter_.count_fixed(work);
      turn_work = work / unrolling.copies;
    });
    loop_ = outer;

    define(instruction.results, loop.results);
    owed_ += *loop.owed_at_first_exit;
    meter_.count(module_.get(loop.surcharge));
    if (counter && turn_work != 0) {
      const Number turns =
          Number(module_, params[*counter]).low() - scope_.number(instruction.operands[*counter]);
      meter_.count((turns * word(turn_work)).id());
    }
  }

  void fault(const Instruction& instruction, Id condition) {
    meter_.fault(condition, lane_, word(instruction.immediate), scope_.number(instruction.operands[1]));
  }

  // Only an element's first fault counts, which a second with the same condition cannot be.
  void fault_once(const Instruction& instruction) {
    const Id condition = id(instruction.operands[0]);
    if (seen_.fault_conditions.insert(condition).second) fault(instruction, condition);
  }

  // What comes with the exit, a fault too, is recorded on the way out, so that the other turns do not pay.
  void exit_if(const Instruction& instruction, const Instruction* with_fault = nullptr) {
    const std::vector<const Instruction*> likely = std::exchange(loop_->likely_counts, {});
    if (known(instruction.operands[0]) != false) {
      if (!loop_->owed_at_first_exit) loop_->owed_at_first_exit = owed_;
      Number surcharge(module_, Type::u32, module_.u32(word(owed_ - *loop_->owed_at_first_exit)));
      for (const Instruction* count : likely) surcharge = surcharge + amount_of(*count);
      module_.set(loop_->surcharge, surcharge.id());
      set(loop_->results, std::span(instruction.operands).subspan(1));
      leave_if(id(instruction.operands[0]), with_fault);
    }
    for (const Instruction* count : likely) owed_ += count->immediate;
  }

  void leave_if(Id condition, const Instruction* with_fault) {
    if (with_fault == nullptr) return module_.exit_if(condition);
    const auto leave = [&] {
      const Id always = module_.constant(Type::boolean, 1);
      fault(*with_fault, always);
      module_.exit_if(always);
    };
    module_.branch(condition, leave, {}, true);
  }

  const Invocation& invocation_;
  std::uint32_t lane_;
  std::vector<Number> place_;
  Number element_;
  const ir::Function& function_;
  Module& module_;
  Meter& meter_;
  Scope scope_;
  std::set<std::uint32_t> taken_;
  Seen seen_;  ///< In the innermost region.
  std::uint64_t owed_ = 0;
  const ir::Region* region_ = nullptr;
  Loop* loop_ = nullptr;  ///< The innermost.
};

}  // namespace

std::uint64_t emit_body(const Invocation& invocation, std::uint32_t lane, Number element) {
  return Body(invocation, lane, {element}).emit(invocation.function.body);
}

std::uint64_t emit_stack(const Invocation& invocation, Number top, Number row_length, std::uint32_t height) {
  const SharedRows shared = find_shared_rows(invocation.function);
  const Number row = top / row_length;
  const Number column = top - row * row_length;
  std::unique_ptr<Body> above;
  std::uint64_t work = 0;
  for (std::uint32_t lane = 0; lane < height; ++lane) {
    auto body =
        std::make_unique<Body>(invocation, lane, std::vector{top + row_length * lane, row + lane, column});
    if (above) body->take_from(*above, shared);
    work = body->emit(invocation.function.body);
    above = std::move(body);
  }
  invocation.storage.end_stack();
  return work;
}

}  // namespace bridle::spirv
