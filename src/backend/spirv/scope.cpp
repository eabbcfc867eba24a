#include "backend/spirv/scope.hpp"

#include "backend/spirv/arithmetic.hpp"
#include "base/failure.hpp"

#include <algorithm>
#include <cmath>

namespace bridle::spirv {
namespace {

using ir::Op;
using ir::Type;

// Whatever the modes say, drivers have rules about 0 and 1 that forget NaN or the sign of a zero: lavapipe
// takes `x * 0.0` for 0, and a choice between -1 and 0 for one between -1 and -0. Its rules do not look at
// types, so neither does this.
bool invites_rewriting(Type type, ir::Bits constant) {
  if (type == Type::boolean) return false;
  const ir::Bits size = constant & ~ir::sign_bit(type);
  const ir::Bits one = ir::width(type) == 32 ? ir::pack(1.0F) : ir::pack(1.0);
  return size == one || (size == 0 && ir::is_float(type));
}

// If NVIDIA's driver finds that only one bit of such an integer matters, it may take that bit for a bool, and
// then tests it with constants whose upper halves are junk. So the constants that would tell it are hidden.
bool is_wide_integer(Type type) { return ir::is_integer(type) && ir::width(type) == 64; }

// These keep every bit of the other operand, or give a bool or a hidden result.
bool may_show(Op op, ir::Bits constant) {
  return op == Op::add || op == Op::sub || op == Op::bit_xor || (op == Op::mul && constant % 2 == 1) ||
         ir::info(op).kind == ir::Kind::comparison || op == Op::mul_hi;
}

}  // namespace

Scope::Scope(const Parameters& parameters, const ir::Function& function, bool hide_results)
    : parameters_(parameters),
      module_(parameters.module()),
      function_(function),
      hide_results_(hide_results),
      ids_(function.values.size()),
      facts_(function.values.size()),
      unflushed_(function.values.size()),
      squares_(function.values.size()),
      offsets_(function.values.size()),
      rotations_(function) {}

void Scope::define_loaded(ir::Value value, Id id) {
  define(value, id);
  facts_[value.id] = Fact::loaded;
}

void Scope::adopt(ir::Value value, const Scope& other, ir::Value same) {
  ids_[value.id] = other.ids_[same.id];
  facts_[value.id] = other.facts_[same.id];
  unflushed_[value.id] = other.unflushed_[same.id];
  squares_[value.id] = other.squares_[same.id];
  offsets_[value.id] = other.offsets_[same.id];
}

Id Scope::hidden(ir::Value value) const {
  const std::optional<ir::Bits> bits = constant(value);
  return parameters_.opaque(value.type, bits ? module_.constant(value.type, *bits) : ids_[value.id]);
}

Id Scope::id(ir::Value value) const {
  return is_wide_integer(value.type) && constant(value) ? hidden(value) : shown(value);
}

Id Scope::shown(ir::Value value) const {
  const std::optional<ir::Bits> bits = constant(value);
  if (!bits) return ids_[value.id];
  return invites_rewriting(value.type, *bits) ? hidden(value) : module_.constant(value.type, *bits);
}

// NVIDIA's driver reads the wrong item at `(i + 1) % 9`, unless a guard or a hidden zero comes between.
Number Scope::list_index(ir::Value value) const {
  return {module_, value.type, function_.is_static(value) ? shown(value) : hidden(value)};
}

Words Scope::ids(std::span<const ir::Value> values) const {
  Words all;
  for (const ir::Value value : values) all.push_back(id(value));
  return all;
}

void Scope::evaluate(const ir::Instruction& instruction) {
  ensure(instruction.op == Op::opaque || ir::is_computed(instruction.op),
         "the IR given to the SPIR-V backend is not native");
  if (instruction.immediate == ir::estimated && instruction.op != Op::eq)
    return define(instruction.result(), estimate(instruction));
  const ir::Value operand = instruction.operands[0];
  note_flush(instruction);
  note_offset(instruction);
  rotations_.note(instruction);
  const bool is_loaded = facts_[operand.id] == Fact::loaded;
  const bool copies = instruction.op == Op::opaque || instruction.op == Op::bitcast;
  const Id result = instruction.op != Op::opaque ? arithmetic(instruction)
                    : is_loaded                  ? id(operand)
                                                 : hidden(operand);
  is_loaded&& copies ? define_loaded(instruction.result(), result) : define(instruction.result(), result);
}

// A float that comes in is flushed by multiplying it by a hidden 1.
void Scope::note_flush(const ir::Instruction& instruction) {
  const ir::Value result = instruction.result();
  const ir::Values& operands = instruction.operands;
  if (result.type != Type::f32) return;
  if (instruction.op == Op::opaque && constant(operands[0]) == ir::pack(1.0F))
    facts_[result.id] = Fact::is_one;
  if (instruction.op == Op::mul && facts_[operands[1].id] == Fact::is_one &&
      facts_[operands[0].id] == Fact::loaded) {
    unflushed_[result.id] = id(operands[0]);
  }
  if ((instruction.op == Op::abs || instruction.op == Op::neg) && unflushed_[operands[0].id] != 0)
    unflushed_[result.id] = compute(module_, instruction, {unflushed_[operands[0].id]});
}

void Scope::note_offset(const ir::Instruction& instruction) {
  constexpr ir::Bits most = 1 << 10;
  const auto is_word = [](ir::Value value) {
    return ir::is_integer(value.type) && ir::width(value.type) == 32;
  };
  const ir::Value operand = instruction.operands[0];
  if (!is_word(operand) || !is_word(instruction.result()) || constant(operand)) return;
  const ir::Bits step = instruction.op == Op::convert ? 0
                        : instruction.op == Op::add   ? constant(instruction.operands[1]).value_or(most)
                                                      : most;
  const Offset before = offset(operand);
  if (before.added + step < most)
    offsets_[instruction.result().id] = {before.base, before.added + word(step)};
}

Scope::Offset Scope::offset(ir::Value value) const {
  return offsets_[value.id].base != 0 ? offsets_[value.id] : Offset{id(value)};
}

// Whether it gives the same for a subnormal operand as for a zero.
bool Scope::ignores_flush(const ir::Instruction& instruction) const {
  const Op op = instruction.op;
  const auto is_normal = [&](ir::Value side) {
    return side.type == Type::f32 && std::isnormal(ir::unpack<float>(constant(side).value_or(0)));
  };
  if (ir::info(op).kind == ir::Kind::comparison) return std::ranges::any_of(instruction.operands, is_normal);
  // These flush their operands themselves, if that product does.
  return op == Op::add || op == Op::sub || op == Op::mul || op == Op::fma;
}

// A root or a reciprocal. A GPU has one instruction for both together, and the driver drops the unused root.
Id Scope::estimate(const ir::Instruction& instruction) {
  const ir::Value operand = instruction.operands.back();
  // Refining is in doubt about any result for a subnormal.
  const Id given = unflushed_[operand.id] != 0 ? unflushed_[operand.id] : id(operand);
  if (instruction.op == Op::sqrt) {
    squares_[instruction.result().id] = given;
    return module_.extended(GLSLstd450Sqrt, Type::f32, {given});
  }
  ensure(constant(instruction.operands[0]) == ir::pack(1.0F), "only a reciprocal is estimated");
  const Id square = squares_[operand.id];
  const Id inverse = square != 0 ? module_.extended(GLSLstd450InverseSqrt, Type::f32, {square})
                                 : module_.emit(spv::Op::OpFDiv, Type::f32,
                                                {module_.constant(Type::f32, ir::pack(1.0F)), given});
  module_.decorate(inverse, spv::Decoration::NoContraction);
  return inverse;
}

Id Scope::operand_id(const ir::Instruction& instruction, ir::Value operand) const {
  if (unflushed_[operand.id] != 0 && ignores_flush(instruction)) return unflushed_[operand.id];
  if (const std::optional<ir::Bits> bits = constant(operand))
    return may_show(instruction.op, *bits) ? shown(operand) : id(operand);
  const bool widens = instruction.op == Op::convert && ir::is_integer(operand.type) &&
                      !is_wide_integer(operand.type) && is_wide_integer(instruction.result().type);
  return widens && facts_[operand.id] != Fact::loaded ? hidden(operand) : id(operand);
}

Id Scope::arithmetic(const ir::Instruction& instruction) const {
  const Type from = instruction.operands[0].type;
  const Type to = instruction.result().type;
  const Op op = instruction.op;
  // A rotation keeps every bit, and is slow with hidden counts. The driver drops the shifts that it replaces.
  const std::optional<Rotation> rotation = rotations_.made_by(instruction);
  if (rotation && is_wide_integer(to) && !hide_results_) {
    const Number whole = number(rotation->value);
    return ((whole << rotation->left) | (whole >> (64 - rotation->left))).id();
  }
  Words operands;
  for (const ir::Value operand : instruction.operands) operands.push_back(operand_id(instruction, operand));
  // NVIDIA's driver decides `abs(x) > -0.5` and `abs(x) >= -abs(x)` without a thought for NaN. It can decide
  // nothing once one side is hidden, which is free for a static one. And lavapipe is wrong about the order of
  // a constant and an i32 that was widened.
  const bool orders_i64 = from == Type::i64 && (instruction.op == Op::lt || instruction.op == Op::le);
  if (orders_i64 || (ir::is_float(from) && to == Type::boolean && instruction.immediate != ir::estimated)) {
    const std::size_t side = function_.is_static(instruction.operands[0]) ? 0 : 1;
    operands[side] = hidden(instruction.operands[side]);
  }
  // NVIDIA's can miscount the bits of a value that was loaded as a byte or a short.
  if (op == Op::popcount || op == Op::leading_zeros || op == Op::trailing_zeros)
    operands[0] = hidden(instruction.operands[0]);
  const Id result = compute(module_, instruction, operands);
  // A driver that sees an integer to be 0 or 1 rewrites its float as it would those constants. And NVIDIA's
  // goes wrong when it merges a high product into a sum that has it several times.
  const bool from_integer = op == Op::convert && ir::is_integer(from) && ir::is_float(to);
  // The bit that a driver takes for a bool must come from this 32-bit sum, and not from the wide integer.
  const bool narrows = op == Op::convert && ir::is_integer(from) && ir::width(from) > ir::width(to);
  const bool hide = from_integer || narrows || op == Op::mul_hi || hide_results_;
  return hide ? parameters_.opaque(to, result) : result;
}

void Scope::where(ir::Value condition, const Module::Block& block) const {
  constant(condition) == ir::Bits{1} ? block() : module_.branch(id(condition), block);
}

Number Scope::where(ir::Value condition, Number value) const {
  return constant(condition) == ir::Bits{1} ? value : value.only_if(id(condition));
}

}  // namespace bridle::spirv
