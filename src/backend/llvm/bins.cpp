#include "backend/llvm/bins.hpp"

#include "backend/threads.hpp"
#include "collect/tables.hpp"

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
  workers((table.size() + chunk - 1) / chunk, [&](std::uint64_t task) {
    const std::uint64_t first = task * chunk;
    for (const std::byte* copy : copies)
      collect::merge_table(collector, table.subspan(first, std::min(chunk, table.size() - first)),
                           copy + first);
  });
}

}  // namespace bridle::cpu
