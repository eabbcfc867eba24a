// Random choices that are the same with every compiler and standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace bridle::test {

/// SplitMix64. C++ leaves the order of a call's arguments and of most operands open, so draw at most once in
/// an expression, or else inside a braced list.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }

  /// Both ends included.
  int between(int low, int high) {
    return low + static_cast<int>(next() % static_cast<std::uint64_t>(high - low + 1));
  }

  bool percent(int chance) { return between(0, 99) < chance; }

  template <class Range>
  auto pick(const Range& choices) {
    return std::data(choices)[next() % std::size(choices)];
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

  /// One of `choices`, each as likely as `weight_of` says.
  template <class Range, class WeightOf>
  const auto& weighted(const Range& choices, WeightOf weight_of) {
    int total = 0;
    for (const auto& choice : choices) total += weight_of(choice);
    auto chosen = std::begin(choices);
    for (int left = between(0, total - 1); left >= weight_of(*chosen); ++chosen) left -= weight_of(*chosen);
    return *chosen;
  }

 private:
  std::uint64_t state_;
};

}  // namespace bridle::test
