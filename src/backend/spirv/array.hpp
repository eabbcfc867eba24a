// Loads and stores of one array on the device. Every value travels as the u32 that holds its bits.
#pragma once

#include "backend/spirv/module.hpp"

namespace bridle::spirv {

/// Emits into a module that must outlive it. Indices are u32.
class Array {
 public:
  Array(Module& module, Id address, std::uint32_t stride);

  Id load(Id index) const;
  void store(Id index, Id bits) const;

  /// `max_lanes` values in one access, from an index that is a multiple of that.
  Words load_lanes(Id index) const;
  void store_lanes(Id index, const Words& lanes) const;

 private:
  Id address_of(Id index) const;
  Id byte_type() const;

  Module& module_;
  Id address_;
  std::uint32_t stride_;
};

}  // namespace bridle::spirv
