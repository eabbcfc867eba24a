// The mends that rest on an argument about rounding, beside the host's hardware.
#include "gpu/runs.hpp"
#include "ir/arithmetic.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <random>

namespace bridle::test {
namespace {

using ir::Op;
using ir::Type;
using Triple = std::array<double, 3>;

// Runs one mended op on the host. With `error`, its f32 quotients and roots are off by that many ULP.
class Mended {
 public:
  Mended(Op op, Type type, const passes::Target& target) {
    ir::Builder builder;
    ir::Values params(ir::info(op).operands);
    for (ir::Value& param : params) param = builder.add_param(type);
    function_ = passes::mend_floats(builder.finish({builder.emit(op, params)}), target);
    values_.resize(function_.values.size());
    run(function_.prologue);
  }

  template <class Float>
  Float operator()(std::array<Float, 3> operands) {
    const ir::Values& params = function_.body.params;
    for (std::size_t k = 0; k < params.size(); ++k) values_[params[k].id] = ir::pack(operands[k]);
    return ir::unpack<Float>(run(function_.body));
  }

  int error = 0;
  int slow_paths = 0;

 private:
  ir::Bits run(const ir::Region& region) {
    for (const ir::Instruction& instruction : region.code)
      values_[instruction.result().id] = run(instruction);
    return region.yields.empty() ? 0 : values_[region.yields[0].id];
  }

  ir::Bits run(const ir::Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return instruction.immediate;
    std::array<ir::Bits, 3> x{};
    std::ranges::transform(instruction.operands, x.begin(),
                           [&](ir::Value value) { return values_[value.id]; });
    if (op == Op::opaque) return x[0];
    if (op == Op::branch) {
      slow_paths += x[0] != 0 ? 1 : 0;
      return run(instruction.regions[x[0] != 0 ? 0 : 1]);
    }
    const Type type = instruction.result().type;
    EXPECT_FALSE(op == Op::fma && type == Type::f64);
    const ir::Bits exact = ir::compute(op, instruction.operands[0].type, type, x[0], x[1], x[2]);
    const bool is_rough = (op == Op::div || op == Op::sqrt) && type == Type::f32;
    // So that the errors of a root and of its reciprocal add up.
    const ir::Bits rough = op == Op::sqrt ? exact - error : exact + error;
    return is_rough && std::isnormal(ir::unpack<float>(rough)) && std::isnormal(ir::unpack<float>(exact))
               ? rough
               : exact;
  }

  ir::Function function_;
  std::vector<ir::Bits> values_;
};

template <class Float>
bool same(Float a, Float b) {
  return ir::pack(a) == ir::pack(b) || (std::isnan(a) && std::isnan(b));
}

std::vector<Triple> fma_cases(int of_a_kind) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> edges{0,
                            Limits::denorm_min(),
                            3 * Limits::denorm_min(),
                            0x1.ffffffffffffep-1023,
                            Limits::min(),
                            0x1p-537,
                            0.5,
                            1,
                            1 + 0x1p-52,
                            2,
                            0x1p512,
                            0x1p970,
                            Limits::max(),
                            HUGE_VAL,
                            NAN};
  for (std::size_t k = edges.size(); k-- > 0;) edges.push_back(-edges[k]);
  std::vector<Triple> cases;
  for (const double a : edges) {
    for (const double b : edges) {
      for (const double c : edges) cases.push_back({a, b, c});
    }
  }

