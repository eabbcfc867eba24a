// The memory that Bridle would allocate for a job. It is the same on every machine and device.
#pragma once

#include "runtime/binding.hpp"

#include <cstdint>
#include <optional>

namespace bridle::runtime {

struct Footprint {
  std::uint64_t arrays = 0;         ///< Results, collectors and copies: all that StagedJob allocates.
  std::uint64_t least_scratch = 0;  ///< One thread's locals.
  std::uint64_t more_scratch = 0;   ///< Other threads' locals, and their copies of tables.
  bool is_whole = true;             ///< Otherwise something was not given, and counts as nothing.
};

Footprint footprint_of(const ir::Kernel& kernel, const Binding& binding, bool all_or_nothing);

/// What holds the words of a scatter's or a scan's field. Null for any other.
const ir::Collector* collector_of(const ir::Kernel& kernel, const ir::Declared& declared, std::size_t field);

/// Of the cells or bytes that all elements have equal shares in, those of the ones that run here.
std::uint64_t own_share(std::uint64_t whole, const Binding& binding);

std::uint64_t value_bytes(const Field& field);

/// Whether a result is written straight to the caller's array.
inline bool is_written_in_place(const BoundField& field, bool all_or_nothing) {
  return field.output != nullptr && field.output_is_plain && field.input == nullptr && !all_or_nothing;
}

/// Whether a cell's words are as large as its value, and so are turned into it where they lie.
bool words_fit(const ir::Collector& collector, const Field& result);

}  // namespace bridle::runtime
