// The way round for a group in which a line does not hold: a loop over its vectors that computes the indices
// afresh. So the usual way neither computes them nor keeps them in registers, and this code stays small.
#pragma once

#include "backend/llvm/values.hpp"

#include <cstdint>
#include <map>
#include <vector>

namespace bridle::cpu {

class Replay {
 public:
  Replay(Group& whole, const Values& values);

  /// In a group that `is_rough` replays are the usual way, so what several of them need is computed once.
  void begin_group(bool is_rough);

  /// Makes the loop. `emit` may use the members below.
  void run(const Mask& active, llvm::Value* first_element, llvm::function_ref<void()> emit);

  Group& vector() { return vector_; }
  llvm::Value* part() const { return part_; }
  llvm::Value* first_element() const { return first_element_; }
  const Mask& active() const { return active_; }
  Parts get(ir::Value value);

 private:
  Parts compute(ir::Value value);
  Parts from_stack(ir::Value value);

  Group& whole_;
  Group vector_;
  const Values& values_;
  llvm::Value* part_ = nullptr;
  llvm::Value* first_element_ = nullptr;
  Mask active_{};
  std::map<std::uint32_t, Parts> known_;
  unsigned computed_ = 0;
  std::vector<bool> is_shared_;  // Numbers with several uses, from outside all branches and loops.
  bool is_rough_ = false;
  std::map<std::uint32_t, llvm::Value*> on_stack_;
};

}  // namespace bridle::cpu
