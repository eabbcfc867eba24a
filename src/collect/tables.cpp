#include "collect/tables.hpp"

#include <algorithm>
#include <cstdint>

namespace bridle::collect {
namespace {

void add_carrying(std::uint64_t* word, std::uint64_t bits) {
  for (auto amount = static_cast<std::int64_t>(bits);; word += 2, amount = amount < 0 ? -1 : 1) {
    std::int64_t sum = 0;
    const bool overflows = __builtin_add_overflow(static_cast<std::int64_t>(*word), amount, &sum);
    *word = sum;
    if (!overflows) return;
  }
}

template <class Word>
void merge_words(ir::Combine combine, std::span<std::byte> into, const std::byte* copy) {
  const std::span words(reinterpret_cast<Word*>(into.data()), into.size() / sizeof(Word));
  const auto* others = reinterpret_cast<const Word*>(copy);
  if (combine == ir::Combine::max) {
    for (std::size_t k = 0; k < words.size(); ++k) words[k] = std::max(words[k], others[k]);
  } else if (combine == ir::Combine::add) {
    for (std::size_t k = 0; k < words.size(); ++k) words[k] += others[k];
  } else if constexpr (sizeof(Word) == 8) {
    for (std::size_t k = 0; k < words.size(); ++k) add_carrying(&words[k], others[k]);
  }
}

}  // namespace

void merge_table(const ir::Collector& collector, std::span<std::byte> table, const std::byte* copy) {
  const auto merge = width(collector.type) == 64 ? merge_words<std::uint64_t> : merge_words<std::uint32_t>;
  merge(collector.combine, table, copy);
}

void combine_word(const ir::Collector& collector, std::span<std::byte> table, std::uint64_t index,
                  ir::Bits value) {
  const std::size_t bytes = width(collector.type) / 8;
  const auto narrow = static_cast<std::uint32_t>(value);
  merge_table(
      collector, table.subspan(index * bytes, bytes),
      bytes == 8 ? reinterpret_cast<const std::byte*>(&value) : reinterpret_cast<const std::byte*>(&narrow));
}

}  // namespace bridle::collect
