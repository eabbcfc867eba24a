#include "backend/spirv/array.hpp"

#include "backend/spirv/shader.hpp"
#include "base/failure.hpp"

namespace bridle::spirv {

using enum spv::Op;
using ir::Type;

Array::Array(Module& module, Id address, std::uint32_t stride)
    : module_(module), address_(address), stride_(stride) {
  ensure(stride == 1 || stride == 4, "an array's values are neither bytes nor words");
}

Id Array::address_of(Id index) const {
  const Id offset =
      module_.emit(OpIMul, Type::u64, {module_.emit(OpUConvert, Type::u64, {index}), module_.u64(stride_)});
  return module_.emit(OpIAdd, Type::u64, {address_, offset});
}

Id Array::byte_type() const {
  module_.require(spv::Capability::StorageBuffer8BitAccess);
  return module_.declare_type(OpTypeInt, {8, 0});
}

Id Array::load(Id index) const {
  if (stride_ == 4) return module_.load(module_.type(Type::u32), address_of(index), 4);
  const Id byte = byte_type();
  return module_.emit(OpUConvert, Type::u32, {module_.load(byte, address_of(index), 1)});
}

void Array::store(Id index, Id bits) const {
  const Id type = stride_ == 4 ? module_.type(Type::u32) : byte_type();
  const Id value = stride_ == 4 ? bits : module_.emit(OpUConvert, type, {bits});
  module_.store(type, address_of(index), stride_, value);
}

Words Array::load_lanes(Id index) const {
  const Id type = stride_ == 4 ? module_.vector_type(max_lanes) : module_.type(Type::u32);
  const Id all = module_.load(type, address_of(index), max_lanes * stride_);
  Words lanes;
  for (std::uint32_t lane = 0; lane < max_lanes; ++lane) {
    lanes.push_back(stride_ == 4 ? module_.emit(OpCompositeExtract, Type::u32, {all, lane})
                                 : module_.emit(OpBitFieldUExtract, Type::u32,
                                                {all, module_.u32(lane * 8), module_.u32(8)}));
  }
  return lanes;
}

void Array::store_lanes(Id index, const Words& lanes) const {
  const Id type = stride_ == 4 ? module_.vector_type(max_lanes) : module_.type(Type::u32);
  Id all = lanes[0];
  if (stride_ == 4) {
    all = module_.emit(OpCompositeConstruct, type, lanes);
  } else {
    for (std::uint32_t lane = 1; lane < max_lanes; ++lane) {
      all = module_.emit(OpBitFieldInsert, type, {all, lanes[lane], module_.u32(lane * 8), module_.u32(8)});
    }
  }
  module_.store(type, address_of(index), max_lanes * stride_, all);
}

}  // namespace bridle::spirv
