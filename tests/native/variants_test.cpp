// The choices that the API does not offer must not change a result either: the passes for each kind of
// device, and the cpu device at other widths and on older processors.
#include "backend/interp/interpreter.hpp"
#include "backend/llvm/cpu.hpp"
#include "base/float_mode.hpp"
#include "generator/generate.hpp"
#include "lang/compile.hpp"
#include "passes/prepare.hpp"
#include "runtime/execute.hpp"
#include "runtime/staged_job.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>

namespace bridle::test {
namespace {

using MakeProgram =
    std::function<std::unique_ptr<backend::Program>(const ir::Kernel&, const backend::Variant&)>;

Outcome run(const ir::Kernel& kernel, const Source& source, const Job& job, const MakeProgram& make) {
  Arguments arguments{.params = job.params, .shape = job.shape};
  std::map<std::string, GuardedArray> inputs;
  for (const auto& [name, values] : job.inputs) {
    arguments.inputs[name] = inputs.try_emplace(name, values, job.guard).first->second.view();
  }
  const runtime::Binding binding = runtime::bind(kernel, source, arguments);
  runtime::StagedJob staged(kernel, binding, saturated);
  runtime::ThreadPool pool;
  const backend::Tally tally =
      execute(*make(kernel, binding.variant)->launch(staged.job()), staged.job(), pool, 1);

  // A run that faults still has defined work and outputs, which only this test can see.
  Outcome outcome{.work = tally.work};
  if (tally.fault) {
    outcome.facts = {{"element", tally.fault->element},
                     {"site", std::uint64_t{tally.fault->site}},
                     {"detail", std::uint64_t{tally.fault->detail}}};
  }
  for (const auto& [name, array] : staged.deliver()) outcome.outputs[name] = values_in(array.view());
  return outcome;
}

// BRIDLE_TEST_SCALE multiplies the number of kernels.
void expect_agreement(std::uint64_t first_seed, std::uint64_t count, const MakeProgram& make) {
  const FloatMode mode;
  if (const char* scale = std::getenv("BRIDLE_TEST_SCALE")) count *= std::stoull(scale);
  const MakeProgram reference = [](const ir::Kernel& kernel, const backend::Variant&) {
    return interp::interpret(kernel, kernel.entry);
  };
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    const Sample sample = generate(seed);
    const Source source("kernel", sample.source);
    const ir::Kernel kernel = lang::compile(source);
    const Job& job = sample.trials[seed % sample.trials.size()].job;
    EXPECT_EQ(difference(run(kernel, source, job, reference), run(kernel, source, job, make)), std::nullopt)
        << "seed " << seed;
  }
}

void expect_agreement_after_passes(std::uint64_t first_seed, const passes::Target& target) {
  ir::Function native;
  expect_agreement(first_seed, 100, [&](const ir::Kernel& kernel, const backend::Variant& variant) {
    native = passes::prepare(kernel, variant.covered, target);
    return interp::interpret(kernel, native);
  });
}

void expect_agreement_on_cpu(std::uint64_t first_seed, const cpu::Tuning& tuning) {
  cpu::Cpu cpu(tuning);
  expect_agreement(first_seed, 12, [&](const ir::Kernel& kernel, const backend::Variant& variant) {
    return cpu.compile(kernel, variant);
  });
}

TEST(Passes, KeepAKernelsMeaning) { expect_agreement_after_passes(100'000, {}); }
TEST(Passes, KeepItWithEveryMend) {
  expect_agreement_after_passes(200'000, {false, false, false, false, false});
}

TEST(Cpu, AgreesAtEachWidth) {
  for (const unsigned vectors : {1, 2, 4})
    expect_agreement_on_cpu(300'000 + 10'000 * vectors, {.vectors = vectors});
}

#if defined(__x86_64__)
TEST(Cpu, AgreesWithSse2Alone) { expect_agreement_on_cpu(400'000, {.processor = "x86-64"}); }
#endif

}  // namespace
}  // namespace bridle::test
