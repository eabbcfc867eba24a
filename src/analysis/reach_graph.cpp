#include "analysis/reach_graph.hpp"

#include "analysis/reach_drift.hpp"
#include "base/failure.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace bridle::analysis {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;
using Id = ReachGraph::Id;
using Node = ReachGraph::Node;
using Read = ReachGraph::Read;
using Kind = Node::Kind;

constexpr Id always = 0;
constexpr Id unset = UINT32_MAX;

// Enough for `clamp`, `sign` and `mod`.
constexpr std::size_t most_inlined_ops = 16;

bool is_short_formula(const ir::Function& function) {
  return function.body.code.size() <= most_inlined_ops && function.prologue.code.size() <= most_inlined_ops &&
         std::ranges::all_of(function.body.code,
                             [](const Instruction& each) { return is_computed(each.op); });
}

// With the zero that a read outside gives.
Numbers stored_bits(const ir::Buffer& input) {
  if (input.constant.empty()) return Numbers(Piece{0, ~ir::Bits{0} >> (64 - 8 * input.stride())});
  Pieces values{{0, 0}};
  for (std::size_t at = 0; at < input.constant.size(); at += input.stride()) {
    ir::Bits bits = 0;
    std::memcpy(&bits, &input.constant[at], input.stride());
    values.push_back({bits, bits});
  }
  return Numbers(std::move(values));
}

// What a comparison of integers has shown.
struct Order {
  Value lesser;
  Value greater;
  bool is_strict;
};

