// The one tree of `reduce` and `scan`. Leaves 2k and 2k + 1 combine, then those results in pairs, and so on:
// a *block* of level L is the 2^L leaves from a multiple of 2^L. Past the last element the leaves are the
// identity.
//
// A scan's value at k is the reduction of the leaves up to k. So it starts from leaf k, and from the lowest
// level up, wherever k's block is the second of a pair, the first's total is combined in from the left.
//
// A float sum ends by adding +0, so the sign of a zero on the way never matters.
#pragma once

#include "collect/workers.hpp"
#include "ir/kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace bridle::collect {

using Words = std::vector<ir::Bits>;

/// For `add`, `multiply` and `max`.
constexpr ir::Op op_of(ir::Combine combine) {
  return combine == ir::Combine::add        ? ir::Op::add
         : combine == ir::Combine::multiply ? ir::Op::mul
                                            : ir::Op::max;
}

/// Of one word.
ir::Bits identity(const ir::Collector& collector);

/// The total of packed cells, each of the collector's words, that start a block. It needs no FloatMode.
Words fold(const ir::Collector& collector, std::span<const std::byte> cells);

/// Visits `first` and `count` of the fewest blocks, none past `largest`, that make up a range of leaves.
template <class Visit>
void for_each_block(std::uint64_t first, std::uint64_t count, std::uint64_t largest, const Visit& visit) {
  for (std::uint64_t size = 0; count > 0; first += size, count -= size) {
    size = std::min(std::bit_floor(count), std::uint64_t{1} << std::countr_zero(first | largest));
    visit(first, size);
  }
}
inline constexpr std::uint64_t largest_block = std::uint64_t{1} << 63;

/// The totals of blocks, for all of a kernel's reductions. Pairs are combined as soon as both are there, so
/// it stays small. For one thread at a time, in a default FloatMode.
class Leaves {
 public:
  /// `collector` is Kernel::reductions[reduction], which must outlive this. No leaf may be added twice, but
  /// the last block may reach past the job's end.
  void add(std::size_t reduction, const ir::Collector& collector, std::uint64_t first, unsigned level,
           Words total);
  void merge(Leaves other);

  /// Of its blocks, in order.
  std::vector<Words> totals(std::size_t reduction) const;

  /// For another machine: each block's first leaf, level and total, in order.
  Words packed(std::size_t reduction) const;
  static std::size_t packed_words(const ir::Collector& collector) { return 2 + std::size_t{collector.width}; }
  void add_packed(std::size_t reduction, const ir::Collector& collector, std::span<const ir::Bits> blocks);

  /// Once every element is in. A NaN is the canonical one.
  Words total(std::size_t reduction, const ir::Collector& collector) const;

 private:
  struct Block {
    const ir::Collector* collector;
    unsigned level;
    Words total;
  };

  std::map<std::pair<std::size_t, std::uint64_t>, Block> blocks_;  // By reduction and first leaf.
};

/// Turns each scanned output's leaves into running values, on the host. A NaN is the canonical one. An empty
/// span is skipped.
void scan_outputs(const ir::Kernel& kernel, std::span<const std::span<std::byte>> outputs,
                  const Workers& workers);

/// The same for one block of leaves. `earlier` has the totals of the blocks that hold all the leaves before
/// it, from the largest.
void scan_block(const ir::Collector& collector, std::span<std::byte> cells, std::span<const Words> earlier,
                const Workers& workers);

}  // namespace bridle::collect
