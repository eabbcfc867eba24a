// The ops that add to a collector, for one thread.
#pragma once

#include "backend/backend.hpp"
#include "backend/interp/registers.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace bridle::interp {

class Collectors {
 public:
  Collectors(const ir::Kernel& kernel, const backend::Job& job, const std::vector<bool>& copied_tables,
             std::size_t lanes, backend::Tally& tally);

  void reduce(const Step& step);
  void scatter(const Step& step);
  void emit(const Step& step);

  void begin_range(std::uint64_t first) { first_ = first; }
  void end_block(std::size_t lanes);
  void end_range();
  /// Once, after the last range.
  void merge_tables();

 private:
  using Bytes = std::vector<std::byte>;

  // A value waits as a *row*: its columns' cells, one after another.
  struct Emitter {
    std::size_t row_bytes = 0;
    std::vector<Bytes> by_lane;
    Bytes in_order;
  };

  void hand_over(std::size_t emitter);

  const ir::Kernel& kernel_;
  const backend::Job& job_;
  std::uint64_t first_ = 0;
  std::size_t lanes_;
  backend::Tally& tally_;
  Bytes leaves_;
  std::vector<Bytes> own_tables_;  // Empty for one that is too large to have a copy.
  std::vector<Emitter> emitters_;
};

}  // namespace bridle::interp
