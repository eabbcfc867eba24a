// It is common to compute in f32 and only add up in f64. An f32 or an integer is a multiple of 2^-149, so the
// product of two is a multiple of a normal f64, and so is every sum of those. Anything else in f64 may
// underflow.
#include "backend/llvm/flush.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace bridle::cpu {
namespace {

using ir::Instruction;
using ir::Op;

bool is_f64(ir::Value value) { return value.type == ir::Type::f64; }

bool keeps_multiples(Op op) {
  return op == Op::add || op == Op::sub || op == Op::neg || op == Op::abs || op == Op::min || op == Op::max ||
         op == Op::select || op == Op::call || info(op).kind == ir::Kind::control;
}

bool may_underflow(const ir::Function& function) {
  bool found = std::ranges::any_of(ir::uniforms(function), is_f64);
  std::vector<bool> is_factor(function.values.size());
  for (const Instruction& each : function.prologue.code) {
    if (each.op != Op::constant || !is_f64(each.result())) continue;
    const double size = std::abs(ir::unpack<double>(each.immediate));
    found |= each.immediate << 1 != 0 && size < 0x1p-300;
    is_factor[each.result().id] = true;
  }
  ir::for_each_instruction(function.body, [&](const Instruction& each) {
    if (std::ranges::none_of(each.results, is_f64) || keeps_multiples(each.op)) return;
    if (each.op == Op::convert) {
      is_factor[each.result().id] = !is_f64(each.operands[0]);
    } else {
      found |= each.op != Op::mul || !is_factor[each.operands[0].id] || !is_factor[each.operands[1].id];
    }
  });
  return found;
}

}  // namespace

bool may_meet_f64_subnormal(const ir::Kernel& kernel) {
  const auto is_product = [](const ir::Collector& each) {
    return each.type == ir::Type::f64 && each.combine == ir::Combine::multiply;
  };
  if (std::ranges::any_of(kernel.reductions, is_product)) return true;

  // What only a prologue calls runs on the host.
  std::vector<bool> called(kernel.library.size());
  for (std::vector<const ir::Function*> pending{&kernel.entry}; !pending.empty();) {
    const ir::Function& function = *pending.back();
    pending.pop_back();
    if (may_underflow(function)) return true;
    ir::for_each_instruction(function.body, [&](const Instruction& each) {
      if (each.op != Op::call || called[each.immediate]) return;
      called[each.immediate] = true;
      pending.push_back(&kernel.library[each.immediate].function);
    });
  }
  return false;
}

}  // namespace bridle::cpu
