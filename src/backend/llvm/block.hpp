#pragma once

#include "backend/llvm/entry.hpp"

#include <cstddef>
#include <cstdint>

namespace bridle::cpu {

/// Throws `over_memory`. Large ones take memory only where they are touched.
inline Array zeroed_bytes(std::uint64_t count) { return {DataType::u8, {static_cast<std::int64_t>(count)}}; }

inline std::byte* bytes_of(const Array& array) { return static_cast<std::byte*>(array.data()); }

/// Zeros in cache lines of their own.
class Block {
 public:
  explicit Block(std::uint64_t bytes) : memory_(zeroed_bytes(bytes + std::uint64_t{2} * cache_line)) {}

  std::byte* data() const { return bytes_of(memory_) + -as_slot(memory_.data()) % cache_line; }

 private:
  Array memory_;
};

}  // namespace bridle::cpu
