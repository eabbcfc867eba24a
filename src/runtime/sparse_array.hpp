// Lets a portion of a job use the whole job's indices, without the whole job's memory.
#pragma once

#include <bridle/array.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace bridle::runtime {

/// Address space for a whole array of zeros, in which only the pages that are written take memory. One piece
/// of it is an Array, which may outlive the rest.
class SparseArray {
 public:
  /// Of the piece. Large pages suit only one that is written all over.
  enum class Fill : std::uint8_t { dense, patchy };

  /// The piece starts `offset` bytes into the whole. Throws `over_memory`.
  SparseArray(std::uint64_t whole_bytes, std::uint64_t offset, DataType type, Shape shape, Fill fill);
  SparseArray(const SparseArray&) = delete;
  SparseArray& operator=(const SparseArray&) = delete;
  ~SparseArray() = default;

  std::span<std::byte> whole() const { return whole_; }
  const Array& piece() const { return piece_; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* pages) const;
  };
  using Pages = std::unique_ptr<void, Unmap>;

  Array map(std::uint64_t whole_bytes, std::uint64_t offset, DataType type, Shape shape, Fill fill);

  std::span<std::byte> whole_;
  Pages before_;
  Pages after_;
  Array piece_;
};

}  // namespace bridle::runtime
