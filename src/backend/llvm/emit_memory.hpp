// A group's loads, stores, locals and faults.
#pragma once

#include "backend/llvm/cells.hpp"
#include "backend/llvm/frame.hpp"
#include "backend/llvm/lines.hpp"
#include "backend/llvm/neighbours.hpp"
#include "backend/llvm/replay.hpp"

namespace bridle::cpu {

/// A method that takes an instruction writes the op that it is named for.
class Memory {
 public:
  Memory(Frame& frame, const Lines& lines)
      : frame_(frame),
        group_(frame.group),
        code_(frame.code),
        lines_(lines),
        replay_(frame.group, frame.values) {}

  /// `stretch` is null unless the group is in a smooth one. A rough group is one that no stretch would take.
  void begin_group(const Lines::Stretch* stretch, bool is_rough);

  Parts load_own(const ir::Instruction& instruction);
  Parts load(const ir::Instruction& instruction);
  void store(const ir::Instruction& instruction);
  Parts fetch(const ir::Instruction& instruction);
  void put(const ir::Instruction& instruction);
  Parts get_local(const ir::Instruction& instruction);
  void set_local(const ir::Instruction& instruction);
  void fault(const ir::Instruction& instruction);

 private:
  void prefetch(const ir::Buffer& buffer, llvm::Value* start, llvm::Value* first_cell);
  void prefetch_stencils();
  Parts shifted(const Neighbour& neighbour, std::size_t input, Parts loaded);
  Parts load_along(const Line& line, const ir::Instruction& instruction);
  Parts load_anywhere(Group& group, std::size_t input, const Place& place, const Mask& active,
                      bool often_consecutive);
  llvm::Value* has_cells(std::size_t input, llvm::Value* first, std::uint64_t count);
  Parts local_offsets(const Parts& index);
  llvm::Value* local_row(const Parts& index, const Parts& valid);
  void record(Group& group, const Mask& faulting, llvm::Value* first_element, std::uint32_t site,
              llvm::function_ref<Parts()> detail);

  Frame& frame_;
  Group& group_;
  llvm::IRBuilder<>& code_;
  const Lines& lines_;
  Replay replay_;
  Neighbours neighbours_;
};

}  // namespace bridle::cpu
