// The shader's side of pack_parameters.
#pragma once

#include "backend/spirv/module.hpp"

#include <cstddef>

namespace bridle::spirv {

/// Emits into a module that must outlive it, at the shader's start, so that what it reads is visible
/// everywhere.
class Parameters {
 public:
  /// Reads the Header.
  explicit Parameters(Module& module);

  /// Reads the parameter after the last one read.
  Id next(ir::Type type);

  Id first() const { return first_; }
  Id end() const { return end_; }
  Id allowance() const { return allowance_; }
  /// The address of the Ledger's byte at `offset`.
  Id in_ledger(std::size_t offset) const;
  /// A value, hidden from the driver's folding.
  Id opaque(ir::Type type, Id value) const;

 private:
  Id next_word();

  Module& module_;
  Id pushed_;
  std::uint32_t words_read_ = 0;
  // In the Header's order.
  Id first_ = next(ir::Type::u32);
  Id end_ = next(ir::Type::u32);
  Id allowance_ = next(ir::Type::u64);
  Id ledger_ = next(ir::Type::u64);
  Id zero_ = next(ir::Type::u32);
};

}  // namespace bridle::spirv