class Flattener {
 public:
  Flattener(const ir::Kernel& kernel, std::span<const ir::Bits> arguments,
            std::span<const std::uint64_t> cells)
      : kernel_(kernel),
        cells_(cells),
        statics_(evaluate_prologue(kernel.entry, kernel.library, arguments)),
        drifts_(drifts(kernel.entry, statics_)),
        nodes_(statics_.size(), unset),
        definitions_(statics_.size()),
        loaded_(kernel.inputs.size(), unset),
        extents_(kernel.axes) {
    given(Piece{1, 1});
    elements_ = add({Kind::elements});
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      const ir::Argument& argument = kernel.arguments[k];
      if (argument.kind == ir::Argument::Kind::extent && argument.axis < kernel.axes)
        extents_[argument.axis] = arguments[k];
    }
    for_each_instruction(kernel.entry.body, [&](const Instruction& instruction) {
      for (const Value result : instruction.results) definitions_[result.id] = &instruction;
    });
    for (const Instruction& instruction : kernel.entry.body.code) visit(instruction);
  }

  ReachGraph take() { return std::move(graph_); }

 private:
  // What is known only inside a region, and is forgotten at its end.
  struct Scope {
    Id reached;
    std::size_t narrowed;
  };

  Id add(const Node& node) {
    graph_.nodes.push_back(node);
    return static_cast<Id>(graph_.nodes.size() - 1);
  }

  template <class Set>
  Id given(Set numbers) {
    graph_.givens.emplace_back(std::move(numbers));
    return add({Kind::given, {}, static_cast<std::uint32_t>(graph_.givens.size() - 1)});
  }

  Id exactly(Type type, ir::Bits bits) { return given(Piece{number_of(type, bits), number_of(type, bits)}); }
  Id anything(Type type) { return add({.kind = Kind::anything, .result = type}); }
  Id apply(Op op, Type type, Id a, Id b) { return add({Kind::computed, {a, b}, 0, type, type, op}); }

  Id node(Value value) {
    Id& id = nodes_[value.id];
    if (id == unset)
      id = kernel_.entry.is_static(value) ? exactly(value.type, statics_[value.id]) : anything(value.type);
    return id;
  }

  template <class Lookup>
  Id computed(const Instruction& instruction, const Lookup& lookup) {
    const ir::Values& operands = instruction.operands;
    if (instruction.op == Op::select)
      return add({Kind::chosen, {lookup(operands[0]), lookup(operands[1]), lookup(operands[2])}});
    const std::array<Id, 3> ids{lookup(operands[0]), lookup(operands[operands.size() > 1 ? 1 : 0])};
    return add({Kind::computed, ids, 0, instruction.result().type, operands[0].type, instruction.op});
  }

  // A result that is left unset may be anything.
  void visit(const Instruction& instruction) {
    const Op op = instruction.op;
    const auto give = [&](Id id) { nodes_[instruction.result().id] = id; };
    if (op == Op::branch || op == Op::select) return choose(instruction);
    if (op == Op::loop) return repeat(instruction);
    if (op == Op::call) return call(instruction);
    if (op == Op::locate) return locate(instruction);
    if (op == Op::host) return call_host(kernel_.host_calls[instruction.immediate]);
    if (op == Op::element) return give(elements_);
    if (op == Op::load || op == Op::load_own) return give(load(instruction));
    if (is_computed(op)) give(computed(instruction, [&](Value value) { return node(value); }));
  }

  void call(const Instruction& instruction) {
    const ir::Function& called = kernel_.library[instruction.immediate].function;
    if (!is_short_formula(called)) return;
    std::map<std::uint32_t, Id> inner;
    for (std::size_t k = 0; k < called.body.params.size(); ++k)
      inner[called.body.params[k].id] = node(instruction.operands[k]);
    const auto lookup = [&](Value value) {
      if (!called.is_static(value)) return inner.at(value.id);
      return called.constant(value) ? exactly(value.type, *called.constant(value)) : anything(value.type);
    };
    for (const Instruction& each : called.body.code) inner[each.result().id] = computed(each, lookup);
    nodes_[instruction.result().id] = lookup(called.body.yields[0]);
  }

  // Reads

  void locate(const Instruction& instruction) {
    const ir::Values& operands = instruction.operands;
    Read read{.reached = reached_, .is_own = kernel_.sites[instruction.immediate].own_input.has_value()};
    for (std::size_t axis = 0; 2 * axis < operands.size(); ++axis) {
      ensure(kernel_.entry.is_static(operands[2 * axis + 1]), "an array's length is not static");
      const std::uint64_t length = statics_[operands[2 * axis + 1].id];
      read.axes.push_back(
          {node(operands[2 * axis]), length, kernel_.sites[instruction.immediate + axis].edge});
      read.is_own = read.is_own && (axis == 0 || length == extents_[axis]);
    }
    located_.emplace(instruction.results[0].id, std::move(read));
  }

  void read_flat(std::uint32_t input, Id cell) {
    graph_.reads.push_back({input, {{cell, cells_[input]}}, reached_});
  }

  Id load(const Instruction& instruction) {
    const auto input = static_cast<std::uint32_t>(instruction.immediate);
    const Value cell = instruction.operands[0];
    if (instruction.op == Op::load_own) {
      read_flat(input, elements_);
    } else if (const auto place = located_.find(cell.id); place == located_.end()) {
      read_flat(input, node(cell));
    } else if (cells_read_.emplace(input, cell.id).second) {
      graph_.reads.emplace_back(place->second).input = input;
    }
    if (loaded_[input] == unset) loaded_[input] = given(stored_bits(kernel_.inputs[input]));
    return loaded_[input];
  }

  void call_host(const ir::HostCall& call) {
    for (const ir::HostCall::Passed& passed : call.arguments) {
      if (passed.place == ir::HostCall::Passed::Place::input) read_flat(passed.first, anything(Type::u64));
    }
  }

  // Conditions

  Scope enter() const { return {reached_, narrowed_.size()}; }

  void leave(Scope scope) {
    reached_ = scope.reached;
    for (; narrowed_.size() > scope.narrowed; narrowed_.pop_back())
      nodes_[narrowed_.back().first] = narrowed_.back().second;
  }

  void narrow(Value value, Kind kind, Id bound, std::uint32_t gap = 0) {
    if (kernel_.entry.is_static(value)) return;
    const Id before = node(value);
    narrowed_.emplace_back(value.id, before);
    nodes_[value.id] = add({kind, {before, bound}, gap});
  }

  std::optional<Order> order_if(Value condition, bool holds) const {
    const Instruction* test = definitions_[condition.id];
    if (test != nullptr && test->op == Op::bit_not) {
      test = definitions_[test->operands[0].id];
      holds = !holds;
    }
    if (test == nullptr || (test->op != Op::lt && test->op != Op::le) || !is_integer(test->operands[0].type))
      return std::nullopt;
    return Order{test->operands[holds ? 0 : 1], test->operands[holds ? 1 : 0], holds == (test->op == Op::lt)};
  }

  void assume(Value condition, bool holds) {
    const Id truth = node(condition);
    reached_ = apply(Op::bit_and, Type::boolean, reached_,
                     holds ? truth : apply(Op::bit_not, Type::boolean, truth, truth));
    if (const std::optional<Order> order = order_if(condition, holds)) {
      const Id lesser = node(order->lesser);
      narrow(order->lesser, Kind::up_to, node(order->greater), order->is_strict ? 1 : 0);
      narrow(order->greater, Kind::from, lesser, order->is_strict ? 1 : 0);
    }
  }

  // A `select` is a branch with no code.
  void choose(const Instruction& choice) {
    std::array<std::vector<Id>, 2> yields;
    for (std::size_t arm = 0; arm < 2; ++arm) {
      const Scope outer = enter();
      assume(choice.operands[0], arm == 0);
      if (choice.op == Op::select) {
        yields[arm].push_back(node(choice.operands[arm + 1]));
      } else {
        for (const Instruction& instruction : choice.regions[arm].code) visit(instruction);
        for (const Value yield : choice.regions[arm].yields) yields[arm].push_back(node(yield));
      }
      leave(outer);
    }
    for (std::size_t k = 0; k < choice.results.size(); ++k)
      nodes_[choice.results[k].id] =
          add({Kind::chosen, {node(choice.operands[0]), yields[0][k], yields[1][k]}});
  }

  // Loops. One pass stands for all turns, since each variable is bounded before the body is looked at.

  // What a turn adds to variable k, if that is all that it does to it.
  std::optional<Piece> stride_of(const ir::Region& turn, std::size_t k) const {
    const Drift& drift = drifts_[turn.yields[k].id];
    if (!is_integer(turn.params[k].type) || drift.root != turn.params[k].id) return std::nullopt;
    return Piece{std::min<Whole>(drift.offsets.low, 0), std::max<Whole>(drift.offsets.high, 0)};
  }

  // INT64_MAX if nothing bounds them, or their count has saturated.
  std::int64_t most_turns(const ir::Region& turn) const {
    const auto start = std::ranges::find(turn.code, Op::turn, &Instruction::op);
    if (start == turn.code.end()) return INT64_MAX;
    return std::max<std::int64_t>(ir::unpack<std::int64_t>(statics_[start->operands[0].id]), 0);
  }

  void bound_by_turns(const Instruction& loop, Whole finished) {
    const ir::Region& turn = loop.regions[0];
    for (std::size_t k = 0; k < turn.params.size(); ++k) {
      const std::optional<Piece> stride = stride_of(turn, k);
      if (!stride) continue;
      const Id moved = given(Piece{stride->low * finished, stride->high * finished});
      narrow(turn.params[k], Kind::both, apply(Op::add, turn.params[k].type, node(loop.operands[k]), moved));
    }
  }

  // One that rises by 1 at most, and is below something in each turn, cannot wrap around.
  void bound_counters(const Instruction& loop) {
    const ir::Region& turn = loop.regions[0];
    std::set<std::uint32_t> held_below;
    for (const Instruction& instruction : turn.code) {
      if (instruction.op != Op::exit_if) continue;
      const std::optional<Order> order = order_if(instruction.operands[0], false);
      if (order && order->is_strict) held_below.insert(order->lesser.id);
    }
    for (std::size_t k = 0; k < turn.params.size(); ++k) {
      const std::optional<Piece> stride = stride_of(turn, k);
      if (stride && stride->low == 0 && stride->high <= 1 && held_below.contains(turn.params[k].id))
        narrow(turn.params[k], Kind::from, node(loop.operands[k]));
    }
  }

  void repeat(const Instruction& loop) {
    const std::int64_t turns = most_turns(loop.regions[0]);
    const Scope outer = enter();
    bound_counters(loop);
    if (turns != INT64_MAX) bound_by_turns(loop, turns);
    for (const Instruction& instruction : loop.regions[0].code) {
      if (instruction.op == Op::exit_if) {
        for (std::size_t k = 0; k < loop.results.size(); ++k) {
          const Id left = node(instruction.operands[k + 1]);
          Id& result = nodes_[loop.results[k].id];
          result = result == unset ? left : add({Kind::either, {result, left}});
        }
        assume(instruction.operands[0], false);
      } else if (instruction.op == Op::turn && turns != INT64_MAX) {
        bound_by_turns(loop, turns - 1);
      } else {
        visit(instruction);
      }
    }
    leave(outer);
  }

  const ir::Kernel& kernel_;
  std::span<const std::uint64_t> cells_;
  // These four are by a value's id.
  std::vector<ir::Bits> statics_;
  std::vector<Drift> drifts_;
  std::vector<Id> nodes_;
  std::vector<const Instruction*> definitions_;

  std::vector<Id> loaded_;  // By input.
  std::vector<std::uint64_t> extents_;
  std::map<std::uint32_t, Read> located_;                         // By the cell's id.
  std::set<std::pair<std::uint32_t, std::uint32_t>> cells_read_;  // An input, and a cell's id.
  std::vector<std::pair<std::uint32_t, Id>> narrowed_;            // A value's id, and its node before.
  Id reached_ = always;
  Id elements_ = unset;
  ReachGraph graph_;
};

}  // namespace

ReachGraph reach_graph(const ir::Kernel& kernel, std::span<const ir::Bits> arguments,
                       std::span<const std::uint64_t> input_cells) {
  return Flattener(kernel, arguments, input_cells).take();
}

}  // namespace bridle::analysis
