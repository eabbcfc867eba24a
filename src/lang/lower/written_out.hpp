// Counts what aggregates multiply a kernel's size by, without doing the work.
#pragma once

#include "base/limits.hpp"
#include "lang/typed.hpp"

#include <cstdint>

namespace bridle::lang {

/// Throws Mistake, at `span`, if `operations` is past the limit.
void require_few_written_out(std::uint64_t operations, const Limits& limits, Span span);

/// The same for an entry, in a time that follows its typed tree, where each helper appears once. Lowering
/// keeps a count of its own, which also has tables and constants.
void require_few_written_out(const typed::Function& entry, const ir::Kernel& kernel, const Limits& limits);

}  // namespace bridle::lang
