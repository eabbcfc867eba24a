// What the invocations of a subgroup compute together. Only 32-bit values travel, since 64-bit subgroup
// operations are optional.
#pragma once

#include "backend/spirv/number.hpp"

namespace bridle::spirv {

inline constexpr std::uint32_t largest_subgroup = 128;

Number subgroup_min(Number value);
/// It wraps at the value's width.
Number subgroup_sum(Number value);
/// Of the invocations before this one. All of the subgroup must get here.
Number subgroup_sum_before(Number value, std::uint32_t subgroup_size);

/// The value that the invocation has whose place in the subgroup differs from this one's by the bits of
/// `mask`.
Id from_partner(Module& module, ir::Type type, Id value, std::uint32_t mask);

/// Holds in one of the invocations that get here.
Id is_elected(Module& module);

}  // namespace bridle::spirv
