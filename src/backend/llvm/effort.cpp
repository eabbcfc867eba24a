#include "backend/llvm/effort.hpp"

#include "base/failure.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <cstdint>

namespace bridle::cpu {
namespace {

// In steps, each of which is about one of the processor's instructions.
constexpr std::uint64_t most_optimised_steps = 18'000;
constexpr std::uint64_t most_steps = 50'000;
// In loops nested deeper than this, a step takes longer in proportion.
constexpr unsigned usual_depth = 5;
// The time to hoist grows with the cube of the loops' depth, and that to reduce strength with the cube of
// their number.
constexpr unsigned deepest_hoisting = 12;
constexpr std::size_t most_reduced_loops = 32;
// The quick code generator has a short cut for scalars, but none for most vectors.
constexpr std::uint64_t scalars_in_a_quick_step = 4;
// A block of this length takes twice as long to optimise, for each step, as a short one.
constexpr std::uint64_t slow_block = 4000;
// Even the quick one searches a block's chains of shuffles.
constexpr std::size_t longest_split_block = 32;

std::uint64_t steps_of(const llvm::Instruction& instruction) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType());
  if (vector != nullptr && instruction.getOpcode() == llvm::Instruction::UDiv)
    return 4 * std::uint64_t{vector->getNumElements()};
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call != nullptr && call->getCalledFunction()->isTargetIntrinsic()) return 8;
  const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction);
  if (shuffle != nullptr && !shuffle->isZeroEltSplat()) return 3;
  // Each is two or more of the processor's vectors.
  return vector != nullptr && vector->getScalarSizeInBits() == 64 ? 2 : 1;
}

std::uint64_t steps_of(const llvm::BasicBlock& block) {
  std::uint64_t steps = 0;
  for (const llvm::Instruction& instruction : block) steps += steps_of(instruction);
  return steps;
}

unsigned widest_lane(const llvm::Instruction& instruction) {
  const auto bits_of = [](const llvm::Value* value) {
    return value->getType()->isVectorTy() ? value->getType()->getScalarSizeInBits() : 0;
  };
  return std::max(bits_of(&instruction),
                  instruction.getNumOperands() == 0 ? 0 : bits_of(instruction.getOperand(0)));
}

}  // namespace

Optimising quick_optimising(llvm::Function& function) {
  const llvm::LoopInfo loops((llvm::DominatorTree(function)));
  std::uint64_t effort = 0;
  unsigned deepest = 0;
  for (const llvm::BasicBlock& block : function) {
    const std::uint64_t steps = steps_of(block);
    const unsigned depth = loops.getLoopDepth(&block);
    effort += (steps + steps * steps / slow_block) * std::max(depth, usual_depth) / usual_depth;
    deepest = std::max(deepest, depth);
  }
  if (effort > most_optimised_steps) return {};
  const bool hoists = deepest <= deepest_hoisting;
  return {true, hoists, hoists && loops.getLoopsInPreorder().size() <= most_reduced_loops};
}

void require_quick_to_compile(const llvm::Function& function) {
  std::uint64_t steps = 0;
  std::uint64_t scalars = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const unsigned bits = widest_lane(instruction);
    if (bits == 0) {
      ++scalars;
    } else {
      steps += std::max<std::uint64_t>(steps_of(instruction), bits / 32);
    }
  }
  if (steps + scalars / scalars_in_a_quick_step > most_steps) {
    fail(Status::unsupported,
         "the kernel comes to more than {} of this processor's vector instructions, which only the "
         "interpreter takes",
         most_steps);
  }
}

void split_long_blocks(llvm::Function& function) {
  // From the end, so that no instruction moves twice. Variables must stay in the first block.
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
    std::size_t length = 0;
    for (auto at = block.end(); at != block.begin();) {
      if (llvm::isa<llvm::AllocaInst>(*--at)) break;
      if (++length % longest_split_block != 0) continue;
      block.splitBasicBlock(at);
      at = block.end();
    }
  }
}

}  // namespace bridle::cpu
