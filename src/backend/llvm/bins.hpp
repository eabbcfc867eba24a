// A thread's own copy of a scatter's table, which it fills without atomics.
#pragma once

#include "backend/backend.hpp"
#include "backend/llvm/entry.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bridle::cpu {

/// How many copies of each table a thread keeps: `table_copies`, 1, or 0 if all share the job's.
using Copies = std::vector<unsigned>;
Copies choose_copies(const Blueprint& blueprint, const backend::Job& job);

/// The bytes of those copies and of its locals.
std::uint64_t scratch_of_thread(const Blueprint& blueprint, const backend::Job& job, const Copies& copies);

/// Combines each of the copies into the table.
void merge_bins(const ir::Collector& collector, std::span<std::byte> table,
                std::span<const std::byte* const> copies, const collect::Workers& workers);

}  // namespace bridle::cpu
