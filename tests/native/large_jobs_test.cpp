// What the cpu device does only for large jobs: streamed stores, and memory that grows with what is emitted.
#include <gtest/gtest.h>
#include <bridle/bridle.hpp>

#include <cstdint>
#include <vector>

namespace bridle::test {
namespace {

TEST(LargeJobs, StreamCellsAtAnyAlignmentBesideAReduction) {
  constexpr std::int32_t count = 1'500'001;
  Runtime runtime;
  const std::string body = "let o = output([i32; 3])\nfn element(i) { o[i] = [i, -i, 7]";
  const Kernel plain = runtime.compile(body + " }");
  const Kernel summing =
      runtime.compile(body + "; total.add(1.0 / float(i + 1)) }\nlet total = reduce(f32, sum)");
  const Kernel only_sum =
      runtime.compile("let total = reduce(f32, sum)\nfn element(i) { total.add(1.0 / float(i + 1)) }");
  const float total =
      runtime.run(only_sum, {.shape = Shape{count}}, {.device = "interp"})["total"].values<float>()[0];

  const Array memory(DataType::i32, {3 * count + 16});
  for (const int shift : {0, 1, 13}) {
    for (const Kernel* kernel : {&plain, &summing}) {
      std::ranges::fill(memory.values<std::int32_t>(), 1);
      std::int32_t* o = &memory.values<std::int32_t>()[shift];
      const Report report =
          runtime.run(*kernel, {.outputs = {{"o", {o, DataType::i32, {count, 3}}}}}, {.device = "cpu"});
      std::int32_t right = 0;
      while (right < count && o[0] == right && o[1] == -right && o[2] == 7) ++right, o += 3;
      EXPECT_EQ(right, count);
      EXPECT_EQ(*o, 1);
      if (kernel == &summing) {
        EXPECT_EQ(report["total"].values<float>()[0], total);
      }
    }
  }
}

TEST(LargeJobs, KeepOrderWhenOneElementEmitsMillions) {
  Runtime runtime;
  const Kernel kernel = runtime.compile(R"(
    let e = emit(i32)
    fn element(i) {
      for k in 0..(if i == 5 { 2000000 } else { 1 }) limit 2000000 { e.add(if i > 5 { 1999999 + i } else { i + k }) }
    })");
  const Arguments arguments{.shape = Shape{100}};
  const Report report =
      runtime.run(kernel, arguments, {.device = "cpu", .emit_limit = std::uint64_t{4} * 2'000'099});
  const std::span<const std::int32_t> values = report["e"].values<std::int32_t>();
  ASSERT_EQ(values.size(), 2'000'099U);
  std::int32_t right = 0;
  while (right < std::ssize(values) && values[right] == right) ++right;
  EXPECT_EQ(right, std::ssize(values));

  for (const std::uint64_t limit : {std::uint64_t{4} * 2'000'099 - 1, std::uint64_t{1000}}) {
    try {
      runtime.run(kernel, arguments, {.device = "cpu", .emit_limit = limit});
      ADD_FAILURE() << "it passed with a limit of " << limit;
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::over_output);
    }
  }
}

TEST(LargeJobs, HandOverWhatAFilterKeeps) {
  Runtime runtime;
  const Kernel kernel =
      runtime.compile("let e = emit(i32)\nfn element(i) { if i % 3 == 0 { e.add(i / 3) } }");
  const Report report = runtime.run(kernel, {.shape = Shape{9'000'001}}, {.device = "cpu", .threads = 1});
  const std::span<const std::int32_t> values = report["e"].values<std::int32_t>();
  std::int32_t right = 0;
  while (right < std::ssize(values) && values[right] == right) ++right;
  EXPECT_EQ(right, 3'000'001);
  EXPECT_EQ(values.size(), 3'000'001U);
}

}  // namespace
}  // namespace bridle::test
