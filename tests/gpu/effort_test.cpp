// The limits on what a driver is given.
#include "backend/spirv/effort.hpp"
#include "gpu/helpers.hpp"

#include <fmt/core.h>

namespace bridle::test {
namespace {

std::string numbered(int count, std::string_view line) {
  std::string text;
  for (int k = 0; k < count; ++k) text += fmt::format(fmt::runtime(line), k);
  return text;
}

std::string kernel_of(const std::string& top, const std::string& body) {
  return "let a = input(i32); let o = output(i32)\n" + top + "fn element(i) { let x = a[i]\n" + body +
         "\no[i] = x }";
}

spirv::Shader covered_shader(const std::string& source) {
  const ir::Kernel kernel = checked(source);
  const backend::Variant variant{.covered = std::vector(kernel.inputs.size(), true)};
  return spirv::translate(kernel, passes::prepare(kernel, variant.covered, {}), variant);
}

TEST(ShaderLimits, EachIsNamed) {
  const spirv::Shader shader = covered_shader(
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

TEST(ShaderLimits, KeepHardKernelsFromTheDriver) {
  const std::vector<int> ones(3, 1);
  const auto running = [&](int inputs, const std::string& body) {
    return [&ones, inputs, body] {
      Arguments arguments = Arguments().input("a", ones);
      for (int k = 0; k < inputs; ++k) arguments.input(fmt::format("b{}", k), ones);
      Runtime& runtime = shared_runtime();
      runtime.run(runtime.compile(kernel_of(numbered(inputs, "let b{} = input(i32)\n"), body)), arguments,
                  {.device = "gpu", .force = {{"dispatch", "compiled_pipeline"}}});
    };
  };
  EXPECT_THAT(running(2048, numbered(2048, "x += b{}[i]\n")), fails_with(Status::unsupported, "2050 arrays"));
  EXPECT_THAT(running(0, numbered(300, "while x > {} limit 2 {{ x = x / 2 }}\n")),
              fails_with(Status::unsupported, "too large for a GPU's driver"));
}

}  // namespace
}  // namespace bridle::test
