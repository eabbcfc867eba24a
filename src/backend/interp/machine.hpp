#pragma once

#include "backend/backend.hpp"
#include "backend/host/caller.hpp"
#include "backend/interp/collectors.hpp"
#include "backend/interp/memory.hpp"

#include <cstdint>
#include <vector>

namespace bridle::interp {

/// What is settled for a whole job.
struct Task {
  Task(const ir::Kernel& kernel, const ir::Function& entry, const backend::Job& job);

  const ir::Kernel& kernel;
  const ir::Function& entry;
  const backend::Job& job;
  std::vector<ir::Bits> statics;
  std::size_t width;                ///< The elements that run side by side: a power of two.
  std::uint64_t thread_bytes;       ///< Of a thread's locals and copies of tables.
  std::vector<bool> copied_tables;  ///< Those of which each thread has its own.
};

/// Runs parts, for one thread at a time.
class Machine {
 public:
  explicit Machine(const Task& task);

  backend::Tally run(backend::Range range, backend::Allowance allowance);
  /// Adds its copies of tables to the job's.
  void merge_tables() { collectors_.merge_tables(); }

 private:
  // Asked at turns and calls, since a block is narrow enough to be quick at the rest.
  bool gives_up() { return abandoned_ = tally_.work > budget_ || hosts_.is_cancelled(tally_.work); }
  void run(const ir::Region& region, Registers& registers, Lanes& lanes,
           const ir::Instruction* loop = nullptr);
  void perform(const Step& step);
  void count(const Step& step);
  void call_host(const Step& step);
  void write(const Step& step);
  void fault(const Step& step);
  void note(const std::optional<backend::Fault>& fault);
  void branch(const ir::Instruction& instruction, Registers& registers, Lanes if_false);
  void repeat(const ir::Instruction& loop, Registers& registers, Lanes lanes);
  void call(const ir::Instruction& instruction, Registers& registers, Lanes lanes);

  const Task& task_;
  Registers entry_;
  std::vector<Registers> callees_;  // There is no recursion, so each library function needs one set.
  backend::Tally tally_;
  Memory memory_;
  Collectors collectors_;
  host::Caller hosts_;

  // Of the block that is running.
  std::uint64_t budget_ = 0;
  std::uint64_t first_ = 0;  // The element in lane 0.
  Lanes live_;               // The lanes that are elements.
  bool abandoned_ = false;
};

}  // namespace bridle::interp
