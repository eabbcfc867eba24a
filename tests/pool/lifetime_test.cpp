// What a kernel takes of a device goes with it.
#include "pool/helpers.hpp"
#include "support/scale.hpp"

#include <fmt/core.h>

namespace bridle::test {
namespace {

// Each `number` makes another kernel, with a table that lies on the device.
void compile_and_run(Runtime& runtime, int number, const char* dispatch) {
  const Kernel kernel = runtime.compile(
      fmt::format("const T = [{}; 100]; let o = output(i32); fn element(i) {{ o[i] = T[i % 100] * {} }}",
                  number, number + 1));
  const Report report =
      runtime.run(kernel, {.shape = Shape{200}}, {.device = "gpu", .force = {{"dispatch", dispatch}}});
  ASSERT_EQ(report["o"].values<std::int32_t>()[199],
            static_cast<std::int32_t>(number * (number + std::int64_t{1})));
}

std::uint64_t live_objects() {
  std::uint64_t made = 0;
  for (const char* call :
       {"CreateBuffer", "CreateComputePipelines", "CreatePipelineLayout", "CreateShaderModule"})
    made += count_calls(call);
  return made - pretend::destroyed();
}

TEST(DeviceMemory, GoesWithItsKernel) {
  {
    Runtime runtime = runtime_on({.discrete = true});
    const auto cycle = [&](int number) {
      for (const char* dispatch : {"compiled_pipeline", "persistent_runtime"})
        compile_and_run(runtime, number, dispatch);
    };
    for (int k = 1; k <= 3; ++k) cycle(-k);
    const std::uint64_t bytes = pretend::held_bytes();
    const std::uint64_t objects = live_objects();
    EXPECT_GT(bytes, 0);
    for (int k = 1; k <= scaled(20); ++k) cycle(k);
    EXPECT_EQ(pretend::held_bytes(), bytes);
    EXPECT_EQ(live_objects(), objects);
  }
  EXPECT_EQ(pretend::held_bytes(), 0);
  EXPECT_EQ(live_objects(), 0);
}

}  // namespace
}  // namespace bridle::test
