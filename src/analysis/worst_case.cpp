#include "analysis/worst_case.hpp"

#include "analysis/known_statics.hpp"
#include "base/saturating.hpp"

#include <algorithm>
#include <vector>

namespace bridle::analysis {
namespace {

using ir::Op;

class Bounder {
 public:
  Bounder(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments)
      : values_(known_statics(kernel.entry, kernel.library, arguments)) {}

  WorstCase run(const ir::Region& body) {
    const std::uint64_t ops = bound(body);
    return {all_known_ ? std::optional(ops) : std::nullopt, negative_limit_};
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
  std::uint64_t bound(const ir::Region& region) {
    std::uint64_t ops = 0;
    std::uint64_t last_test = 0;
    std::uint64_t turns = 1;
    for (const ir::Instruction& instruction : region.code) {
      if (instruction.op == Op::turn) {
        last_test = ops;
        turns = most_turns(instruction);
      }
      std::uint64_t dearest = instruction.op == Op::count ? instruction.immediate : 0;
      for (const ir::Region& inner : instruction.regions) dearest = std::max(dearest, bound(inner));
      ops = saturating_add(ops, dearest);
    }
    return saturating_add(saturating_mul(ops, turns), last_test);
  }

  std::vector<Known> values_;
  bool all_known_ = true;
  std::optional<WorstCase::NegativeLimit> negative_limit_;
};

}  // namespace

WorstCase element_worst_case(const ir::Kernel& kernel, std::span<const std::optional<ir::Bits>> arguments) {
  return Bounder(kernel, arguments).run(kernel.entry.body);
}

}  // namespace bridle::analysis
