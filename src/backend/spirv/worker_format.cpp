#include "backend/spirv/worker_format.hpp"

#include <vector>

namespace bridle::spirv::worker {
namespace {

using ir::Op;
using ir::Type;

// By the op table's notes on native IR.
bool is_native(Op op, Type type) {
  if (op == Op::div) return !is_signed(type);
  if (op == Op::abs) return is_signed(type) || is_float(type);
  if (op == Op::min || op == Op::max) return is_integer(type);
  return op != Op::rem;
}

std::vector<Arithmetic> list_codes() {
  std::vector<Arithmetic> codes;
  using enum Type;
  for (const Type type : {f32, i32, u32, boolean, i64, u64, f64}) {
    for (int number = 0; info(static_cast<Op>(number)).kind <= ir::Kind::comparison; ++number) {
      const auto op = static_cast<Op>(number);
      if (is_taken(info(op).takes, type) && is_native(op, type))
        codes.push_back({op, type, info(op).kind == ir::Kind::comparison ? boolean : type});
    }
    for (const Type result : {f32, i32, u32, i64, u64, f64}) {
      if (type != boolean && type != result) codes.push_back({Op::convert, type, result});
    }
  }
  return codes;
}

}  // namespace

std::span<const Arithmetic> arithmetic_codes() {
  static const std::vector<Arithmetic> codes = list_codes();
  return codes;
}

}  // namespace bridle::spirv::worker
