// The step of a reduction's or a scan's tree.
#pragma once

#include "backend/spirv/parameters.hpp"
#include "ir/kernel.hpp"
#include "passes/prepare.hpp"

#include <vector>

namespace bridle::spirv {

/// The words of a cell that combine together: its *parts* are this long.
constexpr std::uint32_t part_words(const ir::Collector& collector) {
  return collector.combine == ir::Combine::first_max ? 2 : 1;
}

/// Works on one part at a time, whose words have the collector's type. The parameters must outlive it.
class Combiner {
 public:
  Combiner(const Parameters& parameters, const ir::Collector& collector, const passes::Target& target);

  ir::Type type() const { return type_; }
  Id identity() const;
  Id from_bits(Id bits) const;
  Id to_bits(Id word) const;

  Words combine(const Words& earlier, const Words& later) const;
  /// The total of a block, whose leaves are a power of two.
  Words fold(std::vector<Words> leaves) const;

 private:
  const Parameters& parameters_;
  Module& module_;
  ir::Type type_;
  ir::Bits identity_;
  ir::Function step_;
};

}  // namespace bridle::spirv
