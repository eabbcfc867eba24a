// Every `min` and `max` is collected as the maximum of unsigned keys, which hardware has atomics for. The key
// of the empty result is 0, and a NaN has the largest.
#pragma once

#include "ir/builder.hpp"
#include "ir/kernel.hpp"

#include <cstddef>
#include <span>

namespace bridle::collect {

/// For a bool or a number, and a `fold` that is not a sum or product. A u64 for a 64-bit value, else a u32.
ir::Value to_key(ir::Builder& builder, ir::Fold fold, ir::Value value);

/// The bits of the value.
ir::Bits from_key(ir::Fold fold, ir::Type type, ir::Bits key);
/// The same for packed, aligned keys, in place.
void from_keys(ir::Fold fold, ir::Type type, std::span<std::byte> keys);

/// An `argmin` or `argmax` is a pair for each lane: the key, and a mark that is 0 if nothing was added, and
/// else the complement of the element's index as a u64. So this gives the index, or -1.
constexpr std::int64_t from_mark(ir::Bits mark) { return static_cast<std::int64_t>(~mark); }

}  // namespace bridle::collect
