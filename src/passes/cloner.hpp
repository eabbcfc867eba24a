// Repeats instructions within their own function.
#pragma once

#include "ir/function.hpp"

#include <cstdint>
#include <span>
#include <unordered_map>

namespace bridle::passes {

/// Remembers what stands for each value in the latest copy. The function must outlive it.
class Cloner {
 public:
  explicit Cloner(ir::Function& function) : function_(function) {}

  ir::Value fresh(ir::Type type);
  ir::Value constant(ir::Type type, ir::Bits bits);

  void rename(std::span<ir::Value> values) const;
  ir::Values renamed(ir::Values values) const;
  /// From now on, `names` stand for what `meanings` do now.
  void alias(const ir::Values& names, ir::Values meanings);
  void define_afresh(ir::Values& values);
  /// Gives a copy of an instruction values of its own, in its regions too.
  void make_distinct(ir::Instruction& copy);

 private:
  ir::Function& function_;
  std::unordered_map<std::uint32_t, ir::Value> names_;
};

}  // namespace bridle::passes
