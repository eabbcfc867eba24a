// Puts what a job's parts emit in order, as they come back.
#pragma once

#include "backend/backend.hpp"
#include "runtime/sparse_array.hpp"

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace bridle::runtime {

/// A piece has an allocation for each column, and a job may have millions of parts. So small pieces are
/// joined as soon as all before them are in, which keeps the memory near that of the values themselves. Once
/// an emitter has many values, each piece goes straight to its place in the result, while it is still in a
/// cache.
class EmittedInOrder {
 public:
  /// The kernel must outlive it. No more than `most_bytes` can be emitted.
  EmittedInOrder(const ir::Kernel& kernel, std::uint64_t first_element, std::uint64_t most_bytes)
      : kernel_(kernel),
        most_bytes_(most_bytes),
        next_element_(first_element),
        gathered_(kernel.emitters.size()),
        results_(kernel.emitters.size()) {}

  /// For every part, with the elements that it ran. Thread-safe.
  void add(backend::Range ran, std::vector<collect::Emitted> pieces);

  /// Once every element is in. Each emitter's pieces are in order.
  std::vector<collect::Emitted> take();

 private:
  struct Early {
    std::uint64_t end;
    std::vector<collect::Emitted> pieces;
  };

  struct Gathered {
    std::uint64_t first_element = 0;
    std::uint64_t count = 0;
    std::vector<std::vector<std::byte>> columns;
  };

  struct Result {
    std::uint64_t count = 0;  // So far, wherever they are.
    bool is_tried = false;
    std::vector<SparseArray> columns;
  };

  struct Move {
    collect::Emitted piece;
    std::uint64_t place;
  };

  void append(collect::Emitted piece, std::vector<Move>& moves);
  void gather(collect::Emitted piece);
  void seal(std::size_t emitter);
  void reserve(std::size_t emitter, std::vector<Move>& moves);
  std::uint64_t most_values(std::size_t emitter) const;

  const ir::Kernel& kernel_;
  const std::uint64_t most_bytes_;
  std::mutex mutex_;
  std::uint64_t next_element_;
  std::map<std::uint64_t, Early> early_;  // By first element.
  std::vector<Gathered> gathered_;        // By emitter.
  std::vector<Result> results_;           // Likewise.
  std::vector<collect::Emitted> pieces_;
};

}  // namespace bridle::runtime
