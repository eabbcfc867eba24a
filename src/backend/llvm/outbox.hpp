// What one thread's elements give to one emitter, from the generated code to a Tally.
#pragma once

#include "backend/backend.hpp"
#include "backend/llvm/entry.hpp"

#include <cstddef>
#include <cstdint>
#include <exception>
#include <vector>

namespace bridle::cpu {

/// Columns that grow together.
class Shelf {
 public:
  explicit Shelf(std::vector<std::uint64_t> cell_bytes)
      : cell_bytes_(std::move(cell_bytes)), starts_(cell_bytes_.size()) {}

  std::uint64_t capacity() const { return capacity_; }
  std::byte* const* starts() const { return starts_.data(); }
  std::uint64_t cell_bytes(std::size_t column) const { return cell_bytes_[column]; }

  /// Makes room for `wanted` cells in all, and keeps the first `count`.
  void reserve(std::uint64_t wanted, std::uint64_t count);
  /// The first `count` cells, in memory that has room for `most` at the most.
  std::vector<Array> give(std::uint64_t count, std::uint64_t most);

 private:
  std::vector<Array> copied(std::uint64_t capacity, std::uint64_t count) const;

  std::vector<std::uint64_t> cell_bytes_;
  std::vector<Array> columns_;
  std::vector<std::byte*> starts_;
  std::uint64_t capacity_ = 0;
};

/// The code appends straight to the ordered values if it can, and else to a log that is sorted after each
/// call.
class Outbox : private EmitCursor {
 public:
  Outbox(const Blueprint& blueprint, std::size_t emitter, collect::Room& room);

  /// The most elements in a part, and in a call.
  static std::uint64_t most_in_part(const Blueprint& blueprint, std::size_t emitter);
  static std::uint64_t most_in_call(const Blueprint& blueprint, std::size_t emitter, const backend::Job& job);

  EmitCursor* cursor() { return this; }

  void begin_part(std::uint64_t elements);
  /// Throws what the code's call back could not.
  void end_call(std::uint64_t elements);
  /// For a tally that has its `elements`.
  void end_part(std::uint64_t first_element, backend::Tally& tally);

 private:
  /// Takes room for what is new, or else drops everything.
  void account();
  void extend_log() noexcept;
  void sort_log(std::uint64_t elements);

  std::size_t emitter_;
  std::size_t width_;  // In columns.
  bool in_order_;
  std::uint64_t lanes_;
  std::uint64_t value_bytes_;
  collect::Room& room_;
  Shelf ordered_;
  Shelf log_;
  std::uint64_t sorted_ = 0;  // The values that have gone from the log to `ordered_`.
  std::uint64_t accounted_ = 0;
  std::vector<std::uint64_t> places_;
  std::exception_ptr failure_;
};

}  // namespace bridle::cpu
