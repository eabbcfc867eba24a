// A hash of a built-in's results. The kernel makes the arguments and the hash, so no data moves.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace bridle::maths {

struct Subject {
  std::string name;  ///< Without the type.
  DataType type;
  std::string expression;  ///< Of `x` and `y`, or of the u64 `number`.
  bool takes_every_f32 = false;
};

/// Each function in both widths.
std::vector<Subject> maths_subjects();

std::vector<Subject> random_subjects();

/// The sum, over the numbers 0, `stride` and so on below 2^32, of a mix of the number and the result's bits.
/// For an f32 function of one argument, the number is that argument's bits.
std::uint64_t fingerprint(Runtime& runtime, const Subject& subject, std::uint32_t stride,
                          const std::string& device);

}  // namespace bridle::maths
