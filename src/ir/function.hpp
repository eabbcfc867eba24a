// The IR: typed scalar values in SSA form, in nested regions. There is no jump out of a branch, so a SIMD
// backend needs one mask for each open construct, and SPIR-V's structure rules hold as they stand.
#pragma once

#include "ir/op.hpp"
#include "ir/type.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace bridle::ir {

/// Defined once. It is visible from there to the end of its region, and in the regions nested there.
struct Value {
  std::uint32_t id = 0;  ///< Its place in Function::values.
  Type type = Type::boolean;

  bool operator==(const Value&) const = default;
};
using Values = std::vector<Value>;

struct Region;

struct Instruction {
  Op op;
  Values operands;
  Values results;
  std::uint64_t immediate = 0;
  std::vector<Region> regions;
  std::optional<std::uint32_t> last_price;  ///< Of a `count` in checked IR: its place in Function::prices.
  /// For a trace of checked IR: where its expression starts, as in a Span, and how many prices came before
  /// it.
  std::uint32_t at = 0;
  std::uint32_t prices_before = 0;

  Value result() const { return results.front(); }
};

struct Region {
  Values params;
  std::vector<Instruction> code;
  Values yields;
};

struct ValueInfo {
  bool is_static = false;  ///< Defined in the prologue.
  std::optional<Bits> constant;
};

/// What one place in the source adds to a `count`.
struct Price {
  std::uint32_t at;  ///< As in a Span.
  std::uint64_t ops;
  std::optional<std::uint32_t> before;  ///< The one before it in the same `count`.
};

struct Function {
  /// Straight-line code for the values that no element can change. The host evaluates it once for a run.
  Region prologue;
  /// What each element does. It sees the prologue's values. An entry has no params and no yields.
  Region body;
  std::vector<ValueInfo> values;
  std::vector<Price> prices;

  bool is_static(Value value) const { return values[value.id].is_static; }
  std::optional<Bits> constant(Value value) const { return values[value.id].constant; }
};

/// Calls `visit` on every instruction of a region, an outer one before those inside it.
template <class Visit>
void for_each_instruction(const Region& region, const Visit& visit) {
  for (const Instruction& instruction : region.code) {
    visit(instruction);
    for (const Region& inner : instruction.regions) for_each_instruction(inner, visit);
  }
}

/// The static values that the body uses and that are not constants: what a backend is handed for each run.
Values uniforms(const Function& function);

/// Roughly the machine instructions that it becomes, which is what a native compiler's time follows. Without
/// the regions inside it.
std::size_t weight(const Instruction& instruction);
/// With them.
std::size_t weight(const Region& region);

}  // namespace bridle::ir
