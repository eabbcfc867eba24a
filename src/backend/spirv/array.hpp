// Loads and stores of arrays on the device. A value travels as its bits: a u64 for eight bytes, else a u32.
#pragma once

#include "backend/spirv/number.hpp"
#include "ir/kernel.hpp"

#include <map>

namespace bridle::spirv {

/// Values in a row, which are moved in pieces as wide as their place allows.
class Run {
 public:
  /// `address` is a multiple of the run's bytes past a multiple of 16.
  Run(Number address, std::uint32_t stride, std::uint32_t length);

  /// A piece is loaded once, so every later call must be in the first one's block, or within it.
  Id load(std::uint32_t index);
  void store(const Words& values) const;

 private:
  Id piece_type() const;
  Words load_piece(std::uint32_t piece) const;
  Id make_piece(const Words& values, std::uint32_t piece) const;

  Module& module_;
  Number address_;
  std::uint32_t stride_;
  std::uint32_t length_;
  std::uint32_t piece_bytes_;
  std::map<std::uint32_t, Words> loaded_;  ///< The u32s of each piece.
};

/// Cells of `width` values.
class Array {
 public:
  Array(Number address, std::uint32_t stride, std::uint32_t width)
      : address_(address), stride_(stride), width_(width) {}
  Array(Number address, const ir::Buffer& buffer) : Array(address, buffer.stride(), buffer.width) {}
  Array(Number address, const ir::Collector& collector)
      : Array(address, ir::width(collector.type) / 8, collector.width) {}

  std::uint32_t stride() const { return stride_; }
  std::uint32_t width() const { return width_; }
  std::uint64_t cell_bytes() const { return std::uint64_t{stride_} * width_; }
  ir::Type bits_type() const { return stride_ == 8 ? ir::Type::u64 : ir::Type::u32; }

  Number address(Number cell) const { return address_ + cell.wide() * cell_bytes(); }
  Number address(Number cell, Number component) const { return address(cell) + component * stride_; }

  /// Of the cells from `first`, which is a multiple of their number.
  Run run(Number first, std::uint32_t cells = 1) const { return {address(first), stride_, cells * width_}; }
  /// Of an input's cell if `valid`, and else of the zeros before its first. With `is_uniform`, most of the
  /// choice is made once for all cells.
  Run run_or_zeros(Number cell, Id valid, bool is_uniform) const;
  /// Of one value.
  Run at(Number cell, Number component) const { return {address(cell, component), stride_, 1}; }

 private:
  Number address_;
  std::uint32_t stride_;
  std::uint32_t width_;
};

}  // namespace bridle::spirv
