// Copies between callers' views and packed arrays of the same type.
#pragma once

#include "collect/workers.hpp"
#include "runtime/layout.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace bridle::runtime {

/// They are made together, a share of each at a time, so that the fields of a struct are copied while it is
/// in the cache. None may write what another reads or writes.
class Transfers {
 public:
  void pack(const ArrayView& from, void* to);
  void unpack(const void* from, const MutableView& to);

  void run(const collect::Workers& workers) const;

 private:
  struct Transfer {
    Layout layout;
    std::uintptr_t packed;
    bool packs;
    std::size_t swapped_bytes;  // The size of a value, if its bytes are to be reversed; else 0.

    void copy_share(std::uint64_t share, std::uint64_t shares) const;
  };

  void add(const ArrayView& view, const void* packed, bool packs);

  std::vector<Transfer> transfers_;
  std::uint64_t bytes_ = 0;
};

}  // namespace bridle::runtime
