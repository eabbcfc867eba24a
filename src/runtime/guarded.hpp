#pragma once

#include "base/failure.hpp"
#include "base/float_mode.hpp"

#include <new>

namespace bridle::runtime {

/// Every call into the library, and every step of a job, goes through here.
template <class Call>
auto guarded(const Call& call) {
  const FloatMode mode;
  try {
    return call();
  } catch (const std::bad_alloc&) {
    fail(Status::over_memory, "there is not enough memory");
  }
}

}  // namespace bridle::runtime
