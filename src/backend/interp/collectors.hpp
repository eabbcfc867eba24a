// The ops that add to a collector, for one range of elements.
#pragma once

#include "backend/backend.hpp"
#include "backend/interp/registers.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace bridle::interp {

class Collectors {
 public:
  /// `lanes` is a power of two, and every block starts at a multiple of it.
  Collectors(const ir::Kernel& kernel, const backend::Job& job, backend::Range range, std::size_t lanes,
             backend::Tally& tally);

  void reduce(const Step& step);
  void scatter(const Step& step);
  void emit(const Step& step);

  void end_block();
  void end_range();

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
  backend::Range range_;
  std::size_t lanes_;
  backend::Tally& tally_;
  Bytes leaves_;
  std::vector<Bytes> own_tables_;  // Empty for one that is too large to have a copy.
  std::vector<Emitter> emitters_;
};

}  // namespace bridle::interp
