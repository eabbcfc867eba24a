// A first pass finds each chunk's total. In a second, each chunk takes in the blocks that end where it
// starts.
#include "collect/rules.hpp"
#include "collect/tree.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace bridle::collect {
namespace {

// A chunk stays in the second cache while each of its lanes is scanned.
constexpr std::size_t scanned_chunk_bytes = std::size_t{128} << 10;
// Leaves are scanned in registers, so many vectors at a time.
constexpr int group_levels = 3;
constexpr std::size_t group_vectors = 1 << group_levels;

// The totals of the blocks that together hold all the leaves so far, from the largest.
template <class Word>
struct Earlier {
  std::array<Word, 64> totals;
  std::size_t count = 0;
};

// Within a vector, a lane that takes nothing at a level takes the identity.
template <class Rule, class V>
V scan_vector(V v) {
  const V none = V{} + Rule::identity;
  if constexpr (sizeof(typename Rule::Word) == 4) {
    v = Rule::combine(__builtin_shufflevector(v, none, 8, 0, 10, 2, 12, 4, 14, 6), v);
    v = Rule::combine(__builtin_shufflevector(v, none, 8, 9, 1, 1, 12, 13, 5, 5), v);
    return Rule::combine(__builtin_shufflevector(v, none, 8, 9, 10, 11, 3, 3, 3, 3), v);
  } else {
    v = Rule::combine(__builtin_shufflevector(v, none, 4, 0, 6, 2), v);
    return Rule::combine(__builtin_shufflevector(v, none, 4, 5, 1, 1), v);
  }
}

template <std::size_t lane, class Word, class Item>
Item spread_lane(Item item) {
  if constexpr (std::same_as<Item, Word>) {
    return item;
  } else if constexpr (sizeof(Word) == 4) {
    return __builtin_shufflevector(item, item, lane, lane, lane, lane, lane, lane, lane, lane);
  } else {
    return __builtin_shufflevector(item, item, lane, lane, lane, lane);
  }
}

// Scans `values` as `Item`s, which are vectors or single words. `count` is a multiple of a group.
template <class Rule, class Item, class Word>
void scan_by_tree(Word* values, std::size_t count, Earlier<Word> earlier) {
  constexpr std::size_t lanes = sizeof(Item) / sizeof(Word);  // NOLINT(bugprone-sizeof-expression)
  const auto spread = [](Word word) { return spread_lane<0, Word>(Item{word}); };
  const Item nan = spread(std::numeric_limits<Word>::quiet_NaN());
  for (std::size_t group = 0; group < count / (group_vectors * lanes);
       ++group, values += group_vectors * lanes) {
    Item items[group_vectors];
#pragma GCC unroll 8
    for (std::size_t k = 0; k < group_vectors; ++k) {
      items[k] = load<Item>(values + k * lanes);
      if constexpr (lanes > 1) items[k] = scan_vector<Rule>(items[k]);
    }
#pragma GCC unroll 3
    for (int level = 0; level < group_levels; ++level) {
      const std::size_t size = std::size_t{1} << level;
#pragma GCC unroll 8
      for (std::size_t k = 0; k < group_vectors; ++k) {
        if ((k & size) != 0)
          items[k] = Rule::combine(spread_lane<lanes - 1, Word>(items[k / size * size - 1]), items[k]);
      }
    }
    const Item last = spread_lane<lanes - 1, Word>(items[group_vectors - 1]);
    auto total = load<Word>(&last);
    for (std::size_t block = earlier.count; block-- > 0;) {
      const Item before = spread(earlier.totals[block]);
#pragma GCC unroll 8
      for (std::size_t k = 0; k < group_vectors; ++k) items[k] = Rule::combine(before, items[k]);
    }
#pragma GCC unroll 8
    for (std::size_t k = 0; k < group_vectors; ++k) {
      const Item value = Rule::combine(items[k], spread(Rule::identity));  // A sum ends by adding +0.
      const Item shown = value == value ? value : nan;  // NOLINT(misc-redundant-expression)
      std::memcpy(values + k * lanes, &shown, sizeof shown);
    }
    for (int pairs = std::countr_one(group); pairs > 0; --pairs)
      total = Rule::combine(earlier.totals[--earlier.count], total);
    earlier.totals[earlier.count++] = total;
  }
}

template <class Rule>
class Scanner {
 public:
  using Word = typename Rule::Word;

  Scanner(const ir::Collector& collector, std::span<std::byte> output, std::span<const Words> before)
      : collector_(collector),
        before_(before),
        words_(reinterpret_cast<Word*>(output.data())),
        width_(collector.width),
        cells_(output.size() / sizeof(Word) / width_),
        chunk_(std::max(std::bit_floor(scanned_chunk_bytes / sizeof(Word) / width_), group)),
        chunks_((cells_ + chunk_ - 1) / chunk_),
        blocks_(chunks_ * width_) {}

