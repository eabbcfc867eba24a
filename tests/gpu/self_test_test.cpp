// What the self-test makes of the real device, and of imagined ones whose flaws are known.
#include "backend/vulkan/self_test.hpp"
#include "backend/vulkan/gpu.hpp"
#include "backend/vulkan/probes.hpp"
#include "gpu/helpers.hpp"

#include <cmath>
#include <cstring>

namespace bridle::test {
namespace {

using ir::Op;
using testing::ElementsAre;
using testing::IsEmpty;
using vulkan::Findings;

/// An op's result on the imagined device with these mends, if it is not the right one.
using Flaw = std::function<std::optional<float>(const passes::Target&, Op, float, float, float)>;

/// Runs the self-test's kernels on the host.
struct Imagined final : backend::Program, backend::Launch {
  Flaw flaw;
  std::optional<Op> wrong_in_f64;  ///< Unless fma and rounding are mended.
  passes::Target target;
  std::uint32_t most_turns = UINT32_MAX;
  const backend::Job* job = nullptr;

  std::unique_ptr<backend::Launch> launch(const backend::Job& given) const override {
    auto copy = std::make_unique<Imagined>(*this);
    copy->job = &given;
    return copy;
  }

  double finish(const collect::Workers& /*workers*/) override { return 0; }
  backend::Pace pace() const override { return {.part = job->elements}; }

  backend::Tally run(backend::Range /*range*/, backend::Allowance /*allowance*/) override {
    job->inputs.size() == 1 ? run_loop() : run_probes();
    return {};
  }

  void run_loop() const {
    std::uint32_t turns = 0;
    std::memcpy(&turns, job->inputs[0].data(), 4);
    const std::uint32_t result = vulkan::expected_after(std::min(turns, most_turns));
    std::memcpy(job->outputs[0].data(), &result, 4);
  }

  void run_probes() const {
    const vulkan::Operands operands = vulkan::probe_operands();
    const std::span<const vulkan::Probe> probes = vulkan::float_probes();
    for (std::size_t k = 0; k < job->elements * probes.size(); ++k) {
      const vulkan::Probe& probe = probes[k % probes.size()];
      const ir::Bits bits = result_of(probe, vulkan::operands_of(probe, operands, k / probes.size()));
      std::memcpy(&job->outputs[0][k * sizeof bits], &bits, sizeof bits);
    }
  }

