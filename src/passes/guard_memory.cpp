#include "passes/passes.hpp"
#include "passes/rewrite.hpp"

namespace bridle::passes {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
using ir::Values;

// A length is below 2^31, so one unsigned comparison also catches a negative index.
Value guarded_load(ir::Builder& builder, const Values& axes, std::uint64_t first_site, std::uint32_t input) {
  Value flat = builder.constant(Type::u32, 0);
  Value valid = builder.boolean(true);
  for (std::size_t axis = 0; 2 * axis < axes.size(); ++axis) {
    const Value index = builder.convert(Type::u32, axes[2 * axis]);
    const Value length = builder.convert(Type::u32, axes[2 * axis + 1]);
    const Value inside = builder.emit(Op::lt, {index, length});
    builder.effect(Op::fault, {builder.emit(Op::bit_not, {inside}), index}, first_site + axis);
    valid = builder.emit(Op::bit_and, {valid, inside});
    flat = builder.emit(Op::add, {builder.emit(Op::mul, {flat, length}), index});
  }
  return builder.emit(Op::load, Type::u32, {flat, valid}, input);
}

Value from_stored(ir::Builder& builder, Type type, Value bits) {
  return is_float(type) ? builder.emit(Op::from_bits, type, {bits}) : builder.convert(type, bits);
}

Value to_stored(ir::Builder& builder, Value value) {
  return is_float(value.type) ? builder.emit(Op::to_bits, Type::u32, {value})
                              : builder.convert(Type::u32, value);
}

}  // namespace

ir::Function guard_memory(const ir::Function& function, const ir::Kernel& kernel,
                          const std::vector<bool>& covered) {
  return rewrite(function,
                 [&](ir::Builder& builder, const ir::Instruction& instruction,
                     const Values& operands) -> std::optional<Values> {
                   if (instruction.op == Op::store) {
                     builder.effect(Op::store, {to_stored(builder, operands[0])}, instruction.immediate);
                     return Values{};
                   }
                   if (instruction.op != Op::read) return std::nullopt;
                   const ir::Site& site = kernel.sites[instruction.immediate];
                   const Value bits =
                       site.own_index && covered[site.input]
                           ? builder.emit(Op::load_own, Type::u32, {}, site.input)
                           : guarded_load(builder, operands, instruction.immediate, site.input);
                   return Values{from_stored(builder, instruction.result().type, bits)};
                 });
}

}  // namespace bridle::passes