  void run(const Workers& workers) {
    if (chunks_ == 0) return;
    workers(chunks_ - 1, [&](std::uint64_t chunk) {
      const Words total = fold(collector_, std::as_bytes(std::span(start_of(chunk), chunk_ * width_)));
      std::ranges::transform(total, &blocks_[chunk * width_], ir::unpack<Word>);
    });
    {
      const FloatMode mode(subnormals_of<Rule>);
      run_baseline([&] { join_blocks(); });
    }
    workers(chunks_, [&](std::uint64_t chunk) { scan_chunk(chunk); });
  }

 private:
  static constexpr std::size_t group = group_vectors * vector_lanes<Word>;

  Word* start_of(std::size_t chunk) const { return words_ + chunk * chunk_ * width_; }

  // Leaves each chunk with the total of the largest block that it ends.
  void join_blocks() {
    for (std::size_t size = 1; size < chunks_; size *= 2) {
      for (std::size_t chunk = 2 * size - 1; chunk < chunks_; chunk += 2 * size) {
        for (std::size_t k = chunk * width_; k < (chunk + 1) * width_; ++k)
          blocks_[k] = Rule::combine(blocks_[k - size * width_], blocks_[k]);
      }
    }
  }

  Earlier<Word> earlier_than(std::size_t chunk, std::size_t lane) const {
    Earlier<Word> earlier{.count = before_.size() + std::popcount(chunk)};
    for (std::size_t k = 0; k < before_.size(); ++k) earlier.totals[k] = ir::unpack<Word>(before_[k][lane]);
    for (std::size_t k = earlier.count; k-- > before_.size(); chunk &= chunk - 1)
      earlier.totals[k] = blocks_[(chunk - 1) * width_ + lane];
    return earlier;
  }

  // Integers give the same in any order.
  static void scan_in_order(Word* values, std::size_t count, std::size_t stride,
                            const Earlier<Word>& earlier) {
    Word running = Rule::identity;
    for (std::size_t k = 0; k < earlier.count; ++k) running = Rule::combine(running, earlier.totals[k]);
    for (std::size_t k = 0; k < count; ++k)
      values[k * stride] = running = Rule::combine(running, values[k * stride]);
  }

  static void scan_packed(Word* values, std::size_t count, const Earlier<Word>& earlier) {
    using Item = std::conditional_t<Rule::has_vectors, Vector<Word>, Word>;
    const FloatMode mode(subnormals_of<Rule>);
    run_vectorised([&] { scan_by_tree<Rule, Item>(values, count, earlier); });
  }

  void scan_chunk(std::size_t chunk) const {
    const std::size_t count = std::min(chunk_, cells_ - chunk * chunk_);
    std::vector<Word> packed;
    for (std::size_t lane = 0; lane < width_; ++lane) {
      Word* values = start_of(chunk) + lane;
      const Earlier<Word> earlier = earlier_than(chunk, lane);
      if constexpr (std::integral<Word>) {
        scan_in_order(values, count, width_, earlier);
      } else if (width_ == 1 && count % group == 0) {
        scan_packed(values, count, earlier);
      } else {
        packed.resize((count + group - 1) / group * group);
        for (std::size_t k = 0; k < count; ++k) packed[k] = values[k * width_];
        scan_packed(packed.data(), packed.size(), earlier);
        for (std::size_t k = 0; k < count; ++k) values[k * width_] = packed[k];
      }
    }
  }

  const ir::Collector& collector_;
  std::span<const Words> before_;
  Word* words_;
  std::size_t width_;
  std::size_t cells_;
  std::size_t chunk_;  // In cells.
  std::size_t chunks_;
  std::vector<Word> blocks_;
};

}  // namespace

void scan_block(const ir::Collector& collector, std::span<std::byte> cells, std::span<const Words> earlier,
                const Workers& workers) {
  with_rule(collector, [&]<class Rule>(Rule) {
    if constexpr (std::same_as<Rule, FirstMax>) {
      broken("no scan gives an index");
    } else {
      Scanner<Rule>(collector, cells, earlier).run(workers);
    }
  });
}

void scan_outputs(const ir::Kernel& kernel, std::span<const std::span<std::byte>> outputs,
                  const Workers& workers) {
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (kernel.outputs[k].scan) scan_block(*kernel.outputs[k].scan, outputs[k], {}, workers);
  }
}

}  // namespace bridle::collect
