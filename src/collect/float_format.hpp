#pragma once

#include "ir/type.hpp"

namespace bridle::collect {

constexpr unsigned fraction_bits(ir::Type type) { return type == ir::Type::f32 ? 23 : 52; }

/// The bits of +inf, which are also the mask of the exponent.
constexpr ir::Bits infinity(ir::Type type) { return sign_bit(type) - (ir::Bits{1} << fraction_bits(type)); }

}  // namespace bridle::collect
