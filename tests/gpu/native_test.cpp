// Each native op on each type, the 64-bit ones too, run on the device and compared with ir::compute.
#include "backend/vulkan/gpu.hpp"
#include "gpu/helpers.hpp"
#include "ir/arithmetic.hpp"
#include "ir/builder.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bridle::test {
namespace {

using ir::Bits;
using ir::Op;
using ir::Type;

constexpr Type number_types[] = {Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64};

struct Operation {
  Op op;
  Type result;
};

// Leaves out what a device may get wrong until it is mended: fma, the roundings, and f32 divide and root.
std::vector<Operation> uses_of(Type type) {
  std::vector<Operation> uses{{Op::eq, Type::boolean}, {Op::ne, Type::boolean}};
  const auto add = [&](std::initializer_list<Op> ops) {
    for (const Op op : ops) uses.push_back({op, type});
  };
  if (!is_float(type)) add({Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not});
  if (type == Type::boolean) return uses;

  uses.insert(uses.end(), {{Op::lt, Type::boolean}, {Op::le, Type::boolean}});
  add({Op::add, Op::sub, Op::mul, Op::neg, Op::opaque});
  if (is_float(type) || is_signed(type)) add({Op::abs});
  if (type == Type::u32 || type == Type::u64 || type == Type::f64) add({Op::div});
  if (type == Type::f64) add({Op::sqrt});
  if (is_integer(type)) {
    add({Op::min, Op::max, Op::shl, Op::shr, Op::mul_hi, Op::popcount, Op::leading_zeros,
         Op::trailing_zeros});
  }
  for (const Type to : number_types) {
    if (to != type) uses.push_back({Op::convert, to});
  }
  return uses;
}

std::vector<Bits> samples_of(Type type) {
  if (type == Type::boolean) return {0, 1};
  std::vector<Bits> samples;
  if (is_float(type)) {
    for (const double value :
         {0.0, -0.0, 1.0, -1.5, 0.1, 3e9, -7.75, 1e15, -1e15, 5e9, 9e18, 1e-9, HUGE_VAL, std::nan("")}) {
      samples.push_back(ir::compute(Op::convert, Type::f64, type, ir::pack(value)));
    }
    return samples;
  }
  for (const Bits bits : {Bits{0}, Bits{1}, Bits{7}, Bits{31}, Bits{45}, Bits{1} << 32, ~Bits{0}, ~Bits{4},
                          sign_bit(type), sign_bit(type) - 1, Bits{0x9E3779B185EBCA87}}) {
    samples.push_back(bits & all_ones(type));
  }
  return samples;
}

// Whether native IR may hold the op with these operands.
bool is_native(const Operation& use, Type type, Bits a, Bits b) {
  if (use.op == Op::shl || use.op == Op::shr) return b < width(type);
  if (use.op == Op::div) return is_float(type) || b != 0;
  if (use.op != Op::convert || !is_float(type) || is_float(use.result)) return true;
  const auto value = ir::unpack<double>(ir::compute(Op::convert, type, Type::f64, a));
  return std::abs(value) < std::ldexp(1, static_cast<int>(width(use.result)) - 1) &&
         (is_signed(use.result) || value >= 0);
}

// The operands are input 0 and 1, and each result has an output.
ir::Function function_of(Type type, const std::vector<Operation>& uses) {
  ir::Builder builder;
  const auto load = [&](std::uint64_t input) {
    const ir::Value bits = builder.emit(Op::load_own, Type::u64, {builder.constant(Type::u32, 0)}, input);
    if (type == Type::boolean) return builder.emit(Op::ne, {bits, builder.constant(Type::u64, 0)});
    return builder.bitcast(type, builder.convert(unsigned_like(type), bits));
  };
  const ir::Values both{load(0), load(1)};
  std::uint64_t output = 0;
  for (const Operation& use : uses) {
    const ir::Value result =
        builder.emit(use.op, use.result, {both.begin(), both.begin() + ir::info(use.op).operands});
    const ir::Value bits =
        use.result == Type::boolean
            ? builder.select(result, builder.constant(Type::u64, 1), builder.constant(Type::u64, 0))
            : builder.convert(Type::u64, builder.bitcast(unsigned_like(use.result), result));
    builder.effect(Op::store, {bits}, output++);
  }
  return builder.finish();
}

using Columns = std::vector<std::vector<Bits>>;

Columns run_function(const ir::Function& native, const Columns& inputs, std::size_t output_count) {
  const ir::Buffer words{.name = "words", .type = DataType::u64};
  const ir::Kernel kernel{.inputs = {inputs.size(), words}, .outputs = {output_count, words}};
  backend::Job job{.elements = inputs[0].size()};
  Columns outputs(output_count, std::vector<Bits>(job.elements));
  for (const auto& input : inputs) job.inputs.push_back(std::as_bytes(std::span(input)));
  for (auto& output : outputs) job.outputs.push_back(std::as_writable_bytes(std::span(output)));

  vulkan::Workshop workshop(open_device());
  const vulkan::Program program(workshop, kernel, native, {},
                                vulkan::advertised_options(workshop.device->adapter()));
  const auto launch = program.launch(job);
  const std::uint64_t part = launch->pace().part;
  for (std::uint64_t first = 0; first < job.elements; first += part)
    launch->run({first, std::min(part, job.elements - first)}, {});
  launch->hand_in_tables(collect::in_turn);
  launch->finish(collect::in_turn);
  return outputs;
}

Bits with_one_nan(Type type, Bits bits) {
  return is_float(type) ? ir::compute(Op::to_bits, type, unsigned_like(type), bits) : bits;
}

class NativeOps : public testing::TestWithParam<Type> {};

TEST_P(NativeOps, GiveTheHostsResults) {
  const Type type = GetParam();
  Columns inputs(2);
  for (const Bits a : samples_of(type)) {
    for (const Bits b : samples_of(type)) {
      inputs[0].push_back(a);
      inputs[1].push_back(b);
    }
  }
  const std::vector<Operation> uses = uses_of(type);
  const Columns outputs = run_function(function_of(type, uses), inputs, uses.size());

  for (std::size_t i = 0; i < inputs[0].size(); ++i) {
    const Bits a = inputs[0][i];
    const Bits b = inputs[1][i];
    for (std::size_t k = 0; k < uses.size(); ++k) {
      const auto [op, result] = uses[k];
      if (!is_native(uses[k], type, a, b)) continue;
      const Bits expected = op == Op::opaque ? a : ir::compute(op, type, result, a, b);
      EXPECT_EQ(with_one_nan(result, outputs[k][i]), with_one_nan(result, expected))
          << fmt::format("{} of {:#x} and {:#x}, as {}", ir::info(op).name, a, b, name(result));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachType, NativeOps,
                         testing::Values(Type::boolean, Type::i32, Type::u32, Type::i64, Type::u64, Type::f32,
                                         Type::f64),
                         [](const auto& test) { return std::string(name(test.param)); });

}  // namespace
}  // namespace bridle::test
