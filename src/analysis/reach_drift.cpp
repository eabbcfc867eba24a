#include "analysis/reach_drift.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace bridle::analysis {
namespace {

using ir::Op;
using ir::Value;

constexpr Whole farthest = Whole{1} << 62;

class Finder {
 public:
  Finder(const ir::Function& function, std::span<const ir::Bits> statics)
      : function_(function), statics_(statics), drifts_(function.values.size()) {
    for (std::uint32_t id = 0; id < drifts_.size(); ++id) drifts_[id].root = id;
    visit(function.body);
  }

  std::vector<Drift> take() { return std::move(drifts_); }

 private:
  void visit(const ir::Region& region) {
    for (const ir::Instruction& instruction : region.code) {
      const auto [op, operands, results, regions] =
          std::tie(instruction.op, instruction.operands, instruction.results, instruction.regions);
      for (const ir::Region& inner : regions) visit(inner);
      if (op == Op::add || op == Op::sub) step(results[0], operands[0], operands[1], op == Op::add ? 1 : -1);
      if (op == Op::add) step(results[0], operands[1], operands[0], 1);
      if (op == Op::select) merge(results[0], operands[1], operands[2]);
      for (std::size_t k = 0; op == Op::branch && k < results.size(); ++k)
        merge(results[k], regions[0].yields[k], regions[1].yields[k]);
    }
  }

  void step(Value result, Value from, Value by, int sign) {
    if (!is_integer(by.type) || !function_.is_static(by)) return;
    const Whole offset = sign * number_of(by.type, statics_[by.id]);
    const auto [root, before] = drifts_[from.id];
    const Piece after{before.low + offset, before.high + offset};
    if (after.low >= -farthest && after.high <= farthest) drifts_[result.id] = {root, after};
  }

  void merge(Value result, Value one, Value other) {
    const Drift a = drifts_[one.id];
    const Drift b = drifts_[other.id];
    if (a.root != b.root) return;
    drifts_[result.id] = {a.root,
                          {std::min(a.offsets.low, b.offsets.low), std::max(a.offsets.high, b.offsets.high)}};
  }

  const ir::Function& function_;
  std::span<const ir::Bits> statics_;
  std::vector<Drift> drifts_;
};

}  // namespace

std::vector<Drift> drifts(const ir::Function& function, std::span<const ir::Bits> statics) {
  return Finder(function, statics).take();
}

}  // namespace bridle::analysis
