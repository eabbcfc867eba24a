// What one thread's elements give to one emitter, from the generated code to a Tally.
#pragma once

#include "backend/backend.hpp"
#include "backend/llvm/entry.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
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
  /// Gives the piece the first `piece.count` cells. The shelf may go on after them, in memory that they
  /// share.
  void give(collect::Emitted& piece);
  /// For an empty shelf: starts it again, if all that it gave has been used.
  void rewind();

 private:
  std::vector<Array> copied(std::uint64_t capacity, std::uint64_t count) const;

  std::vector<std::uint64_t> cell_bytes_;
  std::vector<Array> columns_;
  std::vector<std::byte*> starts_;
  std::uint64_t given_ = 0;  // The cells before `starts_`.
  std::uint64_t capacity_ = 0;
  std::shared_ptr<std::atomic<std::uint64_t>> leases_;
};

/// The code appends straight to the ordered values if it can, and else to a log that is sorted after each
/// call.
class Outbox : private EmitCursor {
 public:
  Outbox(const Blueprint& blueprint, std::size_t emitter, const backend::Job& job, backend::Tally& tally);

  /// The most elements in a call.
  static std::uint64_t most_in_call(const Blueprint& blueprint, std::size_t emitter, const backend::Job& job);

  EmitCursor* cursor() { return this; }

  void begin_part(std::uint64_t first_element);
  void begin_call(std::uint64_t elements);
  /// Throws what the code's call back could not.
  void end_call(std::uint64_t elements);
  /// Adds what is in order to the tally. A part ends with this.
  void hand_over();

 private:
  /// Takes room for what is new, or else drops everything.
  void account();
  void make_space(std::uint64_t more);
  void extend_log() noexcept;
  void sort_log(std::uint64_t elements);

  std::size_t emitter_;
  std::size_t width_;  // In columns.
  bool in_order_;
  std::uint64_t lanes_;
  std::uint64_t value_bytes_;
  collect::Room& room_;
  backend::Tally& tally_;
  std::uint64_t shelf_cells_;  // For the next memory of `ordered_`.
  std::uint64_t first_element_ = 0;
  Shelf ordered_;
  Shelf log_;
  std::uint64_t sorted_ = 0;  // The values that have gone from the log to `ordered_`.
  std::uint64_t accounted_ = 0;
  std::vector<std::uint64_t> places_;
  std::exception_ptr failure_;
};

}  // namespace bridle::cpu
