// The types that one kernel uses. A few that meet often test more, and compile sooner, than all at once.
#pragma once

#include "generator/forms.hpp"
#include "generator/random.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace bridle::test {

class Palette {
 public:
  /// It has at least the types whose letters are `needed`.
  Palette(Random& random, std::string_view needed);

  bool has(std::string_view letters) const;

  /// One of `letters`, of which it must have one. A letter that is repeated is more likely.
  Type among(Random& random, std::string_view letters) const;
  Type scalar(Random& random) const { return among(random, "fffiiiuubllqqddd"); }
  Type integer(Random& random) const { return among(random, "iiuulq"); }

  /// For a variable.
  Type local(Random& random) const;
  /// For an input, a param, an output or an emit.
  Type declared(Random& random) const;
  /// For a collector that combines.
  Type collected(Random& random) const;

  /// Each follows those that it is made of.
  const std::vector<Type>& aggregates() const { return aggregates_; }
  bool stretches() const { return aggregates_.size() > declarable_; }

 private:
  Type stored(Random& random) const;
  Type part(Random& random, int most_values) const;
  Type array(Random& random, bool stretches) const;
  Type record(Random& random) const;

  std::string letters_ = "biuf";
  std::vector<Type> aggregates_;
  std::size_t declarable_ = 0;  ///< The aggregates after these hold a stretching array.
};

}  // namespace bridle::test
