// Calls the generated code for the parts of a job, with the memory that one thread needs for that.
#pragma once

#include "backend/backend.hpp"
#include "backend/host/caller.hpp"
#include "backend/llvm/block.hpp"
#include "backend/llvm/outbox.hpp"
#include "base/deep_stack.hpp"

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace bridle::cpu {

/// What is settled for a whole job.
struct Setup {
  Setup(const Blueprint& blueprint, Entry entry, const backend::Job& job);

  const Blueprint& blueprint;
  Entry entry;
  const backend::Job& job;
  std::vector<std::uint64_t> slots;             ///< Without what differs among threads and calls.
  std::vector<unsigned> copies;                 ///< By choose_copies.
  std::uint64_t part = std::uint64_t{1} << 18;  ///< The most elements in one: whole groups.
  std::uint64_t call;                           ///< Likewise.
  bool streams;
};

/// For one thread at a time.
class Runner {
 public:
  explicit Runner(const Setup& setup);

  backend::Tally run(backend::Range range, backend::Allowance allowance);

  /// Its copies of a table.
  std::vector<const std::byte*> bins(std::size_t table) const;

 private:
  backend::Tally run_part(backend::Range range, backend::Allowance allowance);
  std::optional<std::uint64_t> first_streamed(backend::Range range) const;
  void run_streamed(std::uint64_t first, std::uint64_t end, std::uint64_t pause);
  void run_until(std::uint64_t end, std::uint64_t pause, bool streams);
  void prepare_host_calls();
  void pad_outputs();
  void keep_padded_outputs(std::uint64_t first);
  void run_padded(std::uint64_t elements);
  void call(std::uint64_t groups, std::uint64_t live_lanes, std::uint64_t pause, bool streams);
  void add_totals(std::uint64_t groups, std::uint64_t leaves_in_group);
  const std::byte* own_input(std::size_t k) const;
  std::byte* output(std::size_t k, std::uint64_t element) const;

  const Setup& setup_;
  const ir::Kernel& kernel_;
  SlotLayout layout_;
  std::uint64_t lanes_;
  std::vector<std::uint64_t> slots_;
  std::optional<Block> locals_;
  std::vector<Block> totals_;
  std::vector<Block> bins_;
  std::deque<Outbox> outboxes_;
  std::optional<host::Caller> hosts_;
  // A group's cells of each own input and each output, for a group that is short of elements or cut.
  std::vector<Block> padded_inputs_;
  std::vector<Block> padded_outputs_;

  // Of the part that is running.
  std::uint64_t next_ = 0;
  std::uint64_t budget_ = 0;
  Outcome outcome_;
  backend::Tally tally_;
  std::optional<DeepStack> stack_;
};

}  // namespace bridle::cpu
