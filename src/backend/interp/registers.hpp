#pragma once

#include "ir/function.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace bridle::interp {

/// The lanes that are active, in rising order.
using Lanes = std::vector<std::uint8_t>;

/// One row of lanes for each value of a function.
class Registers {
 public:
  Registers() = default;
  Registers(const ir::Function& function, const std::vector<ir::Bits>& statics, std::size_t lanes)
      : lanes_(lanes), rows_(function.values.size() * lanes) {
    for (const ir::Instruction& each : function.prologue.code)
      std::fill_n((*this)[each.result()], lanes, statics[each.result().id]);
  }

  bool empty() const { return rows_.empty(); }
  ir::Bits* operator[](ir::Value value) { return rows_.data() + value.id * lanes_; }

 private:
  std::size_t lanes_ = 0;
  std::vector<ir::Bits> rows_;
};

/// An instruction as a block of elements runs it.
struct Step {
  const ir::Instruction& instruction;
  Registers& registers;
  const Lanes& lanes;
  std::uint64_t first;  ///< The element in lane 0.

  const ir::Bits* operand(std::size_t k) const { return registers[instruction.operands[k]]; }
  ir::Bits* result(std::size_t k = 0) const { return registers[instruction.results[k]]; }
};

}  // namespace bridle::interp
