#include "runtime/overlap.hpp"

#include <cstdlib>
#include <numeric>

namespace bridle::runtime {
namespace {

// The addresses [low, high) from an array's lowest byte to its highest.
struct Reach {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
};

Reach reach_of(const Layout& layout) {
  Reach reach{layout.origin, layout.origin + layout.item_bytes};
  for (const auto [length, stride] : layout.axes)
    (stride < 0 ? reach.low : reach.high) += static_cast<std::uintptr_t>(stride) * (length - 1);
  return reach;
}

template <class Test>
bool any_byte(const Layout& layout, const Test& test) {
  bool found = false;
  for_each_run(layout, 0, layout.items(), [&](std::uintptr_t item, std::int64_t stride, std::uint64_t count) {
    for (; count > 0 && !found; --count, item += stride) {
      for (std::size_t byte = 0; byte < layout.item_bytes && !found; ++byte) found = test(item + byte);
    }
  });
  return found;
}

// Whether two of their addresses are equal, modulo `period`.
bool meet_modulo(Layout a, Layout b, std::int64_t period) {
  for (Layout* layout : {&a, &b}) {
    std::erase_if(layout->axes, [&](Layout::Axis axis) { return axis.stride % period == 0; });
    layout->item_bytes = std::min<std::size_t>(layout->item_bytes, period);
  }
  std::vector<bool> marks(period);
  any_byte(a, [&](std::uintptr_t address) {
    marks[address % period] = true;
    return false;
  });
  return any_byte(b, [&](std::uintptr_t address) -> bool { return marks[address % period]; });
}

std::int64_t longest_stride(const Layout& layout) {
  std::int64_t longest = 0;
  for (const Layout::Axis& axis : layout.axes) longest = std::max(longest, std::abs(axis.stride));
  return longest;
}

}  // namespace

bool may_overlap(const Layout& a, const Layout& b) {
  const Reach first = reach_of(a);
  const Reach second = reach_of(b);
  return first.low < second.high && second.low < first.high;
}

bool overlaps(const Layout& a, const Layout& b) {
  if (!may_overlap(a, b)) return false;
  // Fields of the same structs are told apart by looking at one struct.
  const std::int64_t period = std::gcd(longest_stride(a), longest_stride(b));
  if (period == 0) return true;
  if (!meet_modulo(a, b, period)) return false;
  const Reach first = reach_of(a);
  const Reach second = reach_of(b);
  return meet_modulo(
      a, b, static_cast<std::int64_t>(std::max(first.high, second.high) - std::min(first.low, second.low)));
}

bool overlaps_itself(const Layout& layout) {
  // In all but odd layouts, each axis steps over everything that the finer ones span.
  std::vector<Layout::Axis> axes = layout.axes;
  std::ranges::sort(axes, {}, [](Layout::Axis axis) { return std::abs(axis.stride); });
  std::uint64_t spanned = layout.item_bytes;
  for (const auto [length, stride] : axes) {
    const std::uint64_t step = std::abs(stride);
    if (step < layout.item_bytes) return true;
    if (step < spanned) {
      const Reach reach = reach_of(layout);
      std::vector<bool> marks(reach.high - reach.low);
      return any_byte(layout, [&](std::uintptr_t address) {
        const bool marked = marks[address - reach.low];
        marks[address - reach.low] = true;
        return marked;
      });
    }
    spanned += step * (length - 1);
  }
  return false;
}

}  // namespace bridle::runtime
