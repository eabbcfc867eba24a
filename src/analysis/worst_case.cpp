#include "analysis/worst_case.hpp"

#include "analysis/known_statics.hpp"
#include "base/saturating.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace bridle::analysis {
namespace {

using ir::Op;

std::uint64_t ops_of(const ir::Instruction& instruction) {
  return instruction.op == Op::count ? instruction.immediate : 0;
}

class Bounder {
 public:
  Bounder(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments)
      : kernel_(kernel), values_(known_statics(kernel.entry, kernel.library, arguments)) {}

  WorstCase worst_case() {
    const std::uint64_t ops = bound(kernel_.entry.body, ops_of);
    const auto bytes_of = [&](const ir::Instruction& instruction) {
      return instruction.op == Op::emit ? row_bytes(kernel_.emitters[instruction.immediate]) : 0;
    };
    const std::uint64_t emitted = kernel_.emitters.empty() ? 0 : bound(kernel_.entry.body, bytes_of);
    return {all_known_ ? std::optional(ops) : std::nullopt, emitted, negative_limit_};
  }

  Costs costs() {
    bounds_.emplace();
    bound(kernel_.entry.body, ops_of);
    Costs costs;
    share_out(kernel_.entry.body, 1, costs);
    return costs;
  }

 private:
  std::uint64_t most_turns(const ir::Instruction& turn) {
    const Known limit = values_[turn.operands[0].id];
    const auto turns = ir::unpack<std::int64_t>(limit.value_or(0));
    all_known_ = all_known_ && limit;
    if (turns < 0 && !negative_limit_) negative_limit_ = {static_cast<std::uint32_t>(turn.immediate), turns};
    return std::max<std::int64_t>(turns, 0);
  }

  // In a loop, what stands before the `turn` is its test, which runs once more than the rest.
  template <class Weigh>
  std::uint64_t bound(const ir::Region& region, const Weigh& weigh) {
    std::uint64_t once = 0;
    std::uint64_t last_test = 0;
    std::uint64_t turns = 1;
    for (const ir::Instruction& instruction : region.code) {
      if (instruction.op == Op::turn) {
        last_test = once;
        turns = most_turns(instruction);
      }
      std::uint64_t dearest = weigh(instruction);
      for (const ir::Region& inner : instruction.regions) dearest = std::max(dearest, bound(inner, weigh));
      saturating_grow(once, dearest);
    }
    const std::uint64_t total = saturating_add(saturating_mul(once, turns), last_test);
    if (bounds_) (*bounds_)[&region] = total;
    return total;
  }

  void share_out(const ir::Region& region, std::uint64_t entries, Costs& costs) {
    const auto turn = std::ranges::find(region.code, Op::turn, &ir::Instruction::op);
    const std::uint64_t turns = turn == region.code.end() ? 0 : most_turns(*turn);
    std::uint64_t times = saturating_mul(entries, turns + 1);
    for (const ir::Instruction& instruction : region.code) {
      if (instruction.op == Op::turn) {
        const Span span = kernel_.sites[instruction.immediate].span;
        saturating_grow(costs.loops.try_emplace(span.begin, Costs::Loop{span}).first->second.ops,
                        saturating_mul(entries, bounds_->at(&region)));
        times = saturating_mul(entries, turns);
      }
      const std::vector<ir::Price>& prices = kernel_.entry.prices;
      for (auto k = instruction.last_price; k; k = prices[*k].before)
        saturating_grow(costs.places[prices[*k].at], saturating_mul(times, prices[*k].ops));
      if (instruction.regions.empty()) continue;
      const auto dearest = std::ranges::max_element(
          instruction.regions, {}, [&](const ir::Region& inner) { return bounds_->at(&inner); });
      share_out(*dearest, times, costs);
    }
  }

  const ir::Kernel& kernel_;
  std::vector<Known> values_;
  bool all_known_ = true;
  std::optional<WorstCase::NegativeLimit> negative_limit_;
  std::optional<std::unordered_map<const ir::Region*, std::uint64_t>> bounds_;  // Only for `costs`.
};

}  // namespace

WorstCase element_worst_case(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments) {
  return Bounder(kernel, arguments).worst_case();
}

Costs worst_case_costs(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments) {
  return Bounder(kernel, arguments).costs();
}

}  // namespace bridle::analysis
