// Joins the copies of a scatter's table that threads or devices have filled.
#pragma once

#include "ir/kernel.hpp"

#include <cstddef>
#include <span>

namespace bridle::collect {

/// Combines `copy` into `table`. They are whole cells, since carries pass between a cell's words.
void merge_table(const ir::Collector& collector, std::span<std::byte> table, const std::byte* copy);

/// Does what a `scatter` op does to word `index`, without atomics.
void combine_word(const ir::Collector& collector, std::span<std::byte> table, std::uint64_t index,
                  ir::Bits value);

}  // namespace bridle::collect
