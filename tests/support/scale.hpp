// Longer runs of the tests that go through many kernels.
#pragma once

#include <cstdlib>
#include <string>

namespace bridle::test {

/// The count, times BRIDLE_TEST_SCALE if that is set.
inline int scaled(int count) {
  const char* scale = std::getenv("BRIDLE_TEST_SCALE");
  return scale == nullptr ? count : count * std::stoi(scale);
}

}  // namespace bridle::test
