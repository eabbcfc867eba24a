#include "runtime/layout.hpp"

#include "base/saturating.hpp"
#include "runtime/views.hpp"

#include <utility>

namespace bridle::runtime {

std::uint64_t Layout::items() const {
  std::uint64_t count = item_bytes == 0 ? 0 : 1;
  for (const Axis& axis : axes) count = saturating_mul(count, axis.length);
  return count;
}

Layout layout_of(const ArrayView& view) {
  const std::uint64_t count = count_of(view.shape, {});
  if (count == 0) return {};
  Layout layout{reinterpret_cast<std::uintptr_t>(view.data), size_of(view.type)};
  const std::vector<std::int64_t>& strides = view.strides;
  if (strides.empty()) layout.item_bytes *= count;
  std::vector<Layout::Axis>& axes = layout.axes;
  for (std::size_t k = strides.size(); k-- > 0;) {
    const Layout::Axis axis{view.shape[k], strides[k]};
    if (axis.length == 1) continue;
    if (axes.empty() && std::cmp_equal(axis.stride, layout.item_bytes)) {
      layout.item_bytes *= axis.length;
    } else if (!axes.empty() && axis.stride != 0 &&
               axis.stride == __int128_t{axes.back().stride} * axes.back().length) {
      axes.back().length *= axis.length;
    } else {
      axes.push_back(axis);
    }
  }
  std::ranges::reverse(axes);
  return layout;
}

Layout split_items(Layout layout, std::size_t item_bytes) {
  if (layout.item_bytes <= item_bytes) return layout;
  layout.axes.push_back(
      {static_cast<std::int64_t>(layout.item_bytes / item_bytes), static_cast<std::int64_t>(item_bytes)});
  layout.item_bytes = item_bytes;
  return layout;
}

}  // namespace bridle::runtime
