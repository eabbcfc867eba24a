#include "backend/llvm/cells.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <bit>

namespace bridle::cpu {

using llvm::Value;

Value* Cells::address(Value* start, Value* cell) const {
  return group_.at(llvm::ArrayType::get(stored_, width_), start, cell);
}

Parts Cells::widened(const Parts& stored) const {
  return group_.resize(stored, code_.getIntNTy(std::max(32U, 8 * stride_)));
}

Parts Cells::offsets(const Place& place) const {
  if (width_ == 1) return group_.spread(place.cell);
  if (constant_in(place.cell) == 0U) return group_.spread(place.component);
  const Parts cell = group_.spread(group_.resize(place.cell, code_.getInt64Ty()));
  const Parts component = group_.spread(group_.resize(place.component, code_.getInt64Ty()));
  return group_.each([&](unsigned part) {
    return code_.CreateAdd(code_.CreateMul(cell[part], llvm::ConstantInt::get(cell[part]->getType(), width_)),
                           component[part]);
  });
}

bool Cells::goes_by_runs() const { return group_.shape.extension == Extension::avx2 && stride_ >= 4; }

Transposer Cells::transposer() const { return {group_, stored_, goes_by_runs() ? 16 / stride_ : 4}; }

// The type of a vector in which each lane has so many narrow values, if there is one. Shifts then do for
// shuffles.
llvm::Type* Cells::packed_type(std::uint64_t values) const {
  const std::uint64_t bytes = values * stride_;
  const bool fits = values > 1 && (bytes == 2 || bytes == 4) && std::endian::native == std::endian::little;
  return fits ? group_.vector_type(code_.getIntNTy(8 * bytes)) : nullptr;
}

Parts Cells::load_evenly(Value* first, std::uint64_t step, std::uint64_t component) const {
  const unsigned lanes = group_.shape.vector_lanes;
  const llvm::Align align(stride_);
  if (step == 0)
    return group_.spread(widened({code_.CreateLoad(stored_, group_.at(stored_, first, component))}));
  return widened(group_.each([&](unsigned part) -> Value* {
    Value* start = group_.at(stored_, first, std::uint64_t{part} * lanes * step);
    if (llvm::Type* packed = packed_type(step)) {
      Value* words = code_.CreateZExt(code_.CreateAlignedLoad(packed, start, align),
                                      group_.vector_type(code_.getInt32Ty()));
      return code_.CreateAnd(code_.CreateLShr(words, component * stride_ * 8), stored_mask());
    }
    if (step <= (goes_by_runs() ? 1 : most_shuffled_step)) {
      Value* all = code_.CreateAlignedLoad(llvm::FixedVectorType::get(stored_, lanes * step), start, align);
      return step == 1 ? all : code_.CreateShuffleVector(all, llvm::createStrideMask(component, step, lanes));
    }
    if (step <= most_transposed) return transposer().load(start, step, component);
    llvm::SmallVector<std::uint32_t, 16> distances;
    for (unsigned lane = 0; lane < lanes; ++lane) distances.push_back(lane * step + component);
    return code_.CreateMaskedGather(
        group_.vector_type(stored_),
        code_.CreateGEP(stored_, start,
                        llvm::ConstantDataVector::get(code_.getContext(), llvm::ArrayRef(distances))),
        align);
  }));
}

// Choosing the address, not the value, lets the load be a broadcast.
Value* Cells::load_one(Value* start, const Place& place) const {
  const auto unless_invalid = [&](Value* at) {
    if (constant_in(place.valid) == 1U) return at;
    return code_.CreateSelect(place.valid[0], at, group_.constant_bytes("zeros", cache_line, {}));
  };
  // The components of a small cell share one choice.
  const bool shares = constant_in(place.component).value_or(cache_line) < cache_line / stride_;
  Value* cell = address(start, place.cell[0]);
  Value* at = group_.at(stored_, shares ? unless_invalid(cell) : cell, place.component[0]);
  return widened({code_.CreateLoad(stored_, shares ? at : unless_invalid(at))})[0];
}

// Without a mask, a gather that becomes scalar loads needs no branches.
Parts Cells::gather(Value* start, const Place& place, const Mask& wanted) const {
  Place rest = place;
  if (is_uniform(place.cell) && constant_in(place.cell) != 0U) {
    start = code_.CreateSelect(group_.any(wanted), address(start, place.cell[0]), start);
    rest.cell = {code_.getInt32(0)};
  }
  const Parts distances = offsets(rest);
  const Parts safe = group_.blend(wanted.vectors, distances,
                                  {llvm::Constant::getNullValue(distances[0]->getType()->getScalarType())});
  if (group_.shape.gathers && stride_ >= 4) {
    return group_.each([&](unsigned part) {
      return code_.CreateMaskedGather(group_.vector_type(stored_),
                                      code_.CreateGEP(stored_, start, safe[part]), llvm::Align(stride_));
    });
  }
  // LLVM's own stand-in would compute whole addresses in vectors, and extract each.
  const auto offset_in = group_.by_lane(safe, Group::Scratch::places);
  const unsigned lanes = group_.shape.vector_lanes;
  return widened(group_.each([&](unsigned part) {
    Value* vector = llvm::Constant::getNullValue(group_.vector_type(stored_));
    for (unsigned lane = 0; lane < lanes; ++lane) {
      Value* at = group_.at(stored_, start, offset_in(code_.getInt64(std::uint64_t{part} * lanes + lane)));
      vector = code_.CreateInsertElement(vector, code_.CreateLoad(stored_, at), lane);
    }
    return vector;
  }));
}

Value* Cells::interleave(llvm::ArrayRef<Value*> components) const {
  if (llvm::Type* packed = packed_type(components.size())) {
    Value* words = llvm::Constant::getNullValue(components[0]->getType());
    for (std::size_t k = 0; k < components.size(); ++k)
      words = code_.CreateOr(code_.CreateShl(code_.CreateAnd(components[k], stored_mask()), k * stride_ * 8),
                             words);
    return code_.CreateBitCast(
        code_.CreateTrunc(words, packed),
        llvm::FixedVectorType::get(stored_, group_.shape.vector_lanes * components.size()));
  }
  llvm::SmallVector<Value*, most_interleaved> stored;
  for (Value* component : components)
    stored.push_back(code_.CreateTrunc(component, group_.vector_type(stored_)));
  if (stored.size() == 1) return stored[0];
  return code_.CreateShuffleVector(llvm::concatenateVectors(code_, stored),
                                   llvm::createInterleaveMask(group_.shape.vector_lanes, stored.size()));
}

// Each round zips the first half of the vectors with the second.
Parts Cells::zipped(llvm::ArrayRef<Value*> components) const {
  const unsigned lanes = group_.shape.vector_lanes;
  const llvm::SmallVector<int, 16> zip = llvm::createInterleaveMask(lanes, 2);
  Parts vectors = group_.resize(Parts(components), stored_);
  for (std::size_t round = 1; round < components.size(); round *= 2) {
    Parts next;
    for (std::size_t k = 0; k < vectors.size(); ++k) {
      next.push_back(code_.CreateShuffleVector(vectors[k / 2], vectors[(k + vectors.size()) / 2],
                                               llvm::ArrayRef(zip).slice(k % 2 * lanes, lanes)));
    }
    vectors = next;
  }
  return vectors;
}

void Cells::store(Value* first, llvm::ArrayRef<Value*> components, bool streams) const {
  const unsigned lanes = group_.shape.vector_lanes;
  if (is_stored_by_vectors(width_)) {
    const llvm::Align align(streams ? std::min(stride_ * lanes, cache_line) : stride_);
    const bool by_runs = goes_by_runs() && width_ > 1 && (stride_ == 4 || width_ % 2 == 0);
    const Parts vectors = by_runs                      ? transposer().cells_of(Parts(components))
                          : width_ <= most_interleaved ? Parts{interleave(components)}
                                                       : zipped(components);
    for (std::size_t k = 0; k < vectors.size(); ++k) {
      llvm::StoreInst* stored =
          code_.CreateAlignedStore(vectors[k], group_.at(stored_, first, k * lanes), align);
      if (!streams) continue;
      stored->setMetadata(
          llvm::LLVMContext::MD_nontemporal,
          llvm::MDNode::get(code_.getContext(), llvm::ConstantAsMetadata::get(code_.getInt32(1))));
    }
    return;
  }
  // Any other cell is stored a few components at a time.
  for (std::uint32_t done = 0, count = 0; done < width_; done += count) {
    count = std::bit_floor(std::min(width_ - done, most_interleaved));
    Value* runs = interleave(components.slice(done, count));
    for (unsigned lane = 0; lane < lanes; ++lane) {
      code_.CreateAlignedStore(
          code_.CreateShuffleVector(runs, llvm::createSequentialMask(lane * count, count, 0)),
          group_.at(stored_, first, std::uint64_t{lane} * width_ + done), llvm::Align(stride_));
    }
  }
}

void Cells::scatter(Value* start, const Parts& offsets, const Parts& bits, const Mask& wanted) const {
  const Parts stored = group_.spread(group_.resize(bits, stored_));
  if (group_.shape.mask_registers && stride_ >= 4) {
    for (unsigned part = 0; part < group_.shape.vectors; ++part) {
      code_.CreateMaskedScatter(stored[part], code_.CreateGEP(stored_, start, offsets[part]),
                                llvm::Align(stride_), wanted.vectors[part]);
    }
    return;
  }
  const auto offset_in = group_.by_lane(offsets, Group::Scratch::places);
  const auto value_in = group_.by_lane(stored, Group::Scratch::values);
  group_.for_each_lane_unrolled(wanted, [&](Value* lane) {
    Value* at = group_.at(stored_, start, offset_in(lane));
    code_.CreateStore(value_in(lane), at);
  });
}

}  // namespace bridle::cpu
