// The way round for a group in which a line does not hold: a loop over its vectors that computes the indices
// afresh. So the usual way neither computes them nor keeps them in registers, and this code stays small.
#pragma once

#include "backend/llvm/values.hpp"

#include <cstdint>
#include <map>

namespace bridle::cpu {

class Replay {
 public:
  Replay(Group& whole, const Values& values);

  /// Makes the loop. `emit` may use the members below.
  void run(const Mask& active, llvm::Value* first_element, llvm::function_ref<void()> emit);

  Group& vector() { return vector_; }
  llvm::Value* part() const { return part_; }
  llvm::Value* first_element() const { return first_element_; }
  const Mask& active() const { return active_; }
  Parts get(ir::Value value);

 private:
  Parts compute(ir::Value value);

  Group& whole_;
  Group vector_;
  const Values& values_;
  llvm::Value* part_ = nullptr;
  llvm::Value* first_element_ = nullptr;
  Mask active_{};
  std::map<std::uint32_t, Parts> known_;
  unsigned computed_ = 0;
};

}  // namespace bridle::cpu
