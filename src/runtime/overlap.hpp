#pragma once

#include "runtime/layout.hpp"

namespace bridle::runtime {

/// Whether the address ranges cross. Interleaved arrays do, without sharing a byte.
bool may_overlap(const Layout& a, const Layout& b);

/// Whether they share a byte.
bool overlaps(const Layout& a, const Layout& b);
bool overlaps_itself(const Layout& layout);

}  // namespace bridle::runtime
