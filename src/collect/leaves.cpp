#include "collect/tree.hpp"

#include "ir/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace bridle::collect {
namespace {

using ir::Op;

Words combined(const ir::Collector& collector, Words earlier, const Words& later) {
  if (collector.combine == ir::Combine::first_max) {
    for (std::size_t k = 0; k < earlier.size(); k += 2) {
      if (std::tie(earlier[k], earlier[k + 1]) < std::tie(later[k], later[k + 1]))
        std::copy_n(&later[k], 2, &earlier[k]);
    }
    return earlier;
  }
  ir::lane_loop(op_of(collector.combine), collector.type, collector.type)(
      earlier.data(), earlier.data(), later.data(), later.data(), earlier.size());
  return earlier;
}

using Placed = std::pair<std::uint64_t, const Words*>;

// The tree parts the blocks at the highest bit in which their first leaves differ.
Words total_of(const ir::Collector& collector, std::span<const Placed> blocks) {
  if (blocks.size() == 1) return *blocks.front().second;
  const std::uint64_t bit = std::bit_floor(blocks.front().first ^ blocks.back().first);
  const auto later =
      std::ranges::partition_point(blocks, [&](Placed block) { return (block.first & bit) == 0; });
  return combined(collector, total_of(collector, {blocks.begin(), later}),
                  total_of(collector, {later, blocks.end()}));
}

}  // namespace

void Leaves::add(std::size_t reduction, const ir::Collector& collector, std::uint64_t first, unsigned level,
                 Words total) {
  for (; level < 64; ++level) {
    const std::uint64_t size = std::uint64_t{1} << level;
    const auto other = blocks_.find({reduction, first ^ size});
    if (other == blocks_.end() || other->second.level != level) break;
    Words& others = other->second.total;
    total = (first & size) != 0 ? combined(collector, std::move(others), total)
                                : combined(collector, std::move(total), others);
    first &= ~size;
    blocks_.erase(other);
  }
  blocks_.emplace(std::pair(reduction, first), Block{&collector, level, std::move(total)});
}

void Leaves::merge(Leaves other) {
  for (auto& [place, block] : other.blocks_)
    add(place.first, *block.collector, place.second, block.level, std::move(block.total));
}

std::vector<Words> Leaves::totals(std::size_t reduction) const {
  std::vector<Words> all;
  for (const auto& [place, block] : blocks_) {
    if (place.first == reduction) all.push_back(block.total);
  }
  return all;
}

Words Leaves::packed(std::size_t reduction) const {
  Words words;
  for (const auto& [place, block] : blocks_) {
    if (place.first != reduction) continue;
    words.insert(words.end(), {place.second, block.level});
    words.insert(words.end(), block.total.begin(), block.total.end());
  }
  return words;
}

void Leaves::add_packed(std::size_t reduction, const ir::Collector& collector,
                        std::span<const ir::Bits> blocks) {
  for (const std::size_t each = packed_words(collector); blocks.size() >= each; blocks = blocks.subspan(each))
    add(reduction, collector, blocks[0], static_cast<unsigned>(blocks[1]),
        {&blocks[2], blocks.data() + each});
}

Words Leaves::total(std::size_t reduction, const ir::Collector& collector) const {
  std::vector<Placed> blocks;
  for (auto at = blocks_.lower_bound({reduction, 0}); at != blocks_.end() && at->first.first == reduction;
       ++at)
    blocks.emplace_back(at->first.second, &at->second.total);
  if (blocks.empty()) return fold(collector, {});

  Words words = total_of(collector, blocks);
  const ir::Type type = collector.type;
  if (!is_float(type)) return words;
  for (ir::Bits& word : words) {
    if (collector.combine == ir::Combine::add) word = ir::compute(Op::add, type, type, word, 0);
    word = ir::compute(Op::to_bits, type, unsigned_like(type), word);
  }
  return words;
}

}  // namespace bridle::collect
