// For an array whose length is not known yet, or of which only a portion of a job's elements use a piece.
#pragma once

#include <bridle/array.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace bridle::runtime {

/// Address space for an array of zeros, in which only the pages that are written take memory.
class SparseArray {
 public:
  /// Throws `over_memory`.
  explicit SparseArray(std::uint64_t bytes);

  std::span<std::byte> whole() const { return whole_; }
  /// Lets these bytes have large pages, which would waste memory where little is written.
  void will_fill(std::uint64_t offset, std::uint64_t bytes) const;
  /// At most once. The piece may outlive the rest.
  Array piece(std::uint64_t offset, DataType type, Shape shape);

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* pages) const;
  };
  using Pages = std::unique_ptr<void, Unmap>;

  std::span<std::byte> whole_;
  Pages before_;
  Pages after_;
};

}  // namespace bridle::runtime
