#pragma once

#include <cstddef>
#include <span>

namespace bridle {

/// A copy for data that this core will not read again. A large one bypasses the cache, and so does not first
/// read what it overwrites. The C library does that only for far larger ones.
void bulk_copy(std::byte* to, std::span<const std::byte> from);

}  // namespace bridle
