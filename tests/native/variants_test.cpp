// The choices that the API does not offer must not change a result either: the passes for each kind of
// device, and the cpu device at other widths and on older processors.
#include "backend/interp/interpreter.hpp"
#include "generator/generate.hpp"
#include "native/harness.hpp"
#include "passes/prepare.hpp"
#include "support/scale.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string>

namespace bridle::test {
namespace {

void expect_agreement(std::uint64_t first_seed, int count, const std::function<MakeProgram()>& device) {
  const std::uint64_t end = first_seed + scaled(count);
  for (std::uint64_t seed = first_seed; seed < end; ++seed) {
    const Sample sample = generate(seed);
    const Subject subject(sample.source);
    const Job& job = sample.trials[seed % sample.trials.size()].job;
    EXPECT_EQ(difference(subject.run(job, on_interpreter), subject.run(job, device())), std::nullopt)
        << "seed " << seed;
  }
}

void expect_agreement_after_passes(std::uint64_t first_seed, const passes::Target& target) {
  ir::Function native;
  MakeProgram make = [&](const ir::Kernel& kernel, const backend::Variant& variant) {
    native = passes::prepare(kernel, variant.covered, target);
    return interp::interpret(kernel, native);
  };
  expect_agreement(first_seed, 100, [&] { return make; });
}

void expect_agreement_on_cpu(std::uint64_t first_seed, const cpu::Tuning& tuning) {
  expect_agreement(first_seed, 6, [&] { return on_cpu(tuning); });
}

TEST(Passes, KeepAKernelsMeaning) { expect_agreement_after_passes(100'000, {.unrolling_growth = 2000}); }
TEST(Passes, KeepItWithEveryMend) {
  expect_agreement_after_passes(200'000, {false, false, false, false, false});
}

TEST(Passes, FindMendsInTheLibraryToo) {
  const auto needs_mends = [](const std::string& value) {
    const Subject subject("let a = input(f32); let o = output(f32); fn element(i) { o[i] = " + value + " }");
    return passes::needs_mends(subject.kernel(), {.flushes_f32 = false});
  };
  EXPECT_FALSE(needs_mends("a[i]"));
  EXPECT_TRUE(needs_mends("a[i] * a[i]"));
  EXPECT_TRUE(needs_mends("exp(a[i])"));
}

TEST(Cpu, AgreesAtEachWidth) {
  for (const unsigned vectors : {1, 2, 4})
    expect_agreement_on_cpu(300'000 + 10'000 * vectors, {.vectors = vectors});
}

TEST(Cpu, AgreesWithMasksOfBits) { expect_agreement_on_cpu(500'000, {.wide = true}); }

// Each step writes 16 values at an index that differs between lanes.
std::string scattering_source(int steps) {
  std::string text = "let o = output([u32; 16], 5)\nfn element(i) {\n  let k = u32(i)\n";
  for (int step = 0; step < steps; ++step) {
    text += fmt::format("  o[i, (k + {}) % 5] = [k * {}, k, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, k]\n",
                        step, step + 2);
  }
  return text + "}";
}

void expect_source_to_agree(const std::string& source, const cpu::Tuning& tuning) {
  const Subject subject(source);
  const Job job{.shape = Shape{101}};
  const Outcome expected = subject.run(job, on_interpreter);
  ASSERT_EQ(expected.status, Status::ok);
  EXPECT_EQ(difference(expected, subject.run(job, on_cpu(tuning))), std::nullopt);
}

TEST(Cpu, TakesHundredsOfWritesAtVaryingIndices) { expect_source_to_agree(scattering_source(40), {}); }

TEST(Cpu, NarrowsAGroupWhoseCodeWouldBeTooLarge) {
  std::string text = "let o = output(u64)\nfn element(i) {\n  let x = u64(i) + 1\n";
  for (int step = 0; step < 3000; ++step) text += "  x = x * x ^ x >> 7\n";
  expect_source_to_agree(text + "  o[i] = x\n}", {.vectors = 4});
}

#if defined(__x86_64__)
TEST(Cpu, TakesHundredsOfWritesWithSse2Alone) {
  expect_source_to_agree(scattering_source(40), {.processor = "x86-64"});
}

TEST(Cpu, AgreesWithSse2Alone) { expect_agreement_on_cpu(400'000, {.processor = "x86-64"}); }
#endif

}  // namespace
}  // namespace bridle::test
