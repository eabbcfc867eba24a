// Moves a group's values between vectors and arrays of packed cells. Values are bits, as in ir/op.hpp.
#pragma once

#include "backend/llvm/group.hpp"
#include "backend/llvm/transposer.hpp"

#include <cstdint>

namespace bridle::cpu {

/// The operands of a `load`, `fetch`, `put` or `scatter`.
struct Place {
  Parts cell;
  Parts valid;
  Parts component;
};

/// Lanes whose values are at most this far apart are read by whole vectors and shuffles.
inline constexpr std::uint64_t most_shuffled_step = 8;

class Cells {
 public:
  /// `stride` is a stored value's bytes, and `width` a cell's values.
  Cells(Group& group, unsigned stride, std::uint32_t width)
      : group_(group),
        code_(group.code),
        stored_(code_.getIntNTy(8 * stride)),
        stride_(stride),
        width_(width) {}
  Cells(Group& group, const ir::Buffer& buffer) : Cells(group, buffer.stride(), buffer.width) {}

  llvm::Type* stored_type() const { return stored_; }
  llvm::Value* address(llvm::Value* start, llvm::Value* cell) const;
  /// Each lane's distance in values from the array's start. They are i32s where that is sure to do.
  Parts offsets(const Place& place) const;

  /// Lane k reads value `k * step + component`. All the `lanes * step` values from `first` must be there.
  Parts load_evenly(llvm::Value* first, std::uint64_t step, std::uint64_t component) const;
  /// At a uniform place.
  llvm::Value* load_one(llvm::Value* start, const Place& place) const;
  /// The lanes that are not wanted read a value that is there, which may be the one at `start`.
  Parts gather(llvm::Value* start, const Place& place, const Mask& wanted) const;
  /// Bits from stored values.
  Parts widened(const Parts& stored) const;

  /// Stores one vector's consecutive cells, given a vector for each component.
  void store(llvm::Value* first, llvm::ArrayRef<llvm::Value*> components, bool streams = false) const;
  void scatter(llvm::Value* start, const Parts& offsets, const Parts& bits, const Mask& wanted) const;

 private:
  std::uint64_t stored_mask() const { return llvm::maskTrailingOnes<std::uint64_t>(8 * stride_); }
  bool goes_by_runs() const;
  Transposer transposer() const;
  llvm::Type* packed_type(std::uint64_t values) const;
  llvm::Value* interleave(llvm::ArrayRef<llvm::Value*> components) const;
  Parts zipped(llvm::ArrayRef<llvm::Value*> components) const;

  Group& group_;
  llvm::IRBuilder<>& code_;
  llvm::Type* stored_;
  unsigned stride_;
  std::uint32_t width_;
};

}  // namespace bridle::cpu
