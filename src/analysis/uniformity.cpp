#include "analysis/uniformity.hpp"

#include <algorithm>
#include <utility>

namespace bridle::analysis {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;

// Every value starts as uniform, and a wider spread flows along the edges until nothing changes.
class Spreader {
 public:
  Spreader(const ir::Function& function, const ir::Values& shared)
      : spreads_(function.values.size()), is_shared_(spreads_.size()), users_(spreads_.size()) {
    for (const Value value : shared) is_shared_[value.id] = true;
    for (const Value param : function.body.params) widen(param, Spread::varying);
    ir::for_each_instruction(function.body, [&](const Instruction& instruction) { connect(instruction); });
  }

  std::vector<Spread> run() {
    while (!pending_.empty()) {
      const std::uint32_t from = pending_.back();
      pending_.pop_back();
      for (const Edge& edge : users_[from]) widen(edge.to, edge.scatters ? Spread::varying : spreads_[from]);
    }
    return std::move(spreads_);
  }

 private:
  struct Edge {
    Value to;
    bool scatters;  // Any difference between lanes makes an unforeseeable one.
  };

  void widen(Value value, Spread spread) {
    if (spread <= spreads_[value.id] || is_shared_[value.id]) return;
    spreads_[value.id] = spread;
    pending_.push_back(value.id);
  }

  void edge(Value from, Value to, bool scatters = false) { users_[from.id].push_back({to, scatters}); }

  void connect(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::loop) return connect_loop(instruction);
    if (op == Op::element) widen(instruction.result(), Spread::indexed);
    if (op == Op::load_own || op == Op::fetch || op == Op::get_local)
      widen(instruction.result(), Spread::varying);
    for (std::size_t k = 0; k < instruction.results.size(); ++k) {
      if (op == Op::host) widen(instruction.results[k], Spread::varying);
      for (const Value operand : instruction.operands) edge(operand, instruction.results[k], op == Op::load);
      for (const ir::Region& arm : instruction.regions) edge(arm.yields[k], instruction.results[k]);
    }
  }

  // The lanes that are still in a loop have all taken the same turns, so its exits do not spread its params.
  void connect_loop(const Instruction& loop) {
    const ir::Region& turn = loop.regions[0];
    for (std::size_t k = 0; k < turn.params.size(); ++k) {
      edge(loop.operands[k], turn.params[k]);
      edge(turn.yields[k], turn.params[k]);
    }
    for (const Instruction& exit : turn.code) {
      for (std::size_t k = 0; exit.op == Op::exit_if && k < loop.results.size(); ++k) {
        edge(exit.operands[0], loop.results[k], true);
        edge(exit.operands[k + 1], loop.results[k]);
      }
    }
  }

  std::vector<Spread> spreads_;
  std::vector<bool> is_shared_;
  std::vector<std::vector<Edge>> users_;
  std::vector<std::uint32_t> pending_;
};

}  // namespace

std::vector<Spread> find_spreads(const ir::Function& function, const ir::Values& shared) {
  return Spreader(function, shared).run();
}

bool diverges(const Instruction& loop, const std::vector<Spread>& spreads) {
  return std::ranges::any_of(loop.regions[0].code, [&](const Instruction& each) {
    return each.op == Op::exit_if && spreads[each.operands[0].id] != Spread::uniform;
  });
}

}  // namespace bridle::analysis
