#include "backend/vulkan/probes.hpp"

#include "ir/arithmetic.hpp"
#include "ir/builder.hpp"

#include <cmath>
#include <limits>
#include <random>

namespace bridle::vulkan {
namespace {

using ir::Bits;
using ir::Op;
using ir::Type;
using Cases = std::vector<std::array<Bits, 3>>;

constexpr int cases_of_a_kind = 512;

ir::Kernel kernel_with(std::size_t inputs, std::uint32_t input_width, std::size_t output_width) {
  return {.inputs = {inputs, {.name = "operand", .type = DataType::u64, .width = input_width}},
          .outputs = {
              {.name = "result", .type = DataType::u64, .width = static_cast<std::uint32_t>(output_width)}}};
}

ir::Value load(ir::Builder& builder, std::uint64_t input, std::uint32_t component) {
  return builder.emit(Op::load_own, Type::u64, {builder.constant(Type::u32, component)}, input);
}

std::uint32_t component_for(Type type) { return ir::width(type) == 64 ? 1 : 0; }

template <class Float>
std::vector<Bits> edges_of() {
  using Limits = std::numeric_limits<Float>;
  const auto below = [](Float value) { return std::nextafter(value, Float{0}); };
  const Float whole = 1 / Limits::epsilon();
  std::vector<Bits> edges{ir::pack(Limits::quiet_NaN()) + 1};
  for (const Float value : std::initializer_list<Float>{0,
                                                        Limits::denorm_min(),
                                                        below(Limits::min()),
                                                        Limits::min(),
                                                        below(2 * Limits::min()),
                                                        0.4F,
                                                        below(0.5),
                                                        0.5,
                                                        below(1),
                                                        1,
                                                        1.5,
                                                        2,
                                                        2.5,
                                                        below(whole),
                                                        whole + 1,
                                                        0x1p31,
                                                        0x1p32,
                                                        0x1p63,
                                                        0x1p64,
                                                        Limits::max(),
                                                        Limits::infinity()}) {
    edges.push_back(ir::pack(value));
  }
  for (std::size_t k = edges.size(); k-- > 0;) edges.push_back(ir::pack(-ir::unpack<Float>(edges[k])));
  return edges;
}

template <class Float>
Cases cases_of() {
  using Limits = std::numeric_limits<Float>;
  constexpr Type type = sizeof(Float) == 4 ? Type::f32 : Type::f64;
  constexpr Bits sign = ir::sign_bit(type);
  std::mt19937_64 any;
  const auto scaled = [&](int exponent) {
    const Float significand =
        1 + std::ldexp(static_cast<Float>(any() >> (65 - Limits::digits)), 1 - Limits::digits);
    return std::ldexp(any() % 2 == 0 ? significand : -significand, exponent);
  };
  const auto below = [&](int bound) { return static_cast<int>(any() % bound); };

  Cases cases;
  const std::vector<Bits> edges = edges_of<Float>();
  for (const Bits a : edges) {
    for (const Bits b : edges) cases.push_back({a, b, edges[any() % edges.size()]});
  }
  for (int k = 0; k < cases_of_a_kind; ++k) {
    cases.push_back({any() & all_ones(type), any() & all_ones(type), any() & all_ones(type)});

    // Only a fused multiply-add finds the product's rounding error.
    const Float a = scaled(below(72) - 8);
    const Float b = scaled(below(16) - 8);
    cases.push_back({ir::pack(a), ir::pack(b), ir::pack(a * -b)});

    // Products and quotients within a rounding of the smallest normal, where ways of flushing differ.
    const Float small = scaled(Limits::min_exponent - 1 + below(4));
    const Bits tiny = ir::pack(small);
    const Float factor = Limits::min() / small;
    cases.push_back({tiny, ir::pack(factor) - 1 + any() % 3, 0});
    cases.push_back({tiny, ir::pack(1 / factor) - 1 + any() % 3, tiny ^ sign});

    // Sums that cancel to a subnormal.
    cases.push_back({tiny, (tiny ^ sign) + any() % 4, tiny});

    // Integers next to a tie of an f32, which a conversion that rounds twice gets wrong.
    const Bits tie = ((any() | sign) & all_ones(type)) >> (ir::width(type) - 25) | 1;
    cases.push_back({(tie << below(static_cast<int>(ir::width(type)) - 24)) - 1 + any() % 3, tiny, tiny});

    // An f64 next to where an f32 is flushed.
    const auto border = static_cast<Float>(0x1p-126 * (1 - 0x1p-26 * below(6)));
    cases.push_back({ir::pack(border) - 1 + any() % 3, ir::pack(b), 0});
  }
  return cases;
}

std::vector<Probe> list_probes() {
  std::vector<Probe> probes{{Op::convert, Type::f32, Type::f64}, {Op::convert, Type::f64, Type::f32}};
  for (const Type real : {Type::f32, Type::f64}) {
    for (const Op op : {Op::add, Op::sub, Op::mul, Op::div, Op::sqrt, Op::fma, Op::neg, Op::abs, Op::min,
                        Op::max, Op::floor, Op::ceil, Op::trunc, Op::round}) {
      probes.push_back({op, real, real});
    }
    for (const Op op : {Op::eq, Op::ne, Op::lt, Op::le}) probes.push_back({op, real, Type::boolean});
    for (const Type integer : {Type::i32, Type::u32, Type::i64, Type::u64}) {
      probes.insert(probes.end(), {{Op::convert, integer, real}, {Op::convert, real, integer}});
    }
  }
  return probes;
}

}  // namespace

std::span<const Probe> float_probes() {
  static const std::vector<Probe> probes = list_probes();
  return probes;
}

ir::Kernel probe_kernel(std::span<const Probe> probes) {
  ir::Kernel kernel = kernel_with(3, 2, probes.size());
  ir::Builder builder;
  ir::Values results;
  for (const Probe& probe : probes) {
    const Type type = probe.operand;
    ir::Values operands;
    for (int k = 0; k < ir::info(probe.op).operands; ++k) {
      const ir::Value bits = builder.convert(unsigned_like(type), load(builder, k, component_for(type)));
      operands.push_back(is_float(type) ? builder.emit(Op::from_bits, type, {bits})
                                        : builder.bitcast(type, bits));
    }
    const ir::Value result = builder.emit(probe.op, probe.result, operands);
    const Op op = is_float(probe.result) ? Op::to_bits : Op::convert;
    results.push_back(builder.convert(Type::u64, builder.emit(op, unsigned_like(probe.result), {result})));
  }
  builder.effect(Op::store, results, 0);
  kernel.entry = builder.finish();
  return kernel;
}

Operands probe_operands() {
  const Cases narrow = cases_of<float>();
  const Cases wide = cases_of<double>();
  Operands operands;
  for (std::size_t element = 0; element < narrow.size(); ++element) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      operands[k].insert(operands[k].end(), {narrow[element][k] & all_ones(Type::u32), wide[element][k]});
    }
  }
  return operands;
}

