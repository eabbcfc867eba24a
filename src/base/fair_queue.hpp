// A queue with four priorities in which none starves. For one thread at a time.
#pragma once

#include <bridle/job.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <list>
#include <optional>
#include <utility>

namespace bridle {

/// The highest priority goes first, and within one, the earliest. But a priority that has been passed over
/// `patience` times goes next.
template <class Item>
class FairQueue {
 public:
  static constexpr unsigned patience = 15;
  using Place = typename std::list<Item>::iterator;

  Place push(Priority priority, Item item) {
    std::list<Item>& items = at(priority).items;
    return items.insert(items.end(), std::move(item));
  }

  void erase(Priority priority, Place place) { at(priority).items.erase(place); }

  bool has(Priority priority) const { return !levels_[static_cast<std::size_t>(priority)].items.empty(); }

  /// Whose turn it is.
  std::optional<Priority> next() const {
    std::optional<std::size_t> chosen;
    for (std::size_t k = levels_.size(); k-- > 0;) {
      const Level& level = levels_[k];
      if (level.items.empty()) continue;
      if (!chosen || (level.passed_over >= patience && level.passed_over > levels_[*chosen].passed_over))
        chosen = k;
    }
    return chosen ? std::optional(static_cast<Priority>(*chosen)) : std::nullopt;
  }

  Item& front(Priority priority) { return at(priority).items.front(); }

  /// Gives a list of the one item, for `put_back`.
  std::list<Item> pop(Priority priority) {
    Level& served = at(priority);
    for (Level* level = levels_.data(); level != &served; ++level)
      level->passed_over = level->items.empty() ? 0 : level->passed_over + 1;
    served.passed_over = 0;
    std::list<Item> taken;
    taken.splice(taken.end(), served.items, served.items.begin());
    return taken;
  }

  /// At the end of its priority. It allocates nothing.
  void put_back(Priority priority, std::list<Item>& taken) {
    at(priority).items.splice(at(priority).items.end(), taken);
  }

  /// Takes out the items of which `leaves` holds, asking once for each.
  template <class Test>
  void erase_if(const Test& leaves) {
    for (Level& level : levels_) level.items.remove_if(leaves);
  }

 private:
  struct Level {
    std::list<Item> items;
    unsigned passed_over = 0;
  };

  Level& at(Priority priority) { return levels_[static_cast<std::size_t>(priority)]; }

  std::array<Level, 4> levels_;
};

}  // namespace bridle
