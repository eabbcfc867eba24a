// A group is a block of the tree in collect/tree.hpp. Its total is found in registers, and only that is
// stored.
#include "backend/llvm/effort.hpp"
#include "backend/llvm/emit_collectors.hpp"
#include "collect/tree.hpp"

#include <span>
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
    // Only rounding can tell which leaves met first.
    const bool is_ordered = level[0][0]->getType()->isFPOrFPVectorTy();
    // While the lanes at one distance meet, two vectors become one: the lower lanes of the pairs hold what
    // was the first's, and the upper the second's. So those distances come round again at the end.
    unsigned distance = 1;
    for (; level.size() > 1; level.resize(level.size() / 2), distance *= is_ordered ? 2 : 1) {
      for (std::size_t k = 0; 2 * k < level.size(); ++k) {
        const Words& a = level[2 * k];
        const Words& b = level[2 * k + 1];
        level[k] = is_ordered
                       ? combine({paired(a[0], b[0], distance, 0)}, {paired(a[0], b[0], distance, distance)})
                       : combine(a, b);
      }
    }
    Words words = level[0];
    const unsigned lanes = vector_.shape.vector_lanes;
    for (unsigned done = 1; done < lanes; done *= 2, distance *= 2) {
      if (distance == lanes) distance = 1;
      Words partners;
      for (Value* word : words) partners.push_back(paired(word, word, distance, distance));
      words = combine(words, partners);
    }
    return words;
  }

 private:
  // Lane k takes lane `k ^ flip`: of `b` if k has the bit `distance`, and else of `a`.
  Value* paired(Value* a, Value* b, unsigned distance, unsigned flip) {
    const unsigned lanes = vector_.shape.vector_lanes;
    llvm::SmallVector<int, 16> sources;
    for (unsigned lane = 0; lane < lanes; ++lane)
      sources.push_back(static_cast<int>((lane ^ flip) + ((lane & distance) != 0 ? lanes : 0)));
    return code_.CreateShuffleVector(a, b, sources);
  }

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

// The words of a leaf that combine together, in the lanes that are elements.
std::vector<Words> leaves_of(Frame& frame, const ir::Collector& collector, std::span<const ir::Value> words) {
  Group& group = frame.group;
  std::vector<Words> leaves(group.shape.vectors);
  for (const ir::Value word : words) {
    const Parts given =
        group.spread(frame.values.get(frame.blueprint.flushes ? frame.values.before_flush(word) : word));
    const Parts kept = group.variable(given);
    group.only_if(frame.code.CreateNot(frame.is_whole), true, [&] {
      group.write(kept, group.blend(frame.live.vectors, given,
                                    {group.constant(collector.type, collect::identity(collector))}));
    });
    const Parts parts = group.read(kept);
    for (unsigned part = 0; part < group.shape.vectors; ++part) leaves[part].push_back(parts[part]);
  }
  return leaves;
}

// Whether any lane's key is at least `best`, which was one of them. A widened key is compared as it was.
Value* any_reaches(Frame& frame, ir::Value key, Value* best) {
  Group& group = frame.group;
  const ir::Instruction* widening = frame.values.made_by(ir::Op::convert, key);
  if (widening != nullptr && widening->operands[0].type == ir::Type::u32) key = widening->operands[0];
  const Parts keys = group.spread(frame.values.get(key));
  Value* bar = group.spread(group.resize({best}, group.scalar_type(key.type)))[0];
  Value* reached = frame.code.CreateICmpUGE(keys[0], bar);
  for (unsigned part = 1; part < group.shape.vectors; ++part)
    reached = frame.code.CreateOr(reached, frame.code.CreateICmpUGE(keys[part], bar));
  return frame.code.CreateOrReduce(reached);
}

}  // namespace

void emit_reduce(Frame& frame, const ir::Instruction& instruction) {
  Group& group = frame.group;
  llvm::IRBuilder<>& code = frame.code;
  const ir::Collector& collector = frame.blueprint.kernel.reductions[instruction.immediate];
  const ir::Function& combine = frame.blueprint.combines[instruction.immediate];
  const std::size_t together = combine.body.yields.size();
  llvm::Type* word_type = group.scalar_type(collector.type);
  Value* cell = group.at(llvm::ArrayType::get(word_type, collector.width),
                         frame.address_in(frame.layout.totals(instruction.immediate)),
                         code.CreateUDiv(frame.offset, code.getInt64(group.shape.lanes())));
  Tree tree(group, combine);
  constexpr std::size_t totals_between_checks = 128;
  for (std::size_t first = 0; first < collector.width; first += together) {
    if (first / together % totals_between_checks == totals_between_checks - 1)
      require_quick_to_compile(frame.function);
    const auto words = std::span(instruction.operands).subspan(first, together);
    const auto store_total = [&] {
      Words total = tree.total(leaves_of(frame, collector, words));
      for (std::size_t k = 0; k < together; ++k) {
        total[k] = code.CreateExtractElement(total[k], std::uint64_t{0});
        code.CreateStore(total[k], group.at(word_type, cell, first + k));
      }
      return total;
    };
    if (collector.combine != ir::Combine::first_max) {
      store_total();
      continue;
    }
    // Pairs are dear to combine, and a group that cannot beat an earlier one may as well give the identity.
    const Parts best = group.variable_of_call(word_type);
    for (std::size_t k = 0; k < together; ++k)
      code.CreateStore(code.getInt64(collect::identity(collector)), group.at(word_type, cell, first + k));
    group.only_if(any_reaches(frame, words[0], group.read(best)[0]), true,
                  [&] { group.write(best, {store_total()[0]}); });
  }
}

}  // namespace bridle::cpu
