// Memory that shows any access outside it.
#pragma once

#include "support/values.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

namespace bridle::test {

/// The end of an array that touches a protected page.
enum class Guard : std::uint8_t { after, before };

/// Going past the guarded end crashes. A write past the other shows in `surroundings_intact`.
class GuardedArray {
 public:
  /// Holds bytes that are not zero, as an output's old contents must not matter.
  GuardedArray(DataType type, Shape shape, Guard guard);
  /// Holds `values`, and is read-only.
  GuardedArray(const Values& values, Guard guard);
  GuardedArray(const GuardedArray&) = delete;
  GuardedArray& operator=(const GuardedArray&) = delete;
  ~GuardedArray();

  ArrayView view() const { return {bytes_.data(), type_, shape_}; }
  MutableView mutable_view() { return {bytes_.data(), type_, shape_}; }
  bool surroundings_intact() const;

 private:
  DataType type_;
  Shape shape_;
  std::span<std::byte> mapping_;
  std::span<std::byte> open_pages_;
  std::span<std::byte> bytes_;
};

}  // namespace bridle::test
