// Numbers as they are written.
#pragma once

#include "base/source.hpp"
#include "ir/type.hpp"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace bridle::lang {

using ir::Whole;

/// An expression made only of literals, worked out in each type that it might meet.
class Literal {
 public:
  /// The value in one type, or else the mistake of using it as that type.
  struct Outcome {
    ir::Bits bits = 0;
    std::shared_ptr<const Mistake> mistake;
  };

  static constexpr std::array integer_types{ir::Type::i32, ir::Type::u32, ir::Type::i64, ir::Type::u64};

  static Literal parse_integer(std::string_view digits, bool negative, Span span);
  static Literal parse_real(std::string_view text, Span span);
  static Literal of(double value);

  Outcome& in(ir::Type type) { return outcomes_[static_cast<std::size_t>(type)]; }
  const Outcome& in(ir::Type type) const { return outcomes_[static_cast<std::size_t>(type)]; }

  /// For an integer: the first of `integer_types` in which it has its true value, or else any value, or else
  /// i32.
  ir::Type fitting_type() const;
  std::optional<Whole> value_in(ir::Type type) const;
  bool is_true_in(ir::Type type) const { return whole && value_in(type) == whole; }

  double exact() const { return ir::unpack<double>(in(ir::Type::f64).bits); }
  /// Whether its value in an integer type is not the one that a float gets.
  bool has_wrapped(ir::Type type) const;

  /// An integer's true value: what it comes to if nothing wraps. Absent if that is far past every type.
  std::optional<Whole> whole;

 private:
  std::array<Outcome, static_cast<std::size_t>(ir::Type::f64) + 1> outcomes_;
};

/// An open constant. As in a Pattern, the values repeat for as long as it is.
struct Literals {
  std::vector<Literal> values;
  /// Their bits in each type that they have met, so that all uses of a table share one.
  std::map<ir::Type, std::shared_ptr<const std::vector<ir::Bits>>> closed;
};

}  // namespace bridle::lang
