#include "analysis/reach.hpp"

#include "analysis/reach_graph.hpp"
#include "base/failure.hpp"
#include "base/float_mode.hpp"
#include "base/saturating.hpp"

#include <algorithm>
#include <utility>

namespace bridle::analysis {
namespace {

using Axis = ReachGraph::Axis;
using Id = ReachGraph::Id;
using Node = ReachGraph::Node;
using Read = ReachGraph::Read;
using Kind = Node::Kind;

// The parts of rows that one read takes are listed one by one only if they are few, and far apart in cells.
constexpr Whole most_row_parts = 256;
constexpr Whole least_row_gap = 1024;

// For a node that follows from its operands.
Numbers derived(const Node& node, const Numbers& a, const Numbers& b, const Numbers& c) {
  switch (node.kind) {
    case Kind::anything: return Numbers(range_of(node.result));
    case Kind::computed: return possible_results(node.op, node.operand, node.result, a, b);
    case Kind::chosen: return a.holds(1) ? (a.holds(0) ? b | c : b) : a.holds(0) ? c : Numbers();
    case Kind::either: return a | b;
    case Kind::both: return a & b;
    case Kind::up_to:
    case Kind::from:
      if (a.is_empty() || b.is_empty()) return {};
      return a & Numbers(node.kind == Kind::up_to ? Piece{a.hull().low, b.hull().high - node.detail}
                                                  : Piece{b.hull().low + node.detail, a.hull().high});
    case Kind::given:
    case Kind::elements: break;
  }
  broken("a node has no operands to follow from");
}

std::vector<bool> needed_nodes(const ReachGraph& graph) {
  std::vector<bool> needed(graph.nodes.size());
  for (const Read& read : graph.reads) {
    needed[read.reached] = true;
    for (const Axis& axis : read.axes) needed[axis.index] = true;
  }
  for (std::size_t id = needed.size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const Id operand : graph.nodes[id].operands) needed[operand] = true;
  }
  return needed;
}

std::vector<bool> varying_nodes(const ReachGraph& graph) {
  std::vector<bool> varies(graph.nodes.size());
  for (std::size_t id = 0; id < varies.size(); ++id) {
    const Node& node = graph.nodes[id];
    varies[id] =
        node.kind == Kind::elements || std::ranges::any_of(node.operands, [&](Id k) { return varies[k]; });
  }
  return varies;
}

Whole count_of(const Pieces& pieces) {
  Whole count = 0;
  for (const Piece piece : pieces) count += piece.count();
  return count;
}

// Where the edge mode puts the indices, on an axis that is not empty.
Pieces places_on(const Axis& axis, const Numbers& indices) {
  const Piece inside{0, axis.length - 1};
  const auto clamped = [&](Whole index) { return std::clamp(index, inside.low, inside.high); };
  Pieces places;
  for (const Piece piece : indices.pieces()) {
    switch (axis.edge) {
      case ir::Edge::fault:
      case ir::Edge::zero: places.push_back(piece.within(inside)); break;
      case ir::Edge::clamp: places.push_back({clamped(piece.low), clamped(piece.high)}); break;
      case ir::Edge::wrap: add_wrapped(places, piece, inside); break;
    }
  }
  tidy(places);
  return places;
}

// Takes flat indices one axis further in. Each of the places holds `inner` cells.
Pieces places_in_rows(const Pieces& rows, const Pieces& places, Whole length, Whole inner) {
  if (places.empty()) return {};
  const Whole taken = count_of(places);
  const bool lists_parts = 2 * taken <= length && (length - taken) * inner >= least_row_gap &&
                           count_of(rows) * static_cast<Whole>(places.size()) <= most_row_parts;
  Pieces found;
  for (const Piece some : rows) {
    if (!lists_parts)
      found.push_back({some.low * length + places.front().low, some.high * length + places.back().high});
    for (Whole row = some.low; lists_parts && row <= some.high; ++row) {
      for (const Piece place : places) found.push_back({row * length + place.low, row * length + place.high});
    }
  }
  return found;
}

template <class Lookup>
Pieces cells_of(const Read& read, Piece elements, const Lookup& numbers) {
  std::uint64_t cells = 1;
  for (const Axis& axis : read.axes) cells = saturating_mul(cells, axis.length);
  // Native code may load its own cell whichever way it branches.
  if (read.is_own && elements.high < cells) return {elements};
  if (cells == 0 || !numbers(read.reached).holds(1)) return {};

  Pieces found;
  for (const Axis& axis : read.axes) {
    Pieces places = places_on(axis, numbers(axis.index));
    cells /= axis.length;
    found =
        &axis == &read.axes.front() ? std::move(places) : places_in_rows(found, places, axis.length, cells);
  }
  return found;
}

}  // namespace

