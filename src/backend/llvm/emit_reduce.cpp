// A group is a block of the tree in collect/tree.hpp. Its total is found in registers, and only that is
// stored.
#include "backend/llvm/emit_collectors.hpp"
#include "collect/tree.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <vector>

namespace bridle::cpu {
namespace {

using llvm::Value;

// One vector for each of the words that combine together.
using Words = llvm::SmallVector<Value*, 2>;

class Tree {
 public:
  Tree(Group& group, const ir::Function& combine)
      : code_(group.code), vector_(code_, group.shape.one_vector()), values_(vector_, combine) {}

  // In lane 0.
  Words total(std::vector<Words> level) {
    const unsigned lanes = vector_.shape.vector_lanes;
    // Only rounding can tell which leaves met first.
    const bool is_ordered = level[0][0]->getType()->isFPOrFPVectorTy();
    for (; level.size() > 1; level.resize(level.size() / 2)) {
      for (std::size_t k = 0; 2 * k < level.size(); ++k) {
        Words earlier = level[2 * k];
        Words later = level[2 * k + 1];
        if (is_ordered) {
          Value* evens = code_.CreateShuffleVector(earlier[0], later[0], llvm::createStrideMask(0, 2, lanes));
          later[0] = code_.CreateShuffleVector(earlier[0], later[0], llvm::createStrideMask(1, 2, lanes));
          earlier[0] = evens;
        }
        level[k] = combine(earlier, later);
      }
    }
    Words words = level[0];
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
      llvm::SmallVector<int, 16> partners;
      for (unsigned lane = 0; lane < lanes; ++lane) partners.push_back(static_cast<int>(lane ^ distance));
      Words later;
      for (Value* word : words) later.push_back(code_.CreateShuffleVector(word, partners));
      words = combine(words, later);
    }
    return words;
  }

 private:
  Words combine(const Words& earlier, const Words& later) {
    const ir::Region& body = values_.function.body;
    for (std::size_t k = 0; k < earlier.size(); ++k) {
      values_.set(body.params[k], {earlier[k]});
      values_.set(body.params[earlier.size() + k], {later[k]});
    }
    for (const ir::Instruction& step : body.code)
      values_.set(step.result(), emit_arithmetic(vector_, step, values_.get(step.operands)));
    Words words;
    for (const ir::Value yield : body.yields) words.push_back(values_.get(yield)[0]);
    return words;
  }

  llvm::IRBuilder<>& code_;
  Group vector_;
  Values values_;
};

}  // namespace

void emit_reduce(Frame& frame, const ir::Instruction& instruction) {
  Group& group = frame.group;
  const ir::Collector& collector = frame.blueprint.kernel.reductions[instruction.immediate];
  const ir::Function& combine = frame.blueprint.combines[instruction.immediate];
  const std::size_t together = combine.body.yields.size();
  llvm::Type* word_type = group.scalar_type(collector.type);
  Value* cell = group.at(llvm::ArrayType::get(word_type, collector.width),
                         frame.address_in(frame.layout.totals(instruction.immediate)),
                         frame.code.CreateUDiv(frame.offset, frame.code.getInt64(group.shape.lanes())));
  Tree tree(group, combine);
  for (std::size_t first = 0; first < collector.width; first += together) {
    std::vector<Words> leaves(group.shape.vectors);
    for (std::size_t word = first; word < first + together; ++word) {
      const Parts parts = group.blend(frame.live.vectors, frame.values.get(instruction.operands[word]),
                                      {group.constant(collector.type, collect::identity(collector))});
      for (unsigned part = 0; part < group.shape.vectors; ++part) leaves[part].push_back(parts[part]);
    }
    const Words total = tree.total(std::move(leaves));
    for (std::size_t k = 0; k < together; ++k)
      frame.code.CreateStore(frame.code.CreateExtractElement(total[k], std::uint64_t{0}),
                             group.at(word_type, cell, first + k));
  }
}

}  // namespace bridle::cpu
