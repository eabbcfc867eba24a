#include "backend/llvm/bins.hpp"

#include "backend/threads.hpp"

#include <algorithm>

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

std::uint64_t scratch_of_thread(const Blueprint& blueprint, const backend::Job& job, const Copies& copies) {
  std::uint64_t bytes = blueprint.local_bytes();
  for (std::size_t k = 0; k < copies.size(); ++k) bytes += job.tables[k].size() * copies[k];
  return bytes;
}

Copies choose_copies(const Blueprint& blueprint, const backend::Job& job) {
  // The code has no way to share a small table.
  Copies copies(job.tables.size());
  for (std::size_t k = 0; k < copies.size(); ++k) copies[k] = blueprint.small_tables[k] ? 1 : 0;
  const std::uint64_t needed = scratch_of_thread(blueprint, job, copies);
  const std::uint64_t threads = backend::likely_threads(job, needed);
  const std::uint64_t ops = saturating_mul(job.elements, job.element_worst_case);
  std::uint64_t spare = std::min(most_private_bytes / threads, backend::spare_bytes(job, needed));
  for (std::size_t k = 0; k < copies.size(); ++k) {
    const std::uint64_t bytes = job.tables[k].size();
    const bool is_small = blueprint.small_tables[k];
    const bool repays =
        is_small ? bytes <= most_repeated_bytes
                 : bytes / word_bytes(blueprint.kernel.tables[k]) * threads * ops_for_a_word <= ops;
    const unsigned more = is_small ? table_copies - 1 : 1;
    if (!repays || bytes * more > spare) continue;
    copies[k] += more;
    spare -= bytes * more;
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
