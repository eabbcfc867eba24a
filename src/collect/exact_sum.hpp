// A float `scatter` sum is kept as a fixed-point number that spans the type's whole range, so that order
// cannot matter. Its digits are 32 bits apart and 64 wide, and combine by Combine::add_carrying.
#pragma once

#include "ir/builder.hpp"

#include <cstdint>
#include <span>

namespace bridle::collect {

/// The words of one sum of f32 or f64.
std::uint32_t exact_sum_words(ir::Type type);

/// What adding a float comes to: these u64s are added to consecutive words.
struct Digits {
  ir::Value first_word;  ///< A u32.
  ir::Values amounts;
};
Digits to_digits(ir::Builder& builder, ir::Value value);

/// Rounded once, by the number rules. Zero is +0; a NaN or both infinities give the canonical NaN.
ir::Bits round_exact_sum(ir::Type type, std::span<const std::uint64_t> words);

}  // namespace bridle::collect
