// A `reduce`: the lowest levels of its tree, first among an invocation's lanes and then across its subgroup.
#pragma once

#include "backend/spirv/array.hpp"
#include "backend/spirv/combiner.hpp"
#include "backend/spirv/shader.hpp"

#include <vector>

namespace bridle::spirv {

/// Made at the shader's start. The parameters must outlive it.
class Reducer {
 public:
  /// Reads its address among the Bindings' totals.
  Reducer(Parameters& parameters, const ir::Collector& collector, const Options& options,
          const Layout& layout);

  void start_round();
  void set_leaf(std::uint32_t lane, const Words& words);
  /// Every invocation must get here, with an element or without. `offset` is that of its first lane.
  void end_round(Number offset);

 private:
  Words fold_part(std::uint32_t first_word) const;

  const Parameters& parameters_;
  Module& module_;
  Array totals_;
  Combiner combiner_;
  std::uint32_t part_words_;
  std::uint32_t subgroup_size_;
  std::uint32_t bundle_;
  std::vector<std::vector<Variable>> leaves_;  ///< By lane.
};

}  // namespace bridle::spirv
