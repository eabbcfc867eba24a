#include "backend/spirv/combiner.hpp"

#include "backend/spirv/scope.hpp"
#include "collect/tree.hpp"

namespace bridle::spirv {

Combiner::Combiner(const Parameters& parameters, const ir::Collector& collector, const passes::Target& target)
    : parameters_(parameters),
      module_(parameters.module()),
      type_(collector.type),
      identity_(collect::identity(collector)),
      step_(passes::prepare_combine(collector, target)) {}

Id Combiner::identity() const {
  const Id constant = module_.constant(type_, identity_);
  return ir::is_float(type_) ? parameters_.opaque(type_, constant) : constant;
}

Id Combiner::from_bits(Id bits) const {
  return ir::is_float(type_) ? module_.emit(spv::Op::OpBitcast, type_, {bits}) : bits;
}

Id Combiner::to_bits(Id word) const {
  return ir::is_float(type_) ? module_.emit(spv::Op::OpBitcast, ir::unsigned_like(type_), {word}) : word;
}

Words Combiner::combine(const Words& earlier, const Words& later) const {
  Scope scope(parameters_, step_);
  for (std::size_t k = 0; k < earlier.size(); ++k) {
    scope.define(step_.body.params[k], earlier[k]);
    scope.define(step_.body.params[earlier.size() + k], later[k]);
  }
  for (const ir::Instruction& instruction : step_.body.code) scope.evaluate(instruction);
  return scope.ids(step_.body.yields);
}

Words Combiner::fold(std::vector<Words> leaves) const {
  for (std::size_t pairs = leaves.size() / 2; pairs != 0; pairs /= 2) {
    for (std::size_t k = 0; k < pairs; ++k) leaves[k] = combine(leaves[2 * k], leaves[2 * k + 1]);
  }
  return leaves[0];
}

}  // namespace bridle::spirv