// Only what an index depends on is kept. Ids count through `fixed`, and then through `steps`.
struct Reach::State {
  std::vector<Numbers> fixed;  // The same for any elements.
  std::vector<Node> steps;
  std::vector<Read> reads;
  std::vector<std::uint64_t> input_cells;

  State(ReachGraph graph, std::vector<std::uint64_t> cells) : input_cells(std::move(cells)) {
    const std::vector<bool> needed = needed_nodes(graph);
    const std::vector<bool> varies = varying_nodes(graph);
    std::vector<Id> new_ids(graph.nodes.size());
    for (const bool varying : {false, true}) {
      for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
        if (!needed[id] || varies[id] != varying) continue;
        new_ids[id] = static_cast<Id>(fixed.size() + steps.size());
        Node node = graph.nodes[id];
        for (Id& operand : node.operands) operand = new_ids[operand];
        const auto [a, b, c] = node.operands;
        if (varying) {
          steps.push_back(node);
        } else {
          fixed.push_back(node.kind == Kind::given ? std::move(graph.givens[node.detail])
                                                   : derived(node, fixed[a], fixed[b], fixed[c]));
        }
      }
    }
    reads = std::move(graph.reads);
    for (Read& read : reads) {
      read.reached = new_ids[read.reached];
      for (Axis& axis : read.axes) axis.index = new_ids[axis.index];
    }
  }
};

Reach::Reach(const ir::Kernel& kernel, std::span<const ir::Bits> arguments,
             std::vector<std::uint64_t> input_cells) {
  ensure(arguments.size() == kernel.arguments.size() && input_cells.size() == kernel.inputs.size(),
         "a run's arguments or inputs are not its kernel's");
  const FloatMode mode;
  ReachGraph graph = reach_graph(kernel, arguments, input_cells);
  state_ = std::make_unique<const State>(std::move(graph), std::move(input_cells));
}

Reach::~Reach() = default;

std::vector<Intervals> Reach::of(Interval elements) const {
  const FloatMode mode;
  const Piece range{elements.first, Whole{elements.end} - 1};
  const std::vector<Numbers>& fixed = state_->fixed;
  std::vector<Numbers> varying;
  varying.reserve(state_->steps.size());
  const auto numbers = [&](Id id) -> const Numbers& {
    return id < fixed.size() ? fixed[id] : varying[id - fixed.size()];
  };
  for (const Node& step : state_->steps) {
    const auto [a, b, c] = step.operands;
    varying.push_back(step.kind == Kind::elements ? Numbers(range)
                                                  : derived(step, numbers(a), numbers(b), numbers(c)));
  }

  std::vector<Pieces> cells(state_->input_cells.size());
  for (const Read& read : state_->reads) {
    const Piece inside{0, Whole{state_->input_cells[read.input]} - 1};
    for (const Piece piece : cells_of(read, range, numbers))
      cells[read.input].push_back(piece.within(inside));
  }
  std::vector<Intervals> intervals(cells.size());
  for (std::size_t input = 0; input < cells.size(); ++input) {
    tidy(cells[input]);
    for (const Piece piece : cells[input])
      intervals[input].push_back(
          {static_cast<std::uint64_t>(piece.low), static_cast<std::uint64_t>(piece.high + 1)});
  }
  return intervals;
}

}  // namespace bridle::analysis
