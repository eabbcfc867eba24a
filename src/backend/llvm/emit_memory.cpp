#include "backend/llvm/emit_memory.hpp"

namespace bridle::cpu {

using llvm::Value;

void Memory::begin_group(Value* offset, Value* first_element) {
  offset_ = offset;
  first_element_ = first_element;
}

Value* Memory::slot(std::size_t index, llvm::Type* type) {
  return code_.CreateLoad(type, code_.CreateConstGEP1_64(code_.getInt64Ty(), arguments_.slots, index));
}

Value* Memory::address(const ir::Buffer& buffer, Value* start, Value* index, unsigned part) {
  Value* first = code_.CreateGEP(stored_type(buffer), start, code_.CreateZExt(index, code_.getInt64Ty()));
  return code_.CreateConstGEP1_32(stored_type(buffer), first, part * group_.shape.vector_lanes);
}

Value* Memory::widened(Value* stored) {
  return code_.CreateZExt(stored, stored->getType()->getWithNewBitWidth(32));
}

Parts Memory::load_consecutive(const ir::Buffer& buffer, Value* start, Value* index) {
  return group_.each([&](unsigned part) {
    return widened(code_.CreateAlignedLoad(group_.vector_type(stored_type(buffer)),
                                           address(buffer, start, index, part),
                                           llvm::Align(buffer.stride())));
  });
}

Parts Memory::load_own(std::size_t input) {
  return load_consecutive(kernel_.inputs[input], slot(layout_.own_input(input), code_.getPtrTy()), offset_);
}

// The other lanes read the first value. Where a gather becomes scalar loads, they then need no branches.
Parts Memory::gather(const ir::Buffer& buffer, Value* start, const Parts& index, const Mask& wanted) {
  const Parts safe = group_.blend(wanted.vectors, index, {code_.getInt32(0)});
  return group_.each([&](unsigned part) {
    return widened(code_.CreateMaskedGather(group_.vector_type(stored_type(buffer)),
                                            code_.CreateGEP(stored_type(buffer), start, safe[part]),
                                            llvm::Align(buffer.stride())));
  });
}

Parts Memory::load(std::size_t input, const Parts& index, const Parts& valid, const Mask& active,
                   bool often_consecutive) {
  const ir::Buffer& buffer = kernel_.inputs[input];
  Value* start = slot(layout_.input(input), code_.getPtrTy());
  Value* zero = code_.getInt32(0);
  if (is_uniform(index) && is_uniform(valid)) {
    Value* at = address(buffer, start, code_.CreateSelect(valid[0], index[0], zero), 0);
    return {code_.CreateSelect(valid[0], widened(code_.CreateLoad(stored_type(buffer), at)), zero)};
  }

  const Parts indices = group_.spread(index);
  const Parts loaded = group_.variable(group_.spread({zero}));
  const auto scattered = [&] {
    group_.write(loaded, gather(buffer, start, indices, group_.where(active, valid)));
  };
  if (often_consecutive) {
    Value* first = code_.CreateExtractElement(indices[0], std::uint64_t{0});
    const Parts expected = group_.rising(first);
    Value* differences = llvm::Constant::getNullValue(expected[0]->getType());
    for (unsigned part = 0; part < group_.shape.vectors; ++part) {
      differences = code_.CreateOr(code_.CreateXor(indices[part], expected[part]), differences);
    }
    Value* end =
        code_.CreateAdd(code_.CreateZExt(first, code_.getInt64Ty()), code_.getInt64(group_.shape.lanes()));
    Value* outside = code_.CreateICmpUGT(end, slot(layout_.input_length(input), code_.getInt64Ty()));
    group_.either(code_.CreateOr(code_.CreateIsNotNull(code_.CreateOrReduce(differences)), outside), false,
                  scattered, [&] { group_.write(loaded, load_consecutive(buffer, start, first)); });
  } else {
    scattered();
  }
  return group_.blend(valid, group_.read(loaded), {zero});
}

void Memory::store(std::size_t output, const Parts& bits) {
  const ir::Buffer& buffer = kernel_.outputs[output];
  Value* start = slot(layout_.output(output), code_.getPtrTy());
  const Parts value = group_.spread(bits);
  const auto store_all = [&](bool streams) {
    for (unsigned part = 0; part < group_.shape.vectors; ++part) {
      llvm::StoreInst* stored = code_.CreateAlignedStore(
          code_.CreateTrunc(value[part], group_.vector_type(stored_type(buffer))),
          address(buffer, start, offset_, part),
          llvm::Align(std::uint64_t{buffer.stride()} * (streams ? group_.shape.vector_lanes : 1)));
      if (!streams) continue;
      stored->setMetadata(
          llvm::LLVMContext::MD_nontemporal,
          llvm::MDNode::get(code_.getContext(), llvm::ConstantAsMetadata::get(code_.getInt32(1))));
    }
  };
  group_.either(arguments_.streams, false, [&] { store_all(true); }, [&] { store_all(false); });
}

// Only a strictly lower element replaces the record, so an element's first fault stays.
void Memory::fault(const Parts& condition, const Mask& active, std::uint32_t site, const Parts& detail) {
  const Mask faulting = is_uniform(condition) ? active : group_.where(active, condition);
  group_.only_if(is_uniform(condition) ? condition[0] : group_.any(faulting), true, [&] {
    llvm::Type* word = code_.getInt32Ty();
    const auto field = [&](std::size_t offset) {
      return code_.CreateConstGEP1_64(code_.getInt8Ty(), arguments_.fault, offset);
    };
    Value* lane = code_.CreateTrunc(
        code_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, faulting.bits, code_.getTrue()), word);
    Value* element = code_.CreateAdd(first_element_, lane);
    group_.only_if(
        code_.CreateICmpULT(element, code_.CreateLoad(word, field(offsetof(FaultRecord, element)))), false,
        [&] {
          Value* in_lane = detail[0];
          if (!is_uniform(detail)) {
            llvm::Type* vector = group_.vector_type(word);
            if (details_ == nullptr) details_ = group_.stack_array(vector, group_.shape.vectors);
            for (unsigned part = 0; part < detail.size(); ++part)
              code_.CreateStore(detail[part], code_.CreateConstGEP1_32(vector, details_, part));
            in_lane = code_.CreateLoad(word, code_.CreateGEP(word, details_, lane));
          }
          code_.CreateStore(element, field(offsetof(FaultRecord, element)));
          code_.CreateStore(code_.getInt32(site), field(offsetof(FaultRecord, site)));
          code_.CreateStore(in_lane, field(offsetof(FaultRecord, detail)));
        });
  });
}

}  // namespace bridle::cpu
