// Makes of a kernel one that runs a single element of it, and records what that computes.
#pragma once

#include "ir/kernel.hpp"

namespace bridle::passes {

/// The new kernel has one element, and no effect but on its outputs.
///
/// - Its arguments are the kernel's, then the element's index, and then for each addressed output the number
///   of the element's first cell.
/// - Its inputs are the kernel's, and none is covered.
/// - Its outputs are the kernel's addressed ones, with only that element's cells. Then come `capacity` u64s:
///   the bits of each result in turn, but for those of branches and loops, which follow from the others.
///
/// The kernel must not call the host.
ir::Kernel instrument(const ir::Kernel& kernel, std::uint32_t capacity);

}  // namespace bridle::passes
