#include "collect/rules.hpp"
#include "collect/tree.hpp"

#include <algorithm>
#include <bit>
#include <memory>

namespace bridle::collect {
namespace {

// So many bytes of leaves are folded at a time, which keeps their partial totals in the first cache.
constexpr std::size_t folded_chunk_bytes = std::size_t{32} << 10;

template <class Rule>
class Folder {
 public:
  using Word = typename Rule::Word;

  // `width` is in the rule's words.
  Folder(std::size_t width, std::size_t cells)
      : width_(width),
        chunk_(std::max(std::bit_floor(folded_chunk_bytes / cell_bytes()), radix)),
        scratch_(new Word[(std::min(chunk_, cells) / radix + 1) * width]) {}

  void fold(const std::byte* cells, std::size_t count, Word* total) {
    if (count <= chunk_) return run_vectorised([&] { fold_chunk(cells, count, total); });
    const std::size_t half = std::bit_floor(count - 1);
    std::vector<Word> later(width_);
    fold(cells, half, total);
    fold(cells + half * cell_bytes(), count - half, later.data());
    for (std::size_t k = 0; k < width_; ++k) total[k] = Rule::combine(total[k], later[k]);
  }

 private:
  // Each sweep turns this many cells into one.
  static constexpr std::size_t radix = sizeof(Word) == 4 ? 8 : 4;

  std::size_t cell_bytes() const { return width_ * sizeof(Word); }

  // The total of `count` of what `leaf` gives, from `first`.
  template <std::size_t count, class Leaf>
  static auto tree(const Leaf& leaf, std::size_t first = 0) {
    if constexpr (count == 1) {
      return leaf(first);
    } else {
      return Rule::combine(tree<count / 2>(leaf, first), tree<count / 2>(leaf, first + count / 2));
    }
  }

  // Lane k is the total of vector k. Only the last shuffles cross a vector's halves, which is slower.
  static auto totals_of_vectors(const std::byte* at) {
    using V = Vector<Word>;
    const auto vector = [&](std::size_t k) { return load<V>(at + k * vector_bytes); };
    if constexpr (sizeof(Word) == 4) {
      const auto pairs = [](V a, V b) {
        return Rule::combine(__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14),
                             __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15));
      };
      const V a = pairs(pairs(vector(0), vector(1)), pairs(vector(2), vector(3)));
      const V b = pairs(pairs(vector(4), vector(5)), pairs(vector(6), vector(7)));
      return Rule::combine(__builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11),
                           __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15));
    } else {
      const auto pairs = [](V a, V b) {
        return Rule::combine(__builtin_shufflevector(a, b, 0, 4, 2, 6),
                             __builtin_shufflevector(a, b, 1, 5, 3, 7));
      };
      const V a = pairs(vector(0), vector(1));
      const V b = pairs(vector(2), vector(3));
      return Rule::combine(__builtin_shufflevector(a, b, 0, 1, 4, 5),
                           __builtin_shufflevector(a, b, 2, 3, 6, 7));
    }
  }

  // `totals` may be `cells`.
  static void sweep(const std::byte* cells, std::size_t count, std::size_t width, Word* totals) {
    const std::size_t stride = width * sizeof(Word);
    if constexpr (Rule::has_vectors) {
      constexpr std::size_t step = radix * radix;
      for (; width == 1 && count >= step; count -= step, cells += step * sizeof(Word), totals += radix) {
        const auto some = totals_of_vectors(cells);
        std::memcpy(totals, &some, sizeof some);
      }
    }
    for (; count >= radix; count -= radix, cells += radix * stride, totals += width) {
      const auto total_as = [&]<class T>(std::size_t word, T /*type*/) {
        const T total =
            tree<radix>([&](std::size_t k) { return load<T>(cells + k * stride + word * sizeof(Word)); });
        std::memcpy(totals + word, &total, sizeof total);
      };
      std::size_t word = 0;
      if constexpr (Rule::has_vectors) {
        for (; word + vector_lanes<Word> <= width; word += vector_lanes<Word>) total_as(word, Vector<Word>{});
      }
      for (; word < width; ++word) total_as(word, Word{});
    }
    for (std::size_t word = 0; count > 0 && word < width; ++word) {
      totals[word] = tree<radix>([&](std::size_t k) {
        return k < count ? load<Word>(cells + k * stride + word * sizeof(Word)) : Rule::identity;
      });
    }
  }

  void fold_chunk(const std::byte* cells, std::size_t count, Word* total) {
    for (; count > 1; count = (count + radix - 1) / radix) {
      sweep(cells, count, width_, scratch_.get());
      cells = reinterpret_cast<const std::byte*>(scratch_.get());
    }
    std::memcpy(total, cells, cell_bytes());
  }

  std::size_t width_;
  std::size_t chunk_;
  std::unique_ptr<Word[]> scratch_;
};

}  // namespace

ir::Bits identity(const ir::Collector& collector) {
  if (collector.combine != ir::Combine::multiply) return 0;
  return collector.type == ir::Type::f32   ? ir::pack(1.0F)
         : collector.type == ir::Type::f64 ? ir::pack(1.0)
                                           : 1;
}

Words fold(const ir::Collector& collector, std::span<const std::byte> cells) {
  Words words(collector.width, identity(collector));
  if (cells.empty()) return words;
  with_rule(collector, [&]<class Rule>(Rule) {
    using Word = typename Rule::Word;
    const std::size_t cell_bytes = std::size_t{collector.width} * width(collector.type) / 8;
    const std::size_t count = cells.size() / cell_bytes;
    std::vector<Word> total(cell_bytes / sizeof(Word));
    const FloatMode mode(subnormals_of<Rule>);
    Folder<Rule>(total.size(), count).fold(cells.data(), count, total.data());
    if constexpr (sizeof(Word) == 4) {
      std::ranges::transform(total, words.begin(), ir::pack<Word>);
    } else {
      std::memcpy(words.data(), total.data(), cell_bytes);
    }
  });
  return words;
}

}  // namespace bridle::collect
