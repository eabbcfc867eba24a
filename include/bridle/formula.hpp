// Formulas in NumExpr's syntax, as ordinary kernels.
#pragma once

#include <bridle/bridle.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace bridle {

/// A formula with its values: what `run`, `submit`, `admit`, `check` and `explain` take.
struct BoundFormula {
  Kernel kernel;  ///< Its one result is named `result`.
  /// They view the arrays that were given, under names of their own.
  Arguments arguments;
  DataType type;  ///< Of the result.
  Shape shape;
};

/// A parsed formula, such as `where(a > 0, a * b, 0)` or `sum(x ** 2, axis=1)`. Copies share it, and the
/// kernels that it keeps for the last few types and ways of broadcasting. Thread-safe.
class BRIDLE_API Formula {
 public:
  /// Throws `compile_error`.
  explicit Formula(std::string_view text);
  // There is no move, so that none is ever empty.
  Formula(const Formula&) = default;
  Formula& operator=(const Formula&) = default;
  ~Formula() = default;

  /// The values that it needs, in the order of their first use.
  const std::vector<std::string>& names() const noexcept;

  /// In `values`, `inputs` holds arrays and `params` single numbers, by the formula's names; others are
  /// ignored. An array of no axes is read now, and one of u64 is checked to fit i64. `outputs` may hold
  /// `result`. Its shape, and `shape`, broadcast with the rest. Throws `bad_input`, and `compile_error` for
  /// an operator that does not take these types.
  BoundFormula bind(const Runtime& runtime, const Arguments& values) const;

  /// Binds and runs.
  Report run(Runtime& runtime, const Arguments& values, const RunOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// For a formula that is used once. `values` is as for Formula::bind, but with no `outputs`.
BRIDLE_API Array evaluate(Runtime& runtime, std::string_view formula, const Arguments& values = {},
                          const RunOptions& options = {});

}  // namespace bridle