  std::mt19937_64 any;
  const auto between = [&](int low, int high) { return low + static_cast<int>(any() % (high - low + 1)); };
  // Long runs of equal bits make ties, and carries across them.
  const auto near = [&](int exponent) {
    const std::uint64_t runs = (std::uint64_t{1} << any() % 53) - (std::uint64_t{1} << any() % 53);
    const std::uint64_t fractions[] = {any(), runs, ~runs, any() << any() % 53, any() % 4};
    const double significand =
        1 + 0x1p-52 * static_cast<double>(fractions[any() % 5] % (std::uint64_t{1} << 52));
    return std::ldexp(any() % 2 == 0 ? significand : -significand, exponent);
  };
  for (int k = 0; k < of_a_kind; ++k) {
    for (const int product : {between(-2148, 2046), between(-1130, -1015), between(-1026, -1020),
                              between(-910, -890), between(890, 910), between(1020, 1026), between(-9, 9)}) {
      const int first = between(std::max(-1074, product - 1023), std::min(1023, product + 1074));
      const double a = near(first);
      const double b = near(product - first);
      const double cancelling = ir::unpack<double>(ir::pack(-a * b) + between(-2, 2));
      for (const double c : {near(between(-1074, 1023)), near(std::min(product + between(-110, 60), 1023)),
                             near(between(-1074, -1020)), near(between(-810, -790)), cancelling}) {
        cases.push_back({a, b, c});
      }
    }
  }
  return cases;
}

std::string show(const Triple& x) { return fmt::format("fma({:a}, {:a}, {:a})", x[0], x[1], x[2]); }

TEST(WideFma, IsTheHostsFma) {
  Mended mended(Op::fma, Type::f64, {.fused_fma = false});
  for (const Triple& x : fma_cases(15'000))
    ASSERT_TRUE(same(mended(x), std::fma(x[0], x[1], x[2]))) << show(x);
}

TEST(WideFma, IsTheHostsFmaOnTheDevice) {
  const std::vector<Triple> cases = fma_cases(15'000);
  const Arguments arguments{.inputs = {{"x", {cases.data(), DataType::f64, {std::ssize(cases), 3}}}}};
  const std::vector<double> fused = result<double>(run(
      "let x = input([f64; 3])\nlet o = output(f64)\nfn element(i) { o[i] = fma(x[i][0], x[i][1], x[i][2]) }",
      arguments));
  for (std::size_t k = 0; k < cases.size(); ++k) {
    ASSERT_TRUE(same(fused[k], std::fma(cases[k][0], cases[k][1], cases[k][2]))) << show(cases[k]);
  }
}

constexpr int operand_kinds = 4;

// Of any bits but a subnormal's; ordinary ones; some whose result is as near to a tie as it can be; zeros.
std::array<float, 3> operands_of(Op op, int kind, std::mt19937& any) {
  const auto raw = [&] { return ir::unpack<float>(ir::compute(Op::from_bits, Type::u32, Type::f32, any())); };
  const auto ordinary = [&] { return ir::unpack<float>(0x3C000000 + any() % 0x08000000); };
  if (kind == 0) return {raw(), raw()};
  if (kind == 1) return {ordinary(), ordinary()};
  if (kind == 3) return {any() % 2 == 0 ? 0.0F : -0.0F, any() % 64 == 0 ? 0 : raw()};
  const double tie = ir::unpack<double>(ir::pack(static_cast<double>(ordinary())) | 1 << 28);
  const float divisor = ordinary();
  return {static_cast<float>(tie * (op == Op::div ? divisor : tie)), divisor};
}

// The language flushes a quotient that is below 2^-126 once rounded to 24 bits.
float host_result(Op op, std::array<float, 3> x) {
  if (op == Op::sqrt) return std::sqrt(x[0]);
  const bool is_tiny = std::abs(static_cast<double>(x[0]) / x[1]) < ir::f32_flush_threshold;
  return is_tiny ? x[0] / x[1] * 0 : x[0] / x[1];
}

TEST(Refining, MakesRoughQuotientsAndRootsExactAndIsSeldomInDoubt) {
  constexpr int rounds = 150'000;
  std::mt19937 any;
  for (const Op op : {Op::div, Op::sqrt}) {
    for (int kind = 0; kind < operand_kinds; ++kind) {
      Mended mended(op, Type::f32, {.exact_divide = false, .exact_root = false});
      for (int round = 0; round < rounds; ++round) {
        const std::array<float, 3> x = operands_of(op, kind, any);
        mended.error = round % 17 - 8;
        ASSERT_TRUE(same(mended(x), host_result(op, x)))
            << fmt::format("{} of {:a} and {:a}, off by {}", ir::info(op).name, x[0], x[1], mended.error);
      }
      EXPECT_TRUE(kind != 1 || mended.slow_paths < rounds / 2500) << mended.slow_paths;
      EXPECT_TRUE(kind != 3 || op != Op::div || mended.slow_paths < rounds / 20) << mended.slow_paths;
    }
  }
}

TEST(Refining, GivesTheHostsQuotientsAndRootsOnTheDevice) {
  std::mt19937 any;
  for (const Op op : {Op::div, Op::sqrt}) {
    std::vector<std::array<float, 3>> cases(3'000'000);
    for (std::size_t k = 0; k < cases.size(); ++k)
      cases[k] = operands_of(op, static_cast<int>(k % operand_kinds), any);
    const std::vector<float> results = result<float>(
        run(fmt::format("let v = input(vec3)\nlet o = output(f32)\nfn element(i) {{ o[i] = {} }}",
                        op == Op::div ? "v[i].x / v[i].y" : "sqrt(v[i].x)"),
            {.inputs = {{"v", {cases.data(), DataType::f32, {std::ssize(cases), 3}}}}}));
    for (std::size_t k = 0; k < cases.size(); ++k) {
      ASSERT_TRUE(same(results[k], host_result(op, cases[k])))
          << fmt::format("{} of {:a} and {:a}", ir::info(op).name, cases[k][0], cases[k][1]);
    }
  }
}

}  // namespace
}  // namespace bridle::test