  ir::Bits result_of(const vulkan::Probe& probe, std::array<ir::Bits, 3> operands) const {
    const ir::Bits right = vulkan::expected_result(probe, operands);
    if (probe.operand != ir::Type::f32) {
      return probe.op == wrong_in_f64 && target.fused_fma && target.exact_rounding ? right ^ 1 : right;
    }
    const auto operand = [&](std::size_t k) {
      const auto value = ir::unpack<float>(operands[k]);
      return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
    };
    const std::optional<float> wrong = flaw(target, probe.op, operand(0), operand(1), operand(2));
    return wrong && !std::isnan(*wrong) ? ir::pack(*wrong) : right;
  }
};

Findings test_imagined(const Flaw& flaw, std::uint32_t most_turns = UINT32_MAX,
                       std::optional<Op> wrong_in_f64 = {}) {
  return vulkan::self_test([&](const ir::Kernel&, const backend::Variant&, const spirv::Options& assumed) {
    auto program = std::make_unique<Imagined>();
    program->flaw = flaw;
    program->wrong_in_f64 = wrong_in_f64;
    program->target = assumed.target;
    program->most_turns = most_turns;
    return program;
  });
}

std::vector<std::string> mends(const Findings& findings) {
  const passes::Target& target = findings.options.target;
  std::vector<std::string> names;
  if (!target.flushes_f32) names.emplace_back("flush");
  if (!target.exact_divide) names.emplace_back("divide");
  if (!target.exact_root) names.emplace_back("root");
  if (!target.fused_fma) names.emplace_back("fma");
  if (!target.exact_rounding) names.emplace_back("rounding");
  return names;
}

/// `op` is computed by `wrong` for as long as the target trusts it.
Flaw mendable(Op op, bool passes::Target::* trusted, float (*wrong)(float, float, float)) {
  return [=](const passes::Target& target, Op asked, float a, float b, float c) {
    return asked == op && target.*trusted ? std::optional(wrong(a, b, c)) : std::nullopt;
  };
}

std::optional<float> flawless(const passes::Target&, Op, float, float, float) { return std::nullopt; }

TEST(SelfTest, MendsNothingOnAFlawlessDevice) {
  const Findings findings = test_imagined(flawless);
  EXPECT_THAT(mends(findings), IsEmpty());
  EXPECT_THAT(findings.inexact, IsEmpty());
  EXPECT_FALSE(findings.options.capped_loops);
}

TEST(SelfTest, MendsEachFlawAndNothingElse) {
  using passes::Target;
  const std::pair<const char*, Flaw> flaws[] = {
      {"flush", mendable(Op::add, &Target::flushes_f32, [](float a, float b, float) { return a + b; })},
      // Rounds as IEEE 754 does and then flushes, which is wrong only next to 2^-126.
      {"flush",
       mendable(Op::mul, &Target::flushes_f32,
                [](float a, float b, float) { return std::abs(a * b) < 0x1p-126F ? a * b * 0 : a * b; })},
      {"flush",
       mendable(Op::fma, &Target::flushes_f32, [](float a, float b, float c) { return std::fma(a, b, c); })},
      {"divide",
       mendable(Op::div, &Target::exact_divide, [](float a, float b, float) { return a * (1 / b); })},
      {"root",
       mendable(Op::sqrt, &Target::exact_root, [](float a, float, float) { return a / std::sqrt(a); })},
      {"fma", mendable(Op::fma, &Target::fused_fma, [](float a, float b, float c) { return a * b + c; })},
      {"rounding",
       mendable(Op::round, &Target::exact_rounding, [](float a, float, float) { return std::round(a); })},
      {"rounding",
       mendable(Op::ceil, &Target::exact_rounding, [](float a, float, float) { return std::ceil(a) + 0; })},
  };
  for (const auto& [mend, flaw] : flaws) {
    const Findings findings = test_imagined(flaw);
    EXPECT_THAT(mends(findings), ElementsAre(mend));
    EXPECT_THAT(findings.inexact, IsEmpty());
  }
}

TEST(SelfTest, AnOpThatStaysWrongRulesOutOnlyTheKernelsThatUseIt) {
  const Findings findings = test_imagined([](const passes::Target&, Op op, float a, float b, float) {
    return op == Op::div ? std::optional(a * (1 / b)) : std::nullopt;
  });
  EXPECT_THAT(findings.describe(), testing::Contains(testing::HasSubstr("div: cannot be mended")));
  const auto inexact_in = [&](const std::string& value) {
    return findings.first_inexact(checked("let o = output(f32)\nfn element(i) { o[i] = " + value + " }"));
  };
  EXPECT_EQ(inexact_in("float(i) / 3.0"), "f32 div");
  EXPECT_EQ(inexact_in("float(f64(i) / 3.0)"), std::nullopt);
  EXPECT_EQ(inexact_in("float(i / 3) * 3.0"), std::nullopt);
}

TEST(SelfTest, FindsAFlawThatOnlyF64Has) {
  EXPECT_THAT(mends(test_imagined(flawless, UINT32_MAX, Op::fma)), ElementsAre("fma"));
  EXPECT_THAT(mends(test_imagined(flawless, UINT32_MAX, Op::round)), ElementsAre("rounding"));
  EXPECT_THAT(test_imagined(flawless, UINT32_MAX, Op::sqrt).inexact,
              ElementsAre(vulkan::Probe{Op::sqrt, ir::Type::f64, ir::Type::f64}));
}

TEST(SelfTest, RefusesADeviceThatEndsLoopsUnseen) {
  EXPECT_THAT([] { test_imagined(flawless, 65'535); }, fails_with(Status::unsupported, "long loop"));
}

TEST(SelfTest, LeavesNothingInexactOnTheRealDevice) {
  const auto device = open_device();
  const vulkan::Gpu gpu(device);
  EXPECT_THAT(gpu.findings().inexact, IsEmpty());

  // Measured with GLSL shaders, apart from Bridle.
  const vulkan::Adapter& adapter = device->adapter();
  if (adapter.driver.starts_with("llvmpipe Mesa 22.3")) {
    // Whether it rounds f64 exactly depends on the processor: with AVX-512 it does.
    EXPECT_THAT(mends(gpu.findings()), testing::AnyOf(ElementsAre("flush", "divide", "fma", "rounding"),
                                                      ElementsAre("flush", "divide", "fma")));
    EXPECT_TRUE(gpu.findings().options.capped_loops);
  } else if (adapter.name.starts_with("NVIDIA H100")) {
    EXPECT_THAT(mends(gpu.findings()), ElementsAre("divide", "root"));
    EXPECT_FALSE(gpu.findings().options.capped_loops);
  }
}

}  // namespace
}  // namespace bridle::test
