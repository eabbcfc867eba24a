#pragma once

#include <chrono>
#include <utility>

namespace bridle {

class Stopwatch {
 public:
  /// The seconds since the last lap, or since it was made.
  double lap() {
    const auto start = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - start).count();
  }

  /// The same, without starting another.
  double elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace bridle
