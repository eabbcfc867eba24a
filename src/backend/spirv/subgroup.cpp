#include "backend/spirv/subgroup.hpp"

#include "backend/spirv/arithmetic.hpp"

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Type;

Id scope(Module& module) {
  module.require(spv::Capability::GroupNonUniform);
  return module.u32(word(spv::Scope::Subgroup));
}

Number together(spv::Op op, Number value) {
  Module& module = value.module();
  module.require(spv::Capability::GroupNonUniformArithmetic);
  return {module, Type::u32,
          module.emit(op, Type::u32, {scope(module), word(spv::GroupOperation::Reduce), value.id()})};
}

}  // namespace

Number subgroup_min(Number value) { return together(OpGroupNonUniformUMin, value); }

Number subgroup_sum(Number value) {
  if (value.type() == Type::u32) return together(OpGroupNonUniformIAdd, value);
  constexpr unsigned piece = 22;
  static_assert(std::uint64_t{largest_subgroup} << piece <= ir::all_ones(Type::u32));
  Number total = value.constant(0);
  for (unsigned shift = 0; shift < 64; shift += piece)
    total = total + (subgroup_sum((value >> shift).low() & ((1U << piece) - 1)).wide() << shift);
  return total;
}

// A driver's own scan allows for idle invocations, and takes three times as many shuffles.
Number subgroup_sum_before(Number value, std::uint32_t subgroup_size) {
  Module& module = value.module();
  const Number place(module, spv::BuiltIn::SubgroupLocalInvocationId);
  Number before = value.constant(0);
  for (std::uint32_t mask = 1; mask < subgroup_size; mask *= 2) {
    const Number other(module, value.type(), from_partner(module, value.type(), value.id(), mask));
    before = before + other.only_if((place & mask).differs_from(0));
    value = value + other;
  }
  return before;
}

Id from_partner(Module& module, Type type, Id value, std::uint32_t mask) {
  if (ir::is_float(type)) {
    const Type bits = ir::unsigned_like(type);
    return module.emit(OpBitcast, type,
                       {from_partner(module, bits, module.emit(OpBitcast, bits, {value}), mask)});
  }
  if (ir::width(type) == 64) {
    const Number whole(module, type, value);
    const Id low = from_partner(module, Type::u32, whole.low().id(), mask);
    return join_halves(module, low, from_partner(module, Type::u32, whole.high().id(), mask));
  }
  module.require(spv::Capability::GroupNonUniformShuffle);
  return module.emit(OpGroupNonUniformShuffleXor, type, {scope(module), value, module.u32(mask)});
}

Id is_elected(Module& module) { return module.emit(OpGroupNonUniformElect, Type::boolean, {scope(module)}); }

}  // namespace bridle::spirv
