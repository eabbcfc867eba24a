#include "backend/spirv/reducer.hpp"

#include "backend/spirv/subgroup.hpp"

namespace bridle::spirv {

Reducer::Reducer(Parameters& parameters, const ir::Collector& collector, const Options& options,
                 const Layout& layout)
    : parameters_(parameters),
      module_(parameters.module()),
      totals_(parameters.next_u64(), collector),
      combiner_(parameters, collector, options.target),
      part_words_(part_words(collector)),
      subgroup_size_(options.subgroup_size),
      bundle_(layout.bundle),
      leaves_(layout.lanes) {
  for (std::vector<Variable>& leaf : leaves_) {
    while (leaf.size() < collector.width) leaf.push_back(module_.variable(collector.type));
  }
}

void Reducer::start_round() {
  const Words nothing(totals_.width(), combiner_.identity());
  for (std::uint32_t lane = 0; lane < leaves_.size(); ++lane) set_leaf(lane, nothing);
}

void Reducer::set_leaf(std::uint32_t lane, const Words& words) {
  for (std::size_t k = 0; k < words.size(); ++k) module_.set(leaves_[lane][k], words[k]);
}

// Only the subgroup's first invocation is the earlier of its pair at every level.
Words Reducer::fold_part(std::uint32_t first_word) const {
  std::vector<Words> parts;
  for (const std::vector<Variable>& leaf : leaves_) {
    Words& part = parts.emplace_back();
    for (std::uint32_t k = 0; k < part_words_; ++k) part.push_back(module_.get(leaf[first_word + k]));
  }
  Words total = combiner_.fold(std::move(parts));
  for (std::uint32_t distance = 1; distance < subgroup_size_; distance *= 2) {
    Words later;
    for (const Id own : total) later.push_back(from_partner(module_, combiner_.type(), own, distance));
    total = combiner_.combine(total, later);
  }
  return total;
}

void Reducer::end_round(Number offset) {
  Words cell;
  while (cell.size() < totals_.width()) {
    for (const Id total : fold_part(word(cell.size()))) cell.push_back(combiner_.to_bits(total));
  }
  module_.branch(both(module_, (offset % bundle_).equals(0), offset < parameters_.count()),
                 [&] { totals_.run(offset / bundle_).store(cell); });
}

}  // namespace bridle::spirv
