#include "api/helpers.hpp"

#include <numeric>
#include <thread>

namespace bridle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view scale = R"(
  let a = input(i32)
  let gain = param(i32, 2)
  let o = output(i32)
  fn element(i) { o[i] = a[i] * gain }
)";

TEST(Runtime, RunsIntoItsOwnArraysOrTheCallers) {
  Runtime runtime;
  const Kernel kernel = runtime.compile(scale);
  const std::vector<int> a{1, 2, 3};
  EXPECT_THAT(runtime.run(kernel, Arguments().input("a", a))["o"].values<int>()[2], 6);
  std::vector<int> o(3);
  const Report report = runtime.run(kernel, Arguments().input("a", a).param("gain", 10).output("o", o));
  EXPECT_THAT(o, ElementsAre(10, 20, 30));
  EXPECT_TRUE(report.results.empty());
}

TEST(Runtime, NamesWhatIsWrongWithACall) {
  const std::vector<int> a{1};
  std::vector<float> floats{1};
  const auto refusal = [](const Arguments& arguments, const RunOptions& options = {}) {
    return refusal_of(scale, arguments, options);
  };
  EXPECT_THAT(refusal({}), HasSubstr("needs `a`"));
  EXPECT_THAT(refusal(Arguments().input("a", a).param("gian", 1)), HasSubstr("did you mean `gain`?"));
  EXPECT_THAT(refusal(Arguments().input("a", a).param("gain", 0.5)), HasSubstr("`gain` has 0.5"));
  EXPECT_THAT(refusal(Arguments().input("a", a).output("o", floats)), HasSubstr("array of f32"));
  EXPECT_THAT(refusal(Arguments().input("a", a), {.device = "tpu"}), HasSubstr("`tpu`"));
  EXPECT_THAT(refusal(Arguments().input("a", a), {.device = "gpu:99"}), HasSubstr("gpu:99"));
  EXPECT_THAT(refusal({.inputs = {{"a", {nullptr, DataType::i32, {3}}}}}), HasSubstr("no data"));
}

TEST(Runtime, DescribesAMistakeWithACaretAndAFix) {
  const Error error =
      failure_of([] { Runtime().compile("fn element(i) {\n  let x = sqr(2.0)\n}", "k.bridle"); });
  EXPECT_EQ(describe(error),
            "k.bridle:2:11: compile_error: `sqr` is not defined\n"
            "  2 |   let x = sqr(2.0)\n"
            "    |           ^^^\n"
            "  fix: did you mean `sqrt`?");
}

TEST(Runtime, InterpretsASmallJobOnlyWhileThereIsNoNativeCode) {
  Runtime runtime;
  const Kernel kernel = runtime.compile("let o = output(i32)\nfn element(i) { o[i] = i }");
  EXPECT_EQ(runtime.run(kernel, {.shape = Shape{10}}).device, "interp");
  runtime.run(kernel, {.shape = Shape{1000}}, {.device = "cpu"});
  EXPECT_EQ(runtime.run(kernel, {.shape = Shape{10}}).device, "cpu");
}

TEST(Runtime, InterpretsWhatIsTooLargeToCompile) {
  std::string source = "let o = output(i32)\nfn element(i) { o[i] = 0";
  for (int k = 0; k < 7000; ++k) source += " + 300 / (i + 1)";  // A division counts as many instructions.
  Runtime runtime;
  const Kernel kernel = runtime.compile(source + " }");
  const Report report = runtime.run(kernel, {.shape = Shape{100}});
  EXPECT_EQ(report.device, "interp");
  EXPECT_EQ(report["o"].values<int>()[99], 3 * 7000);
  EXPECT_EQ(failure_of([&] { runtime.run(kernel, {.shape = Shape{1}}, {.device = "cpu"}); }).status(),
            Status::unsupported);
}

TEST(Runtime, FillsALargeOutputAtAnyAlignment) {
  constexpr int length = 4'500'001;  // Large enough to bypass the cache.
  Runtime runtime;
  const Kernel kernel = runtime.compile(scale);
  std::vector<int> a(length);
  std::iota(a.begin(), a.end(), 0);
  for (const int offset : {1, 4, 15}) {
    std::vector<int> room(length + 32, -1);
    runtime.run(kernel, Arguments().input("a", a).output("o", std::span(room).subspan(offset, length)),
                {.device = "cpu"});
    std::vector<int> expected(room.size(), -1);
    for (int k = 0; k < length; ++k) expected[offset + k] = 2 * k;
    EXPECT_TRUE(room == expected) << offset;
  }
}

TEST(Runtime, ServesManyThreadsAtOnce) {
  Runtime runtime;
  const Kernel shared = runtime.compile(scale);
  const std::vector<int> a(300'000, 3);
  std::vector<std::jthread> callers;
  callers.reserve(6);
  for (int gain = 0; gain < 6; ++gain) {
    callers.emplace_back([&, gain] {
      const Kernel kernel = gain % 2 == 0 ? shared : runtime.compile(scale);
      for (const char* device : {"cpu", "interp", "gpu", "cpu"}) {
        const Report report = runtime.run(kernel, Arguments().input("a", a).param("gain", gain),
                                          {.device = device, .threads = 3});
        EXPECT_EQ(std::ranges::count(report["o"].values<int>(), 3 * gain), a.size()) << device;
      }
    });
  }
}

TEST(Runtime, MayEndBeforeItsKernelsAndResults) {
  const Kernel kernel = Runtime().compile(scale);
  const std::vector<int> a{21};
  for (const char* device : {"cpu", "gpu", "cpu", "gpu"}) {
    const Report report = Runtime().run(kernel, Arguments().input("a", a), {.device = device});
    EXPECT_EQ(report["o"].values<int>()[0], 42);
  }
}

TEST(Array, ConvertsOnlyWhatKeepsItsValue) {
  const std::vector<double> values{1, -0.0, 4294967295.0, 4294967296.0};
  const ArrayView view{values.data(), DataType::f64, {3}};
  EXPECT_THAT(values_of<unsigned>(Array::converted(view, DataType::u32)), ElementsAre(1, 0, 4294967295));
  const Error error =
      failure_of([&] { Array::converted({values.data(), DataType::f64, {4}}, DataType::u32); });
  EXPECT_THAT(error.what(), HasSubstr("4294967296 at index 3"));
  EXPECT_EQ(failure_of([&] { Array::converted(view, DataType::i32); }).status(), Status::bad_input);
}

TEST(Array, RefusesASizeThatNoMachineHas) {
  EXPECT_EQ(failure_of([] { return Array(DataType::f64, {1LL << 40, 1LL << 40}); }).status(),
            Status::over_memory);
}

}  // namespace
}  // namespace bridle