std::array<Bits, 3> operands_of(const Probe& probe, const Operands& operands, std::size_t element) {
  const std::size_t place = 2 * element + component_for(probe.operand);
  return {operands[0][place], operands[1][place], operands[2][place]};
}

Bits expected_result(const Probe& probe, std::array<Bits, 3> operands) {
  for (Bits& bits : operands) {
    if (probe.operand == Type::f32) bits = ir::compute(Op::from_bits, Type::u32, Type::f32, bits);
  }
  const Bits result =
      ir::compute(probe.op, probe.operand, probe.result, operands[0], operands[1], operands[2]);
  return is_float(probe.result) ? ir::compute(Op::to_bits, probe.result, unsigned_like(probe.result), result)
                                : result;
}

ir::Kernel loop_kernel() {
  ir::Kernel kernel = kernel_with(1, 1, 1);
  ir::Builder builder;
  const ir::Value turns = builder.convert(Type::u32, load(builder, 0, 0));
  const ir::Value zero = builder.constant(Type::u32, 0);

  builder.open();
  const ir::Value turn = builder.add_param(Type::u32);
  const ir::Value value = builder.add_param(Type::u32);
  builder.effect(Op::exit_if, {builder.emit(Op::le, {turns, turn}), value});
  const ir::Value tripled = builder.emit(Op::mul, {value, builder.constant(Type::u32, 3)});
  const ir::Value next_value = builder.emit(Op::bit_xor, {tripled, turn});
  const ir::Value next_turn = builder.emit(Op::add, {turn, builder.constant(Type::u32, 1)});
  const ir::Values results = builder.loop({zero, zero}, builder.close({next_turn, next_value}));

  builder.effect(Op::store, {builder.convert(Type::u64, results[0])}, 0);
  kernel.entry = builder.finish();
  return kernel;
}

std::uint32_t expected_after(std::uint32_t turns) {
  std::uint32_t value = 0;
  for (std::uint32_t turn = 0; turn < turns; ++turn) value = (value * 3) ^ turn;
  return value;
}

}  // namespace bridle::vulkan
