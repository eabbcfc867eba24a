// What elements emit, on its way from a backend to the result.
#pragma once

#include <bridle/array.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace bridle::collect {

/// The bytes that a job may still emit. Thread-safe.
///
/// A part must have taken the bytes of all that it emitted when it ends, and never more. It takes them often
/// enough that what it holds untaken stays small. Once they are refused it drops what it emits, and runs on,
/// since its work may yet pass the budget.
class Room {
 public:
  explicit Room(std::uint64_t bytes) : limit_(bytes) {}

  bool take(std::uint64_t bytes) {
    if (bytes > limit_ || taken_.fetch_add(bytes) > limit_ - bytes) overflowed_ = true;
    return !overflowed_;
  }
  std::uint64_t limit() const { return limit_; }
  std::uint64_t taken() const { return taken_; }
  bool overflowed() const { return overflowed_; }

  /// For a part that failed, and will run again.
  void give_back(std::uint64_t bytes) { taken_ -= bytes; }
  /// For a job that starts again.
  void empty() { taken_ = 0; }

 private:
  std::uint64_t limit_;
  std::atomic<std::uint64_t> taken_ = 0;
  std::atomic<bool> overflowed_ = false;
};

/// Values in order. Pieces with the same `first_element` keep the order that they have in their Tally.
struct Emitted {
  std::size_t emitter = 0;
  std::uint64_t first_element = 0;  ///< Of the range that they came from.
  std::uint64_t count = 0;
  /// Each has `count` packed cells from `first_cell`, whatever its own type and shape. Pieces may share them.
  std::vector<Array> columns;
  std::uint64_t first_cell = 0;
  std::shared_ptr<void> lease;  ///< Once it has gone, whoever made the columns may write them again.

  std::span<const std::byte> values(std::size_t column, std::uint64_t cell_bytes) const {
    return {static_cast<const std::byte*>(columns[column].data()) + first_cell * cell_bytes,
            count * cell_bytes};
  }
};

}  // namespace bridle::collect
