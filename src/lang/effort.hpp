// Counts what the front end does for one source, so that it gives its verdict soon whatever the source is.
#pragma once

#include "base/limits.hpp"
#include "base/source.hpp"

#include <cstdint>

namespace bridle::lang {

/// What each piece of work counts. A step takes at most about 15 ns. To raise one of these would refuse
/// sources that a release took.
namespace steps {
inline constexpr std::uint64_t token = 10;
inline constexpr std::uint64_t bytes_in_a_step = 16;      ///< Of a helper that is checked.
inline constexpr std::uint64_t kept_bytes_in_a_step = 4;  ///< Of a field's name.
inline constexpr std::uint64_t checked_expression = 18;
inline constexpr std::uint64_t level_of_type = 4;
inline constexpr std::uint64_t step_of_path = 6;
inline constexpr std::uint64_t changed_in_loop = 12;
inline constexpr std::uint64_t literal = 10;
inline constexpr std::uint64_t evaluated_constant = 64;  ///< And a step for each instruction that it runs.
inline constexpr std::uint64_t declared_field = 64;
inline constexpr std::uint64_t lowered_expression = 4;
inline constexpr std::uint64_t inlined_call = 16;
inline constexpr std::uint64_t lowered_loop = 48;
inline constexpr std::uint64_t lowered_branch = 40;
inline constexpr std::uint64_t lowered_index = 56;  ///< Twice, if it is a local array's and needs a guard.
inline constexpr std::uint64_t slot = 3;
inline constexpr std::uint64_t growth = 11;  ///< A value or an instruction of IR.
inline constexpr std::uint64_t passed_variable = 2;
/// For each op of its price. Each run evaluates it before the job is admitted.
inline constexpr std::uint64_t static_call = 8;
}  // namespace steps

class Effort {
 public:
  explicit Effort(const Limits& limits) : limits(limits), left_(limits.steps) {}

  /// Throws Mistake, at `span`, once the limit is passed.
  void spend(std::uint64_t steps, Span span) {
    if (steps > left_) give_up(span);
    left_ -= steps;
  }
  std::uint64_t left() const { return left_; }

  const Limits& limits;

 private:
  [[noreturn]] void give_up(Span span) const;

  std::uint64_t left_;
};

}  // namespace bridle::lang
