// What holds at one place in a function: an interval for each value, narrowed by the tests on the way there.
#pragma once

#include "analysis/hull.hpp"
#include "ir/function.hpp"

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

namespace bridle::analysis {

class Knowledge {
 public:
  explicit Knowledge(const ir::Function& function);

  const Hull& of(ir::Value value) const { return intervals_[value.id]; }
  void define(ir::Value value, const Hull& interval) { intervals_[value.id] = interval; }

  /// The pure instruction that gives the value, if it has this op.
  const ir::Instruction* made_by(ir::Op op, ir::Value value) const;

  /// Whether a test has shown it of these two integers, or of the same numbers in other types.
  bool is_less(ir::Value a, ir::Value b) const { return ordered_.contains({origin(a), origin(b)}); }

  /// Gives whether the condition may have this truth.
  bool assume(ir::Value condition, bool truth) { return assume(condition, truth, 0); }

  /// What `visit` assumes is forgotten after it.
  template <class Visit>
  void for_a_while(const Visit& visit) {
    const std::size_t narrowings = narrowings_.size();
    const std::size_t orderings = orderings_.size();
    visit();
    forget_since(narrowings, orderings);
  }

  /// Does not call `visit` if the condition cannot have this truth.
  template <class Visit>
  void supposing(ir::Value condition, bool truth, const Visit& visit) {
    for_a_while([&] {
      if (assume(condition, truth)) visit();
    });
  }

 private:
  using Ordered = std::set<std::pair<std::uint32_t, std::uint32_t>>;

  bool assume(ir::Value condition, bool truth, unsigned depth);
  void compare(const ir::Instruction& comparison, bool truth);
  void narrow(ir::Value value, Piece numbers, bool may_be_nan);
  std::uint32_t origin(ir::Value integer) const;
  void forget_since(std::size_t narrowings, std::size_t orderings);

  std::vector<const ir::Instruction*> definitions_;
  std::vector<Hull> intervals_;
  Ordered ordered_;
  std::vector<std::pair<std::uint32_t, Hull>> narrowings_;  // With the interval from before each.
  std::vector<Ordered::iterator> orderings_;
};

}  // namespace bridle::analysis
