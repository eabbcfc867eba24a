// A host's thread may have a stack of 512 KiB.
#include "support/devices.hpp"

#include <bridle/bridle.hpp>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <pthread.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace bridle::test {
namespace {

void on_small_stack(std::function<void()> call) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
#ifndef __SANITIZE_ADDRESS__
  pthread_attr_setstacksize(&attributes, std::size_t{512} << 10);
#endif
  const auto start = [](void* function) -> void* {
    EXPECT_NO_THROW((*static_cast<std::function<void()>*>(function))());
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &call), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

std::string numbered(int count, std::string_view line) {
  std::string text;
  for (int k = 1; k <= count; ++k) text += fmt::format(fmt::runtime(line), k);
  return text;
}

// `x` starts as 1.
void expect_result(const std::string& body, int expected) {
  on_small_stack([&] {
    Runtime runtime({.use_cache = false});
    const Kernel kernel = runtime.compile(
        "let a = input(i32); let o = output(i32)\nfn element(i) { let x = a[i]\n" + body + "\no[i] = x }");
    const std::vector<int> ones(3, 1);
    const Arguments arguments = Arguments().input("a", ones);
    for (const char* device : {"interp", "cpu"}) {
      const RunOptions options{.device = device, .threads = 1, .origin = Origin::ai};
      EXPECT_FALSE(runtime.check(kernel, arguments, options).refusal);
      EXPECT_EQ(runtime.run(kernel, arguments, options)["o"].values<int>()[2], expected) << device;
    }
    EXPECT_FALSE(runtime.emit(kernel, Listing::ir, arguments).empty());
  });
}

TEST(SmallStack, HoldsTheDeepestNesting) {
  expect_result(numbered(250, "if x == {} {{ x += 1\n") + std::string(250, '}'), 251);
  expect_result(numbered(120, "while x < 2 limit 1 {{\n") + "x += 1" + std::string(120, '}'), 2);
  expect_result("x = " + numbered(250, "x + (") + "x" + std::string(250, ')'), 251);
}

TEST(SmallStack, HoldsNativeCodeWithALargerFrame) {
  constexpr int count = 9000;
  expect_result(numbered(count, "let v{0} = x * {0}\n") + "x = x" + numbered(count, " + v{}"),
                1 + count * (count + 1) / 2);
}

TEST(SmallStack, HoldsAGpusCompiling) {
  if (std::ranges::count(devices_under_test(), "gpu") == 0) GTEST_SKIP() << "no gpu is under test";
  on_small_stack([] {
    Runtime runtime({.use_cache = false});
    const std::vector<int> ones(3, 1);
    const auto run = [&](const std::string& body, bool fallback) {
      const Kernel kernel = runtime.compile(
          "let a = input(i32); let o = output(i32)\nfn element(i) { let x = a[i]\n" + body + "\no[i] = x }");
      const Arguments arguments = Arguments().input("a", ones);
      EXPECT_FALSE(runtime.emit(kernel, Listing::spirv, arguments).empty());
      const RunOptions options{
          .device = "gpu", .threads = 1, .fallback = fallback, .force = {{"dispatch", "compiled_pipeline"}}};
      return runtime.run(kernel, arguments, options)["o"].values<int>()[2];
    };
    EXPECT_EQ(run(numbered(70, "if x == {} {{ x += 1\n") + std::string(70, '}'), false), 71);
    // A driver's passes may follow a chain of values by recursing.
    EXPECT_EQ(run(numbered(3000, "x = (x * x) ^ 2 * {0} ^ 2 * {0}\n"), false), 1);
    // Its shader is made before a driver declines it.
    EXPECT_EQ(run(numbered(250, "if x == {} {{ x += 1\n") + std::string(250, '}'), true), 251);
  });
}

TEST(LargeKernels, OneThatLlvmWouldTakeLongOverIsInterpreted) {
  Runtime runtime({.use_cache = false});
  const Kernel kernel = runtime.compile("let o = output(i64)\nfn element(i) { let x = i64(i) + 1000\n" +
                                        numbered(2000, "x = x * x / x + 1\n") + "o[i] = x }");
  const Arguments arguments{.shape = Shape{2}};
  EXPECT_EQ(runtime.run(kernel, arguments, {.device = "cpu", .fallback = true}).device, "interp");
  EXPECT_EQ(runtime.run(kernel, arguments)["o"].values<std::int64_t>()[1], 3001);
}

TEST(LargeKernels, OneThatThePassesWouldEnlargeIsDeclinedBeforeThem) {
  Runtime runtime({.use_cache = false});
  const std::vector<int> ones(3, 1);
  for (const std::string& body : {numbered(6000, "x = {} / x\n"), numbered(2000, "x = a[x + {}]\n")}) {
    const Kernel kernel = runtime.compile(
        "let a = input(i32, edge: wrap); let o = output(i32)\nfn element(i) { let x = a[i]\n" + body +
        "o[i] = x }");
    EXPECT_THAT([&] { runtime.run(kernel, Arguments().input("a", ones), {.device = "cpu"}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("more than 65536")));
  }
}

}  // namespace
}  // namespace bridle::test
