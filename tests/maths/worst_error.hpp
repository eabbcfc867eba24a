// Searches a function's numbered samples for its worst error, on every core.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <string>

#include "functions.hpp"

namespace bridle::maths {

struct WorstError {
  double ulp;
  std::string arguments;
};

/// The platform's libm, in a wider type, picks the worst sample of each chunk, and MPFR judges that one.
template <class Real>
WorstError worst_error(Runtime& runtime, const Function& function, std::uint32_t stride,
                       const std::string& device);

}  // namespace bridle::maths
