// Where a view's bytes lie, in as few axes as can say it.
#pragma once

#include <bridle/array.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace bridle::runtime {

/// An array as *items*: runs of values that lie side by side.
struct Layout {
  struct Axis {
    std::int64_t length;  ///< At least 2.
    std::int64_t stride;
  };

  std::uintptr_t origin = 0;   ///< The address of the first item.
  std::size_t item_bytes = 0;  ///< 0 for an empty array.
  std::vector<Axis> axes;

  std::uint64_t items() const;
};

/// For a view that is valid.
Layout layout_of(const ArrayView& view);

/// The same bytes, in items whose size divides that of the present ones.
Layout split_items(Layout layout, std::size_t item_bytes);

/// Calls `visit(address, stride, count)` for the items from `first` up to `end`, in runs along the last axis.
template <class Visit>
void for_each_run(const Layout& layout, std::uint64_t first, std::uint64_t end, const Visit& visit) {
  const Layout::Axis last = layout.axes.empty() ? Layout::Axis{1, 0} : layout.axes.back();
  while (first < end) {
    std::uintptr_t address = layout.origin;
    std::uint64_t rest = first;
    for (auto axis = layout.axes.rbegin(); axis != layout.axes.rend(); rest /= axis++->length)
      address += rest % axis->length * axis->stride;
    const std::uint64_t count = std::min(end - first, last.length - first % last.length);
    visit(address, last.stride, count);
    first += count;
  }
}

}  // namespace bridle::runtime
