// The cells of one run of lanes, of n values each, are n runs in memory. *Row* r is the vector that has the
// r-th of those in each of its own runs.
#include "backend/llvm/transposer.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

namespace bridle::cpu {
namespace {

using llvm::Value;

Value* joined(llvm::IRBuilder<>& code, llvm::ArrayRef<Value*> runs) {
  return runs.size() == 1 ? runs[0] : llvm::concatenateVectors(code, runs);
}

}  // namespace

Value* Transposer::shuffle(Value* a, Value* b, Pattern pattern) const {
  llvm::SmallVector<int, 16> sources;
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    const std::uint64_t source = pattern[lane % run_];
    sources.push_back(static_cast<int>(lane - lane % run_ + source % 4 + source / 4 * lanes_));
  }
  return code_.CreateShuffleVector(a, b, sources);
}

// Of three components, place p of row r holds number (r + p) % 3. So a row, or a component out of order, is
// such a blend: place p comes from `three[(turn + p) % 3]`.
Value* Transposer::blend_thirds(const Parts& three, std::uint64_t turn) const {
  return shuffle(shuffle(three[turn % 3], three[(turn + 1) % 3], {0, 5, 2, 3}), three[(turn + 2) % 3],
                 {0, 1, 6, 3});
}

// Between that order and the lanes', either way.
Value* Transposer::sort_third(Value* vector, std::uint64_t component) const {
  return shuffle(vector, vector, {component, (component + 3) % 4, (component + 2) % 4, (component + 1) % 4});
}

// Lane k of each run is from that place in `square[k]`.
Value* Transposer::column(llvm::ArrayRef<Value*> square, std::uint64_t place) const {
  if (run_ == 2) return shuffle(square[0], square[1], {place, place + 4});
  const std::uint64_t pair = place & 2;
  const std::uint64_t odd = place % 2 * 2;
  const Pattern zip{pair, pair + 4, pair + 1, pair + 5};
  Value* const low = shuffle(square[0], square[1], zip);
  return shuffle(low, shuffle(square[2], square[3], zip), {odd, odd + 1, odd + 4, odd + 5});
}

// For each run, the values from `offset` in its first lane's cell.
Value* Transposer::load_runs(Value* first, std::uint64_t step, std::uint64_t offset) const {
  Parts runs;
  for (unsigned lane = 0; lane < lanes_; lane += run_) {
    runs.push_back(code_.CreateAlignedLoad(llvm::FixedVectorType::get(stored_, run_),
                                           group_.at(stored_, first, lane * step + offset),
                                           llvm::Align(stored_->getIntegerBitWidth() / 8)));
  }
  return joined(code_, runs);
}

Value* Transposer::load(Value* first, std::uint64_t step, std::uint64_t component) const {
  Parts rows;
  if (step >= run_) {
    const std::uint64_t start = std::min(component / run_ * run_, step - run_);
    for (unsigned cell = 0; cell < run_; ++cell) rows.push_back(load_runs(first, step, cell * step + start));
    return column(rows, component - start);
  }
  for (std::uint64_t row = 0; row < step; ++row) rows.push_back(load_runs(first, step, row * run_));
  if (step == 2) return shuffle(rows[0], rows[1], {component, component + 2, component + 4, component + 6});
  // Backwards, since a component's row falls as its place rises.
  return sort_third(blend_thirds({rows[0], rows[2], rows[1]}, 3 - component), component);
}

Parts Transposer::rows_of(const Parts& components) const {
  const std::size_t width = components.size();
  Parts rows;
  if (width >= run_) {
    for (unsigned cell = 0; cell < run_; ++cell) {
      for (std::size_t start = 0; start < width; start += run_)
        rows.push_back(column(llvm::ArrayRef(components).slice(start, run_), cell));
    }
  } else if (width == 2) {
    rows.push_back(shuffle(components[0], components[1], {0, 4, 1, 5}));
    rows.push_back(shuffle(components[0], components[1], {2, 6, 3, 7}));
  } else {
    Parts mixed;
    for (std::size_t k = 0; k < width; ++k) mixed.push_back(sort_third(components[k], k));
    for (std::size_t row = 0; row < width; ++row) rows.push_back(blend_thirds(mixed, row));
  }
  return rows;
}

Parts Transposer::cells_of(const Parts& components) const {
  const Parts rows = rows_of(components);
  Parts runs;
  for (unsigned lane = 0; lane < lanes_; lane += run_) {
    for (Value* row : rows)
      runs.push_back(code_.CreateShuffleVector(row, llvm::createSequentialMask(lane, run_, 0)));
  }
  Parts vectors;
  for (std::size_t k = 0; k < runs.size(); k += lanes_ / run_)
    vectors.push_back(joined(code_, llvm::ArrayRef(runs).slice(k, lanes_ / run_)));
  return vectors;
}

}  // namespace bridle::cpu
