// The shader's side of a Packer.
#pragma once

#include "backend/spirv/number.hpp"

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
  Number next_u32() { return {module_, ir::Type::u32, next(ir::Type::u32)}; }
  Number next_u64() { return {module_, ir::Type::u64, next(ir::Type::u64)}; }

  Module& module() const { return module_; }
  Number first() const { return first_; }
  Number allowance() const { return allowance_; }
  Number ledger() const { return ledger_; }
  Number count() const { return count_; }
  Number rounds() const { return rounds_; }
  /// A value, hidden from the driver's folding.
  Id opaque(ir::Type type, Id value) const;

 private:
  Id next_word();

  Module& module_;
  Id pushed_;
  std::uint32_t words_read_ = 0;
  // In the Header's order.
  Number first_ = next_u64();
  Number allowance_ = next_u64();
  Number ledger_ = next_u64();
  Number count_ = next_u32();
  Number rounds_ = next_u32();
  Number zero_ = next_u32();
};

}  // namespace bridle::spirv
