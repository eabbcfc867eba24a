// Builds pure values, reusing one that is in scope or that an exact identity gives. Float arithmetic has few
// such identities: even x + 0.0 changes -0.
#pragma once

#include "ir/builder.hpp"

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

namespace bridle::passes {

class Algebra {
 public:
  explicit Algebra(ir::Builder& builder) : builder_(builder) {}

  ir::Value make(ir::Op op, ir::Type type, ir::Values operands, std::uint64_t immediate = 0);
  ir::Value negation(ir::Value condition) { return make(ir::Op::bit_not, ir::Type::boolean, {condition}); }
  ir::Value conjunction(ir::Value a, ir::Value b) { return make(ir::Op::bit_and, ir::Type::boolean, {a, b}); }

  /// What is made or assumed in a scope is forgotten when it is left.
  void enter_scope() { scopes_.emplace_back(); }
  void leave_scope();

  void assume(ir::Value condition, bool holds);
  /// Notes that the condition is a fault's, and gives whether it is the first such in scope.
  bool first_to_fault(ir::Value condition);
  /// The simplest value that equals this one under what is assumed.
  ir::Value resolve(ir::Value value);

 private:
  struct Definition {
    ir::Op op = ir::Op::constant;
    ir::Values operands;
  };
  using Key = std::tuple<ir::Op, ir::Type, std::uint64_t, std::vector<std::uint32_t>>;
  using Made = std::map<Key, ir::Value>;

  struct Scope {
    std::vector<Made::iterator> made;
    std::vector<std::uint32_t> assumed;
    std::vector<std::uint32_t> faulted;
  };

  const Definition& definition(ir::Value value) const;
  std::optional<ir::Value> identity(ir::Op op, ir::Type type, const ir::Values& operands);
  std::optional<ir::Value> float_identity(ir::Op op, ir::Value a, ir::Value b);
  std::optional<ir::Value> integer_identity(ir::Op op, ir::Value a, ir::Value b);
  std::optional<ir::Value> negation_identity(ir::Value operand);
  std::optional<ir::Value> select_identity(ir::Value condition, ir::Value if_true, ir::Value if_false);

  ir::Builder& builder_;
  std::deque<Definition> definitions_;
  Made made_;
  std::map<std::uint32_t, bool> assumed_;
  std::set<std::uint32_t> faulted_;
  std::vector<Scope> scopes_{1};
};

}  // namespace bridle::passes
