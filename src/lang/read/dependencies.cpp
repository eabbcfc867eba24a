#include "lang/read/dependencies.hpp"

#include "base/saturating.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::lang {
namespace {

using syntax::Item;
using syntax::Node;

// Depth first, with a stack of its own: a chain of uses may be as long as the source.
std::vector<std::uint32_t> order_by_use(const std::vector<Item>& items) {
  enum class State : std::uint8_t { unseen, open, done };
  struct Visit {
    std::uint32_t item;
    std::size_t next_use = 0;
  };
  std::vector<State> states(items.size());
  std::vector<std::uint32_t> order;
  std::vector<Visit> stack;
  const auto open = [&](std::uint32_t item) {
    if (states[item] != State::unseen) return;
    states[item] = State::open;
    stack.push_back({item});
  };
  for (std::uint32_t root = 0; root < items.size(); ++root) {
    for (open(root); !stack.empty();) {
      Visit& visit = stack.back();
      if (visit.next_use == items[visit.item].uses.size()) {
        states[visit.item] = State::done;
        order.push_back(visit.item);
        stack.pop_back();
        continue;
      }
      const auto [node, used] = items[visit.item].uses[visit.next_use++];
      const Node& use = *node;
      if (states[used] == State::open && use.kind == Node::Kind::call) {
        throw Mistake{use.word.span,
                      fmt::format("{} calls itself, and recursion is not allowed", ticked(use.word.text)),
                      "write a loop"};
      }
      if (states[used] == State::open) {
        throw Mistake{use.word.span, fmt::format("{} is defined by means of itself", ticked(use.word.text))};
      }
      open(used);
    }
  }
  return order;
}

}  // namespace

Dependencies find_dependencies(const syntax::Program& program, const Limits& limits) {
  Dependencies found{order_by_use(program.items), std::vector<Dependencies::Inlined>(program.items.size())};
  std::uint64_t in_constants = 0;
  for (const std::uint32_t index : found.order) {
    const Item& item = program.items[index];
    Dependencies::Inlined& whole = found.inlined[index] = {item.operations, item.nesting};
    for (const auto [use, used] : item.uses) {
      if (use->kind != Node::Kind::call) continue;
      const Dependencies::Inlined& callee = found.inlined[used];
      whole.operations = saturating_add(whole.operations, callee.operations);
      whole.nesting = std::max(whole.nesting, use->nesting + callee.nesting);
    }

    const bool is_function = item.kind == Item::Kind::function;
    if (is_function && !item.is_entry()) continue;
    if (!is_function) in_constants = saturating_add(in_constants, whole.operations);
    if ((is_function ? whole.operations : in_constants) > limits.operations) {
      throw Mistake{item.name.span,
                    fmt::format("with helpers inlined, {} more than {} operations",
                                is_function ? "the kernel has" : "the constants have", limits.operations),
                    "use a loop where calls repeat"};
    }
    if (whole.nesting > limits.nesting) {
      throw Mistake{item.name.span, fmt::format("with helpers inlined, {} is nested more than {} deep",
                                                ticked(item.name.text), limits.nesting)};
    }
  }
  return found;
}

}  // namespace bridle::lang
