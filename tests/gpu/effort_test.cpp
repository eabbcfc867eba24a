// The limits on what a driver is given.
#include "backend/spirv/effort.hpp"
#include "gpu/helpers.hpp"

#include <fmt/core.h>

namespace bridle::test {
namespace {

using spirv::Driver;

std::string numbered(int count, std::string_view line) {
  std::string text;
  for (int k = 0; k < count; ++k) text += fmt::format(fmt::runtime(line), k);
  return text;
}

std::string kernel_of(const std::string& top, const std::string& body) {
  return "let a = input(i32); let o = output(i32)\n" + top + "fn element(i) { let x = a[i]\n" + body +
         "\no[i] = x }";
}

std::vector<spirv::Shader> covered_shader(const std::string& source) {
  const ir::Kernel kernel = checked(source);
  const backend::Variant variant{.covered = std::vector(kernel.inputs.size(), true), .form = {.width = 1}};
  return {spirv::translate(kernel, passes::prepare(kernel, variant.covered, {}), variant)};
}

std::uint64_t hardware_effort(const std::string& body) {
  return effort_of(covered_shader(kernel_of("", body)), Driver::hardware);
}

RunOptions compiled_for(Origin origin) {
  return {.device = "gpu", .origin = origin, .force = {{"dispatch", "compiled_pipeline"}}};
}

// Each line takes 1 to 3, and 3 to 1.
std::string with_divisions(int count) { return numbered(count, "x = i32(3 / u32(x))\n"); }

// Sums so many cells of the next row.
std::string stencil_of(int length) {
  return "let a = input(i32, edge: wrap); let o = output(i32)\nfn element(y, x) { o[y, x] = 0" +
         numbered(length, " + a[y + 1, x + {}]") + " }";
}

TEST(ShaderLimits, EachIsNamed) {
  const std::vector<spirv::Shader> shader = covered_shader(
      kernel_of("", "if x > 1 { if a[x] > 2 { if a[a[x]] > 3 { while x > 9 { x = a[x] } } } }"));
  const auto under = [&](spirv::ShaderLimits limits) {
    return [&shader, limits] { require_small(shader, limits); };
  };
  EXPECT_NO_THROW(under({.arrays = 2})());
  EXPECT_THAT(under({.arrays = 1}), fails_with(Status::unsupported, "2 arrays, and the most allowed is 1"));
  EXPECT_THAT(under({.nesting = 2}), fails_with(Status::unsupported, "levels of branches and loops"));
  EXPECT_THAT(under({.loops = 0}), fails_with(Status::unsupported, " loops, and the most allowed is 0"));
  EXPECT_THAT(under({.effort = 20}), fails_with(Status::unsupported, "the most allowed is 20"));
}

TEST(ShaderLimits, CountTheShadersOfAKernelTogether) {
  const spirv::Shader one = covered_shader(kernel_of("", ""))[0];
  const spirv::ShaderLimits just_one{.effort = effort_of({&one, 1}, Driver::hardware)};
  EXPECT_NO_THROW(require_small({&one, 1}, just_one));
  EXPECT_THAT([&] { require_small(std::vector{one, one}, just_one); }, fails_with(Status::unsupported));
}

TEST(ShaderLimits, CountLoopsForMoreWhenTheyAreNested) {
  const std::string opening = "while x > {} limit 1 {{ x -= 1\n";
  EXPECT_GT(hardware_effort(numbered(30, opening) + std::string(30, '}')),
            hardware_effort(numbered(30, opening + "}}\n")) * 3 / 2);
}

TEST(ShaderLimits, CountTheSameInstructionsForMoreWhenManyValuesAreAlive) {
  const std::string make = "let v{0} = popcount(first ^ {0})\n";
  const std::string use = "x = x * x + v{0}\n";
  EXPECT_GT(hardware_effort("let first = x\n" + numbered(1024, make) + numbered(1024, use)),
            hardware_effort("let first = x\n" + numbered(1024, make + use)) * 3);
}

TEST(ShaderLimits, CountWhatEarlierElementsAddedToAReductionAsAlive) {
  const ir::Kernel kernel = checked(kernel_of("let r = reduce([i32; 5], sum)\n", "r.add([x; 5])"));
  const auto live_values = [&](std::uint32_t width) {
    const backend::Variant variant{.covered = {true}, .form = {.width = width}};
    return spirv::translate(kernel, passes::prepare(kernel, variant.covered, {}), variant).live_values;
  };
  EXPECT_EQ(live_values(2), live_values(1) + 5);
}

TEST(ShaderLimits, KeepHardKernelsFromTheDriver) {
  const std::vector<int> ones(3, 1);
  const auto running = [&](int inputs, const std::string& body, Origin origin = Origin::host) {
    return [&ones, inputs, body, origin] {
      Arguments arguments = Arguments().input("a", ones);
      for (int k = 0; k < inputs; ++k) arguments.input(fmt::format("b{}", k), ones);
      Runtime& runtime = shared_runtime();
      runtime.run(runtime.compile(kernel_of(numbered(inputs, "let b{} = input(i32)\n"), body)), arguments,
                  compiled_for(origin));
    };
  };
  EXPECT_THAT(running(2048, numbered(2048, "x += b{}[i]\n")), fails_with(Status::unsupported, "2050 arrays"));
  EXPECT_THAT(running(0, numbered(300, "while x > {} limit 2 {{ x = x / 2 }}\n")),
              fails_with(Status::unsupported, "too large for a GPU's driver"));
  EXPECT_THAT(running(0, with_divisions(1500), Origin::ai),
              fails_with(Status::unsupported, "the most allowed for an untrusted job on a GPU is 16384"));
}

// The host's run must not open the way for a stranger's, nor a stranger's close it for the host's.
TEST(ShaderLimits, AreTighterForAnUntrustedJob) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel = runtime.compile(kernel_of("", with_divisions(901)));
  const std::vector<int> given{1, 3};
  std::vector<int> got(2);
  const Arguments arguments = Arguments().input("a", given).output("o", got);
  RunOptions untrusted = compiled_for(Origin::store);
  const auto run_untrusted = [&] { runtime.run(kernel, arguments, untrusted); };

