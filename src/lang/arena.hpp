// Holds the nodes of a tree, which all go together.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace bridle::lang {

/// An item stays where it is, also when the arena is moved.
template <class Item>
class Arena {
 public:
  Item* add(Item item) {
    if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) grow();
    return &blocks_.back().emplace_back(std::move(item));
  }

 private:
  void grow() {
    constexpr std::size_t first_block = 64;
    constexpr std::uintptr_t huge_page = std::uintptr_t{2} << 20;
    const std::size_t items = blocks_.empty() ? first_block : 2 * blocks_.back().size();
    blocks_.emplace_back().reserve(items);
    // Faults on small pages take a quarter of a long source's time.
    const std::size_t bytes = items * sizeof(Item);
    auto* start = reinterpret_cast<std::byte*>(blocks_.back().data());
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
    if (bytes >= skipped + huge_page)
      madvise(start + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
  }

  std::vector<std::vector<Item>> blocks_;
};

}  // namespace bridle::lang
