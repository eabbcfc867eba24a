// Moves values between cells and lanes. It shuffles only within *runs* of two or four lanes, since below
// AVX-512 a shuffle that leaves its 16 bytes is several times dearer.
#pragma once

#include "backend/llvm/group.hpp"

#include <array>
#include <cstdint>

namespace bridle::cpu {

class Transposer {
 public:
  Transposer(Group& group, llvm::Type* stored, unsigned run)
      : group_(group), code_(group.code), stored_(stored), lanes_(group.shape.vector_lanes), run_(run) {}

  /// One vector, whose lane k is value `k * step + component` from `first`. The step is 2 or more. The other
  /// components share its loads.
  llvm::Value* load(llvm::Value* first, std::uint64_t step, std::uint64_t component) const;

  /// The vectors that hold the cells in the order of memory. The components are fewer than a run's lanes, or
  /// a multiple of them.
  Parts cells_of(const Parts& components) const;

 private:
  /// For each lane of a run: 0 to 3 from the first vector's run, or 4 to 7 from the second's.
  using Pattern = std::array<std::uint64_t, 4>;

  llvm::Value* shuffle(llvm::Value* a, llvm::Value* b, Pattern pattern) const;
  llvm::Value* blend_thirds(const Parts& three, std::uint64_t turn) const;
  llvm::Value* sort_third(llvm::Value* vector, std::uint64_t component) const;
  llvm::Value* column(llvm::ArrayRef<llvm::Value*> square, std::uint64_t place) const;
  llvm::Value* load_runs(llvm::Value* first, std::uint64_t step, std::uint64_t offset) const;
  Parts rows_of(const Parts& components) const;

  Group& group_;
  llvm::IRBuilder<>& code_;
  llvm::Type* stored_;
  unsigned lanes_;
  unsigned run_;
};

}  // namespace bridle::cpu
