// A GPU pays for each branch, and cannot overlap the work on its two sides. So a stretch of code with several
// rare branches runs as if none were taken. One branch at its end runs it again as written, if any would have
// been. The values in between may be wrong, so nothing that could be harmed by that is given them.
#include "passes/cloner.hpp"
#include "passes/passes.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <unordered_set>
#include <utility>

namespace bridle::passes {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Region;
using ir::Value;
using Code = std::vector<Instruction>;

// With more, too many values would be kept for the second run, and it would be needed too often.
constexpr std::size_t most_branches = 12;

// A load's guard, or a divisor's, may have been dropped on the strength of the true values.
bool takes_any_operands(const Instruction& instruction) {
  const Op op = instruction.op;
  return is_pure(op) && op != Op::load && (op != Op::div || is_float(instruction.result().type));
}

bool is_guess(const Instruction& instruction) {
  return is_rare_branch(instruction) && has_no_effect(instruction) &&
         std::ranges::all_of(instruction.regions[1].code, takes_any_operands);
}

// The values that depend on a guess.
class Doubted {
 public:
  bool affect(const Instruction& instruction) const {
    return is_guess(instruction) ||
           std::ranges::any_of(instruction.operands, [&](Value value) { return ids_.contains(value.id); });
  }

  void add_results_of(const Instruction& instruction) {
    for (const Value result : instruction.results) ids_.insert(result.id);
  }

 private:
  std::unordered_set<std::uint32_t> ids_;
};

// Nothing in a stretch can see it, so it may wait until the stretch's end.
bool can_wait(const Instruction& instruction) {
  return info(instruction.op).kind == ir::Kind::effect && instruction.results.empty();
}

class Stretch {
 public:
  Stretch(ir::Function& function, Code& code) : hopeful_(function), careful_(function), code_(code) {}

  void add(Instruction instruction) {
    if (can_wait(instruction)) return waiting_.push_back(std::move(instruction));
    if (!doubted_.affect(instruction)) return code_.push_back(std::move(instruction));
    is_guess(instruction) ? guess(instruction) : hopeful_.make_distinct(code_.emplace_back(instruction));
    doubted_.add_results_of(instruction);
    results_.insert(results_.end(), instruction.results.begin(), instruction.results.end());
    careful_.make_distinct(again_.code.emplace_back(std::move(instruction)));
  }

  // The branch defines the values that later code knows. Those that it does not use are removed as dead.
  void finish() {
    again_.yields = careful_.renamed(results_);
    Instruction& branch = code_.emplace_back(Instruction{Op::branch, {*doubt_}, results_, 1});
    branch.regions.push_back(std::move(again_));
    branch.regions.push_back({.yields = hopeful_.renamed(results_)});
    std::ranges::move(waiting_, std::back_inserter(code_));
  }

 private:
  void guess(const Instruction& branch) {
    const Region& usual = branch.regions[1];
    for (const Instruction& each : usual.code) hopeful_.make_distinct(code_.emplace_back(each));
    hopeful_.alias(branch.results, usual.yields);
    const Value is_taken = hopeful_.renamed(branch.operands)[0];
    const std::optional<Value> earlier = std::exchange(doubt_, is_taken);
    if (!earlier) return;
    doubt_ = hopeful_.fresh(ir::Type::boolean);
    code_.push_back({Op::bit_or, {*earlier, is_taken}, {*doubt_}});
  }

  Cloner hopeful_;
  Cloner careful_;
  Code& code_;
  Code waiting_;
  Region again_;
  std::optional<Value> doubt_;
  Doubted doubted_;
  ir::Values results_;
};

// From a guess through the last one that can join it.
std::span<Instruction> stretch_at(std::span<Instruction> code) {
  std::size_t length = 0;
  std::size_t branches = 0;
  Doubted doubted;
  for (std::size_t k = 0; k < code.size() && branches < most_branches; ++k) {
    const Instruction& next = code[k];
    const bool is_doubted = doubted.affect(next);
    if (is_guess(next)) {
      ++branches;
      length = k + 1;
    } else if (k == 0 || !(can_wait(next) || (is_doubted ? takes_any_operands(next) : is_pure(next.op)))) {
      break;
    }
    if (is_doubted) doubted.add_results_of(next);
  }
  return code.first(branches < 2 ? 0 : length);
}

void visit(ir::Function& function, Region& region) {
  Code code;
  for (std::span<Instruction> rest = region.code; !rest.empty();) {
    const std::span<Instruction> joined = stretch_at(rest);
    if (joined.empty()) {
      Instruction& single = code.emplace_back(std::move(rest.front()));
      for (std::size_t k = is_rare_branch(single) ? 1 : 0; k < single.regions.size(); ++k)
        visit(function, single.regions[k]);
    } else {
      Stretch stretch(function, code);
      for (Instruction& instruction : joined) stretch.add(std::move(instruction));
      stretch.finish();
    }
    rest = rest.subspan(std::max<std::size_t>(joined.size(), 1));
  }
  region.code = std::move(code);
}

}  // namespace

void gather_rare_paths(ir::Function& function) { visit(function, function.body); }

}  // namespace bridle::passes
