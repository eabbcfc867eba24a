#include "backend/llvm/bins.hpp"

#include <algorithm>
#include <thread>

namespace bridle::cpu {
namespace {

// All the copies of such a table fit the first cache.
constexpr std::uint64_t most_repeated_bytes = 4096;
// For the copies of all threads together.
constexpr std::uint64_t most_private_bytes = std::uint64_t{128} << 20;
// Clearing and merging a word costs about what this many of a job's ops lose to atomics.
constexpr std::uint64_t ops_for_a_word = 4;
constexpr std::uint64_t merged_bytes = std::uint64_t{1} << 18;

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

std::vector<unsigned> choose_copies(const Blueprint& blueprint, const backend::Job& job) {
  const std::uint64_t threads = std::max(std::thread::hardware_concurrency(), 1U);
  const std::uint64_t ops = saturating_mul(job.elements, job.element_worst_case);
  std::uint64_t spare = most_private_bytes / threads;
  std::vector<unsigned> copies(job.tables.size());
  for (std::size_t k = 0; k < copies.size(); ++k) {
    const std::uint64_t bytes = job.tables[k].size();
    if (blueprint.small_tables[k]) {
      copies[k] = bytes <= most_repeated_bytes ? table_copies : 1;
    } else if (bytes <= spare &&
               bytes / word_bytes(blueprint.kernel.tables[k]) * threads * ops_for_a_word <= ops) {
      copies[k] = 1;
      spare -= bytes;
    }
  }
  return copies;
}

void merge_bins(const ir::Collector& collector, std::span<std::byte> table,
                std::span<const std::byte* const> copies, const collect::Workers& workers) {
  if (table.empty() || copies.empty()) return;
  // Whole cells, since carries pass between a cell's words.
  const std::uint64_t chunk = (merged_bytes / cell_bytes(collector) + 1) * cell_bytes(collector);
  const auto merge = word_bytes(collector) == 8 ? merge_words<std::uint64_t> : merge_words<std::uint32_t>;
  workers((table.size() + chunk - 1) / chunk, [&](std::uint64_t task) {
    const std::uint64_t first = task * chunk;
    for (const std::byte* copy : copies)
      merge(collector.combine, table.subspan(first, std::min(chunk, table.size() - first)), copy + first);
  });
}

}  // namespace bridle::cpu
