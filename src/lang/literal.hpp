// Numbers as they are written.
#pragma once

#include "base/source.hpp"
#include "ir/type.hpp"

#include <array>
#include <memory>
#include <string_view>

namespace bridle::lang {

/// An integer expression made only of literals, worked out in each type that it might meet, and in f64 for
/// its true value.
class Literal {
 public:
  /// The value in one type, or else the mistake of using it as that type.
  struct Outcome {
    ir::Bits bits = 0;
    std::shared_ptr<const Mistake> mistake;
  };

  static Literal parse(std::string_view digits, bool negative, Span span);

  Outcome& in(ir::Type type) { return outcomes_[static_cast<std::size_t>(type)]; }
  const Outcome& in(ir::Type type) const { return outcomes_[static_cast<std::size_t>(type)]; }

  /// i32, unless it fits only a u32.
  ir::Type fitting_type() const;

  double exact() const { return ir::unpack<double>(in(ir::Type::f64).bits); }
  /// Whether its value in an integer type is not the true one.
  bool has_wrapped(ir::Type type) const;

 private:
  std::array<Outcome, static_cast<std::size_t>(ir::Type::f64) + 1> outcomes_;
};

/// The f32 nearest to a decimal number, flushed. Throws Mistake if it is too large.
ir::Bits parse_real(std::string_view text, Span span);

}  // namespace bridle::lang
