// Cuts a host's own items into batches that fit a memory budget. It needs no runtime and no device, and
// <bridle/bridle.hpp> does not include it. Every sum of bytes stops at 2^64 - 1.
#pragma once

#include <bridle/error.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace bridle {

/// An item's size is the sum of the two.
struct ItemBytes {
  std::uint64_t in = 0;
  std::uint64_t out = 0;
};

/// In bytes.
struct BatchLimits {
  std::uint64_t budget = 0;  ///< No batch is larger.
  /// Only a batch of one item is larger. It is 92% of the budget unless given, and `bad_input` past it.
  std::optional<std::uint64_t> target = std::nullopt;
};

/// The items from `first` up to, but not including, `end`.
struct BatchSpan {
  std::uint64_t index = 0;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t bytes = 0;  ///< In and out together.

  bool operator==(const BatchSpan&) const = default;
};

/// Keeps the items' order, and fills each batch as far as the target allows. An item past the budget throws
/// `over_memory`, with its `index`, its size as `asked`, and the budget as `limit`.
BRIDLE_API std::vector<BatchSpan> pack_batches(std::span<const ItemBytes> items, BatchLimits limits);

/// What `pack_batches` gives or throws for so many equal items, in constant time and memory.
class BRIDLE_API UniformBatches {
 public:
  UniformBatches(std::uint64_t items, ItemBytes each, BatchLimits limits);

  std::uint64_t size() const;
  /// Throws `bad_input` unless the index is below `size()`.
  BatchSpan operator[](std::uint64_t index) const;

 private:
  std::uint64_t items_;
  std::uint64_t item_bytes_;
  std::uint64_t items_in_batch_ = 1;
};

/// Throws `bad_input` unless the spans are numbered from 0, are contiguous and not empty, and cover exactly
/// so many items.
BRIDLE_API void validate_batches(std::span<const BatchSpan> spans, std::uint64_t items);

}  // namespace bridle
