#include "backend/llvm/neighbours.hpp"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <cstdlib>

namespace bridle::cpu {
namespace {

constexpr std::size_t most_terms = 8;

// A scalar as a constant and other terms, whose sum wraps.
struct Sum {
  explicit Sum(llvm::Value* value) : constant(value->getType()->getIntegerBitWidth(), 0) {
    std::vector<llvm::Value*> pending{value};
    while (!pending.empty()) {
      llvm::Value* const next = pending.back();
      pending.pop_back();
      if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(next)) {
        constant += number->getValue();
        continue;
      }
      const auto* step = llvm::dyn_cast<llvm::BinaryOperator>(next);
      const bool is_followed = step != nullptr && ++steps <= most_terms;
      const auto* less = is_followed ? llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(1)) : nullptr;
      if (is_followed && step->getOpcode() == llvm::Instruction::Add) {
        pending.insert(pending.end(), {step->getOperand(0), step->getOperand(1)});
      } else if (less != nullptr && step->getOpcode() == llvm::Instruction::Sub) {
        constant -= less->getValue();
        pending.push_back(step->getOperand(0));
      } else {
        terms.push_back(next);
      }
    }
    std::ranges::sort(terms);
  }

  llvm::APInt constant;
  std::vector<llvm::Value*> terms;
  std::size_t steps = 0;
};

struct Member {
  std::int64_t constant;
  const ir::Instruction* load;
};

}  // namespace

Neighbours find_neighbours(const Blueprint& blueprint, const Lines::Stretch& stretch) {
  const bool is_avx2 = blueprint.shape.extension == Extension::avx2;
  if ((!is_avx2 && blueprint.shape.extension != Extension::avx512) || blueprint.shape.vectors == 1) return {};
  std::map<std::uint32_t, Line> lines;
  for (const auto& [value, line] : stretch.lines) lines.emplace(value.id, line);

  std::map<std::pair<std::uint64_t, std::vector<llvm::Value*>>, std::vector<Member>> rows;
  for (const ir::Instruction& each : blueprint.function.body.code) {
    if (!stretch.loads.contains(&each)) continue;
    const ir::Buffer& buffer = blueprint.kernel.inputs[each.immediate];
    const Line& line = lines.at(each.operands[0].id);
    if (line.step != 1 || buffer.width != 1 || buffer.stride() < 4) continue;
    Sum sum(line.first);
    if (sum.constant.isSignedIntN(16))
      rows[{each.immediate, std::move(sum.terms)}].push_back({sum.constant.getSExtValue(), &each});
  }

  Neighbours neighbours;
  for (auto& [row, members] : rows) {
    std::ranges::stable_sort(members, {}, &Member::constant);
    const Member middle = members[members.size() / 2];
    for (const auto [constant, load] : members) {
      const auto shift = static_cast<int>(constant - middle.constant);
      // With AVX2 a shift costs about as much as a load, so the two kinds of unit share the work.
      if ((is_avx2 ? shift % 2 != 0 : shift != 0) &&
          static_cast<unsigned>(std::abs(shift)) < blueprint.shape.vector_lanes)
        neighbours.emplace(load, Neighbour{middle.load->operands[0], shift});
    }
  }
  return neighbours;
}

}  // namespace bridle::cpu
