#include "runtime/transfers.hpp"

#include "base/rounding.hpp"
#include "runtime/views.hpp"

#include <cstring>
#include <utility>

namespace bridle::runtime {
namespace {

// A share of all the transfers, from and to, fits a core's second cache.
constexpr std::uint64_t transfer_share_bytes = std::uint64_t{128} << 10;

struct Cursor {
  std::uintptr_t address;
  std::int64_t stride;

  std::byte* next() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<std::byte*>(std::exchange(address, address + stride));
  }
};

template <class Size>
void copy_items(Cursor to, Cursor from, std::uint64_t count, Size bytes) {
  for (; count > 0; --count) std::memcpy(to.next(), from.next(), bytes);
}

// The usual sizes are constants, which makes each copy an instruction or two.
template <std::size_t... usual>
void copy_items_of(Cursor to, Cursor from, std::uint64_t count, std::size_t bytes) {
  const bool done = ((bytes == usual &&
                      (copy_items(to, from, count, std::integral_constant<std::size_t, usual>()), true)) ||
                     ...);
  if (!done) copy_items(to, from, count, bytes);
}

void copy_swapped(Cursor to, Cursor from, std::uint64_t count, std::size_t bytes, std::size_t value_bytes) {
  for (; count > 0; --count) {
    std::byte* target = to.next();
    const std::byte* source = from.next();
    for (std::size_t at = 0; at < bytes; at += value_bytes)
      std::reverse_copy(source + at, source + at + value_bytes, target + at);
  }
}

}  // namespace

void Transfers::pack(const ArrayView& from, void* to) { add(from, to, true); }
void Transfers::unpack(const void* from, const MutableView& to) { add(read_only(to), from, false); }

void Transfers::add(const ArrayView& view, const void* packed, bool packs) {
  Layout layout = layout_of(view);
  bytes_ += layout.items() * layout.item_bytes;
  // One long item could not be shared out.
  if (layout.item_bytes > transfer_share_bytes) layout = split_items(std::move(layout), size_of(view.type));
  transfers_.push_back({std::move(layout), reinterpret_cast<std::uintptr_t>(packed), packs,
                        view.byte_swapped ? size_of(view.type) : 0});
}

void Transfers::Transfer::copy_share(std::uint64_t share, std::uint64_t shares) const {
  const auto start_of = [&](std::uint64_t k) {
    return static_cast<std::uint64_t>(__uint128_t{layout.items()} * k / shares);
  };
  const std::size_t bytes = layout.item_bytes;
  Cursor in_order{packed + start_of(share) * bytes, static_cast<std::int64_t>(bytes)};
  for_each_run(layout, start_of(share), start_of(share + 1),
               [&](std::uintptr_t address, std::int64_t stride, std::uint64_t count) {
                 Cursor from{address, stride};
                 Cursor to = in_order;
                 if (!packs) std::swap(from, to);
                 if (swapped_bytes != 0) {
                   copy_swapped(to, from, count, bytes, swapped_bytes);
                 } else if (stride == in_order.stride) {
                   copy_items(to, from, 1, count * bytes);
                 } else {
                   copy_items_of<1, 2, 3, 4, 8, 12, 16>(to, from, count, bytes);
                 }
                 in_order.address += count * bytes;
               });
}

void Transfers::run(const collect::Workers& workers) const {
  const std::uint64_t shares = divide_up(bytes_, transfer_share_bytes);
  workers(shares, [&](std::uint64_t share) {
    for (const Transfer& transfer : transfers_) transfer.copy_share(share, shares);
  });
}

}  // namespace bridle::runtime
