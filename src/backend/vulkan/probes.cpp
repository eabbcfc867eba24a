#include "backend/vulkan/probes.hpp"

#include "ir/arithmetic.hpp"
#include "ir/builder.hpp"

#include <random>

namespace bridle::vulkan {
namespace {

using ir::Op;
using ir::Type;

constexpr std::uint32_t sign = 0x80000000;
constexpr std::uint32_t fraction = 0x007FFFFF;
constexpr int cases_of_a_kind = 512;

ir::Kernel kernel_with(std::size_t inputs, std::size_t outputs) {
  return {.inputs = {inputs, {.name = "operand", .type = Type::u32, .read_at_own = true}},
          .outputs = {outputs, {.name = "result", .type = Type::u32}}};
}

std::uint32_t bits_of(float value) { return static_cast<std::uint32_t>(ir::pack(value)); }

}  // namespace

std::span<const Probe> float_probes() {
  static constexpr Probe probes[] = {
      {Op::add},
      {Op::sub},
      {Op::mul},
      {Op::div},
      {Op::sqrt},
      {Op::fma},
      {Op::neg},
      {Op::abs},
      {Op::min},
      {Op::max},
      {Op::floor},
      {Op::ceil},
      {Op::trunc},
      {Op::round},
      {Op::eq, Type::f32, Type::boolean},
      {Op::ne, Type::f32, Type::boolean},
      {Op::lt, Type::f32, Type::boolean},
      {Op::le, Type::f32, Type::boolean},
      {Op::convert, Type::i32, Type::f32},
      {Op::convert, Type::u32, Type::f32},
      {Op::convert, Type::f32, Type::i32},
      {Op::convert, Type::f32, Type::u32},
  };
  return probes;
}

ir::Kernel probe_kernel(std::span<const Probe> probes) {
  ir::Kernel kernel = kernel_with(3, probes.size());
  ir::Builder builder;
  ir::Values bits;
  ir::Values floats;
  for (std::uint64_t input = 0; input < 3; ++input) {
    bits.push_back(builder.emit(Op::load_own, Type::u32, {}, input));
    floats.push_back(builder.emit(Op::from_bits, Type::f32, {bits.back()}));
  }
  for (std::size_t k = 0; k < probes.size(); ++k) {
    const Probe& probe = probes[k];
    const ir::Values operands = probe.operand == Type::f32
                                    ? ir::Values(floats.begin(), floats.begin() + ir::info(probe.op).operands)
                                    : ir::Values{builder.bitcast(probe.operand, bits[0])};
    const ir::Value result = builder.emit(probe.op, probe.result, operands);
    builder.effect(Op::store,
                   {probe.result == Type::f32 ? builder.emit(Op::to_bits, Type::u32, {result})
                                              : builder.convert(Type::u32, result)},
                   k);
  }
  kernel.entry = builder.finish();
  return kernel;
}

Operands probe_operands() {
  Operands operands;
  const auto add = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    operands[0].push_back(a);
    operands[1].push_back(b);
    operands[2].push_back(c);
  };

  std::vector<std::uint32_t> edges{0, 1, fraction, 0x7F7FFFFF, 0x7F800000, 0x7FC00001};
  for (const float value : {0x1p-126F, 0x1.fffffep-126F, 0.4F, 0x1.fffffep-2F, 0.5F, 0x1.fffffep-1F, 1.0F,
                            1.5F, 2.0F, 2.5F, 0x1.fffffep22F, 0x1.000002p23F, 0x1p31F, 0x1p32F}) {
    edges.push_back(bits_of(value));
  }
  for (std::size_t k = edges.size(); k-- > 0;) edges.push_back(edges[k] | sign);

  std::mt19937 generator;
  const auto any = [&] { return static_cast<std::uint32_t>(generator()); };
  const auto scaled = [&](std::uint32_t exponent) { return (any() & (sign | fraction)) | exponent << 23; };
  for (const std::uint32_t a : edges) {
    for (const std::uint32_t b : edges) add(a, b, edges[any() % edges.size()]);
  }
  for (int k = 0; k < cases_of_a_kind; ++k) {
    const std::array raw{any(), any(), any()};
    add(raw[0], raw[1], raw[2]);

    // Only a fused multiply-add finds the product's rounding error.
    const std::uint32_t a = scaled(120 + any() % 16);
    const std::uint32_t b = scaled(120 + any() % 16);
    add(a & ~sign, b, bits_of(ir::unpack<float>(a & ~sign) * -ir::unpack<float>(b)));

    // Products and quotients within a rounding of 2^-126, where ways of flushing differ.
    const std::uint32_t tiny = scaled(1 + any() % 4);
    const auto factor = static_cast<float>(0x1p-126 / ir::unpack<float>(tiny));
    add(tiny, bits_of(factor) - 1 + any() % 3, 0);
    add(tiny, bits_of(1 / factor) - 1 + any() % 3, tiny ^ sign);

    // Sums that cancel to a subnormal.
    add(tiny, (tiny ^ sign) + any() % 4, tiny);
  }
  return operands;
}

std::uint32_t expected_result(const Probe& probe, const Operands& operands, std::size_t element) {
  const auto operand = [&](std::size_t k) {
    const ir::Bits bits = operands[k][element];
    return probe.operand == Type::f32 ? ir::compute(Op::from_bits, Type::u32, Type::f32, bits) : bits;
  };
  const ir::Bits result =
      ir::compute(probe.op, probe.operand, probe.result, operand(0), operand(1), operand(2));
  return static_cast<std::uint32_t>(
      probe.result == Type::f32 ? ir::compute(Op::to_bits, Type::f32, Type::u32, result) : result);
}

ir::Kernel loop_kernel() {
  ir::Kernel kernel = kernel_with(1, 1);
  ir::Builder builder;
  const ir::Value turns = builder.emit(Op::load_own, Type::u32, {}, 0);
  const ir::Value zero = builder.constant(Type::u32, 0);

  builder.open();
  const ir::Value turn = builder.add_param(Type::u32);
  const ir::Value value = builder.add_param(Type::u32);
  builder.effect(Op::exit_if, {builder.emit(Op::le, {turns, turn}), value});
  const ir::Value tripled = builder.emit(Op::mul, {value, builder.constant(Type::u32, 3)});
  const ir::Value next_value = builder.emit(Op::bit_xor, {tripled, turn});
  const ir::Value next_turn = builder.emit(Op::add, {turn, builder.constant(Type::u32, 1)});
  const ir::Values results = builder.loop({zero, zero}, builder.close({next_turn, next_value}));

  builder.effect(Op::store, results, 0);
  kernel.entry = builder.finish();
  return kernel;
}

std::uint32_t expected_after(std::uint32_t turns) {
  std::uint32_t value = 0;
  for (std::uint32_t turn = 0; turn < turns; ++turn) value = (value * 3) ^ turn;
  return value;
}

}  // namespace bridle::vulkan