  EXPECT_THAT(run_untrusted, fails_with(Status::unsupported, "32768 for an untrusted job"));
  runtime.run(kernel, arguments, compiled_for(Origin::host));
  EXPECT_THAT(got, testing::ElementsAre(3, 1));
  EXPECT_THAT(run_untrusted, fails_with(Status::unsupported, "32768 for an untrusted job"));

  std::ranges::fill(got, 0);
  untrusted.fallback = true;
  run_untrusted();
  EXPECT_THAT(got, testing::ElementsAre(3, 1));
}

// Each element of an invocation has a copy of the code. Roots are dear to hardware, and reads to software.
TEST(ShaderLimits, GiveAnInvocationFewerElementsRatherThanDecline) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel = runtime.compile(
      "let a = input(u8); let o = output(u8)\n"
      "fn element(i) { let x = f64(a[i])\n" +
      numbered(16, "x = sqrt(x * x)\n") + "o[i] = int(x) }");
  const std::vector<std::uint8_t> given{0, 7, 255};
  std::vector<std::uint8_t> got(3);
  runtime.run(kernel, Arguments().input("a", given).output("o", got), compiled_for(Origin::ai));
  EXPECT_EQ(got, given);

  const Kernel stencil = runtime.compile(stencil_of(32));
  const std::vector<int> square{1, 2, 30, 40};
  Arguments arguments = Arguments().input("a", square);
  arguments.inputs.at("a").shape = {2, 2};
  const Report report = runtime.run(stencil, arguments, compiled_for(Origin::ai));
  const auto sums = report["o"].values<int>();
  EXPECT_THAT(std::vector(sums.begin(), sums.end()), testing::ElementsAre(16 * 70, 16 * 70, 16 * 3, 16 * 3));
}

// The lengths take it from well within the limit to where it is narrowed on lavapipe.
TEST(ShaderLimits, DoNotTurnOnWindowsOrTuning) {
  constexpr int side = 512;
  std::vector<int> rows(std::size_t{side} * side);
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = static_cast<int>(k / side);
  Arguments arguments = Arguments().input("a", rows);
  arguments.inputs.at("a").shape = {side, side};
  RunOptions options = compiled_for(Origin::lan);
  options.device_memory = rows.size() * sizeof(int) / 2;
  options.force["autotune"] = "measure_variants";
  for (const int length : {6, 40}) {
    const Kernel stencil = shared_runtime().compile(stencil_of(length));
    const Report report = shared_runtime().run(stencil, arguments, options);
    const auto sums = report["o"].values<int>();
    for (std::size_t k = 0; k < sums.size(); ++k) ASSERT_EQ(sums[k], length * ((rows[k] + 1) % side)) << k;
  }
}

TEST(ShaderLimits, HoldForEachStageOfAnUntrustedPipeline) {
  Runtime& runtime = shared_runtime();
  const std::vector<Kernel> stages{
      runtime.compile(kernel_of("", with_divisions(901))),
      runtime.compile("let o = input(i32); let p = output(i32)\nfn element(i) { p[i] = o[i] }")};
  const std::vector<int> given{1, 3};
  EXPECT_THAT(
      [&] { runtime.run(Kernel::pipeline(stages), Arguments().input("a", given), compiled_for(Origin::ai)); },
      fails_with(Status::unsupported, "for an untrusted job"));
}

TEST(ShaderLimits, DoNotStopATrace) {
  Runtime& runtime = shared_runtime();
  const Kernel kernel = runtime.compile(kernel_of("", numbered(400, "x = x * x + {}\n")));
  const std::vector<int> given{1, 3};
  const auto trace_by = [&](RunOptions options) {
    options.trace = 1;
    return runtime.run(kernel, Arguments().input("a", given), options).trace;
  };
  const Trace trace = trace_by(compiled_for(Origin::ai));
  EXPECT_GE(trace.steps.size(), 800);
  EXPECT_EQ(describe(trace), describe(trace_by({.device = "interp"})));
}

}  // namespace
}  // namespace bridle::test
