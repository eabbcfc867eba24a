#include "backend/spirv/parameters.hpp"

#include "backend/spirv/arithmetic.hpp"
#include "backend/spirv/interface.hpp"
#include "base/failure.hpp"

namespace bridle::spirv {

using enum spv::Op;
using ir::Type;

Parameters::Parameters(Module& module) : module_(module), pushed_(module.push_constants(pushed_words)) {
  ensure(words_read_ == header_words, "the shader reads another header than the host writes");
}

Id Parameters::next_word() {
  const std::uint32_t index = words_read_++;
  const Id type = module_.type(Type::u32);
  if (index >= pushed_words) {
    return module_.load(type, (ledger_ + (sizeof(Ledger) + (index - pushed_words) * 4)).id(), 4);
  }
  const Id pointer = module_.pointer_type(spv::StorageClass::PushConstant, type);
  return module_.emit(OpLoad, type, {module_.emit(OpAccessChain, pointer, {pushed_, module_.u32(index)})});
}

Id Parameters::next(Type type) {
  Id bits = next_word();
  if (type == Type::boolean) return module_.emit(OpINotEqual, type, {bits, module_.u32(0)});
  if (ir::width(type) == 64) bits = join_halves(module_, bits, next_word());
  return ir::is_float(type) ? module_.emit(OpBitcast, type, {bits}) : bits;
}

Id Parameters::opaque(Type type, Id value) const {
  if (type == Type::boolean) {
    // Not a test for 0, after a branch on which a driver would know the zero, and so see all that is hidden.
    return module_.emit(OpLogicalNotEqual, type, {value, zero_ >= 2});
  }
  if (ir::is_float(type)) {
    const Type bits = ir::unsigned_like(type);
    return module_.emit(OpBitcast, type, {opaque(bits, module_.emit(OpBitcast, bits, {value}))});
  }
  // Not an exclusive or, since two of those cancel once a driver has removed what stood between them.
  return (Number(module_, type, value) + zero_).id();
}

}  // namespace bridle::spirv
