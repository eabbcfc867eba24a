#include "ir/verify.hpp"

#include "base/failure.hpp"

#include <algorithm>
#include <span>

namespace bridle::ir {
namespace {

bool same_types(std::span<const Value> a, std::span<const Value> b) {
  return std::ranges::equal(a, b, {}, &Value::type, &Value::type);
}

bool is_well_typed(const Instruction& instruction) {
  const Op op = instruction.op;
  const OpInfo& row = info(op);
  const Values& operands = instruction.operands;
  if (row.operands >= 0 && std::ssize(operands) != row.operands) return false;
  if (!operands.empty() && !is_taken(row.takes, operands[0].type)) return false;
  if (is_pure(op) && instruction.results.size() != 1) return false;

  if (row.kind == Kind::arithmetic || row.kind == Kind::comparison) {
    const Type type = operands[0].type;
    return std::ranges::all_of(operands, [&](Value operand) { return operand.type == type; }) &&
           instruction.result().type == (row.kind == Kind::comparison ? Type::boolean : type);
  }
  if (op == Op::bitcast || op == Op::to_bits || op == Op::from_bits || op == Op::opaque) {
    return width(operands[0].type) == width(instruction.result().type);
  }
  if (op == Op::to_half) return operands[0].type == Type::f32 && instruction.result().type == Type::u32;
  if (op == Op::from_half) return operands[0].type == Type::u32 && instruction.result().type == Type::f32;
  if (op == Op::locate) return operands.size() % 2 == 0 && instruction.results.size() == 2;
  if (op == Op::get_local || op == Op::set_local) {
    return operands[0].type == Type::u32 && operands[1].type == Type::boolean &&
           (op == Op::get_local || operands[2].type == Type::u32);
  }
  if (op == Op::load || op == Op::fetch || op == Op::put || op == Op::scatter) {
    return !is_signed(operands[0].type) && operands[1].type == Type::boolean && operands[2].type == Type::u32;
  }
  const bool has_condition =
      op == Op::select || op == Op::count || op == Op::fault || op == Op::branch || op == Op::exit_if;
  if (has_condition && (operands.empty() || operands[0].type != Type::boolean)) return false;
  if (op == Op::select)
    return operands[1].type == operands[2].type && operands[1].type == instruction.result().type;
  if (op == Op::branch) {
    return instruction.regions.size() == 2 &&
           same_types(instruction.regions[0].yields, instruction.results) &&
           same_types(instruction.regions[1].yields, instruction.results);
  }
  if (op == Op::loop) {
    return instruction.regions.size() == 1 && same_types(instruction.regions[0].params, operands) &&
           same_types(instruction.regions[0].yields, operands);
  }
  return instruction.regions.empty();
}

class Verifier {
 public:
  explicit Verifier(const Function& function) : function_(function), visible_(function.values.size()) {}

  void run() {
    for (const Instruction& instruction : function_.prologue.code) {
      require(is_pure(instruction.op) && function_.is_static(instruction.result()), instruction,
              "is not static");
      check(instruction, nullptr);
    }
    check(function_.body, nullptr);
  }

 private:
  static void require(bool holds, const Instruction& instruction, std::string_view problem) {
    if (!holds) broken(fmt::format("in the IR, `{}` {}", info(instruction.op).name, problem));
  }

  bool are_visible(const Values& values) const {
    return std::ranges::all_of(values,
                               [&](Value value) { return value.id < visible_.size() && visible_[value.id]; });
  }

  void show(const Values& values, bool visible) {
    for (const Value value : values) visible_[value.id] = visible;
  }

  void check(const Region& region, const Instruction* owner) {
    show(region.params, true);
    for (const Instruction& instruction : region.code) {
      require(instruction.op != Op::constant && instruction.op != Op::argument, instruction,
              "is not in the prologue");
      check(instruction, owner);
    }
    ensure(are_visible(region.yields), "in the IR, a region yields a value that is not in scope");
    show(region.params, false);
    for (const Instruction& instruction : region.code) show(instruction.results, false);
  }

  void check(const Instruction& instruction, const Instruction* owner) {
    require(are_visible(instruction.operands), instruction, "uses a value that is not in scope");
    require(is_well_typed(instruction), instruction, "has the wrong types");
    require((instruction.op != Op::store && instruction.op != Op::reduce) || owner == nullptr, instruction,
            "is inside a branch or loop");
    if (instruction.op == Op::exit_if) {
      require(owner != nullptr && owner->op == Op::loop &&
                  same_types(std::span(instruction.operands).subspan(1), owner->results),
              instruction, "does not fit a loop");
    }
    for (const Region& region : instruction.regions) check(region, &instruction);
    show(instruction.results, true);
  }

  const Function& function_;
  std::vector<bool> visible_;
};

}  // namespace

void verify(const Function& function) { Verifier(function).run(); }

}  // namespace bridle::ir
