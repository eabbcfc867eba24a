// Cells of every size and alignment, and an element's own memory.
#include "gpu/helpers.hpp"
#include "gpu/runs.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

namespace bridle::test {
namespace {

TEST(Cells, OfEachStrideAndWidthAreReadAndWritten) {
  constexpr std::int64_t count = 1030;
  for (const DataType type : {DataType::u8, DataType::i16, DataType::u32, DataType::i64}) {
    for (const std::int64_t width : {1, 2, 3, 4, 18}) {
      const Array a(type, {count, width});
      auto* const bytes = static_cast<std::uint8_t*>(a.data());
      for (std::size_t k = 0; k < a.size() * size_of(type); ++k)
        bytes[k] = static_cast<std::uint8_t>(k % 251);
      expect_as_interpreted(
          fmt::format(
              "let a = input([{0}; {1}]); let own = output([{0}; {1}]); let far = output([{0}; {1}])\n"
              "let one = output({0})\n"
              "fn element(i) {{ own[i] = a[i]; far[i] = a[len(a) - 1 - i]; one[i] = a[i / 2][i % {1}] }}",
              name(type), width),
          {.inputs = {{"a", a.view()}}});
    }
  }
}

TEST(Cells, OfAnEmptyInputWithAnEdgeAreZero) {
  const Array a(DataType::f32, {0, 4});
  const Report report = run(
      "let a = input(vec4, edge: clamp)\nlet o = output(f32)\nfn element(i) { o[i] = a[i * 99999].w + 1.0 }",
      {.inputs = {{"a", a.view()}}, .shape = Shape{300}});
  EXPECT_EQ(result<float>(report), std::vector<float>(300, 1));
}

TEST(Cells, ThatALoopCountsThroughAreCheckedUnlessItStaysInside) {
  const std::vector<int> a{1, 2, 3};
  const std::vector<int> b{1, 2};
  const auto sum_over = [&](const char* range) {
    return run(fmt::format("let a = input(i32); let b = input(i32); let o = output(i32)\n"
                           "fn element(i) {{ for j in {} {{ o[i] += b[j] }} }}",
                           range),
               Arguments().input("a", a).input("b", b));
  };
  EXPECT_EQ(result<int>(sum_over("0..len(b)")), std::vector<int>(3, 3));
  for (const char* range : {"-1..len(b)", "0..len(a)", "0..len(b) + 1"}) {
    EXPECT_THAT([&] { sum_over(range); }, fails_with(Status::out_of_bounds)) << range;
  }
}

// NVIDIA's driver 580 goes wrong on some narrowed integers that it knows to be 0 or 1.
TEST(Locals, AreIndexedByOneBitOfAWideInteger) {
  constexpr int count = 64;
  std::vector<std::int64_t> a(count);
  std::vector<std::array<int, 9>> m(count);
  for (int i = 0; i < count; ++i) {
    a[i] = std::int64_t{i} * i / 3 - 500;
    std::iota(m[i].begin(), m[i].end(), 9 * i);
  }
  Arguments arguments = Arguments().input("a", a);
  arguments.inputs["m"] = {m.data(), DataType::i32, {count, 3, 3}};
  for (const char* bit : {"a[i] & 1", "u64(a[i]) >> 63", "i64(f32(a[i])) & 1"}) {
    for (const char* value : {"t[k][0] * 23 + t[k][1] * 25 + t[k][2] * 27", "t[k][mod(a[i / 2], 3)]"}) {
      expect_as_interpreted(
          fmt::format("let a = input(i64); let m = input([[i32; 3]; 3]); let o = output(i32)\n"
                      "fn element(i) {{ let t = m[i]; t[2][2] += 1; let k = {}; o[i] = {} }}",
                      bit, value),
          arguments);
    }
  }
}

TEST(Locals, MayFillNearly64KiB) {
  constexpr int count = 1100;
  const Report report = run(R"(let o = output(i32)
fn element(i) {
  let t = [3; 16000]
  for k in 0..50 { t[(i + k * 320) % 16000] = i + k }
  o[i] = t[(i + 49 * 320) % 16000] + t[(i + 1) % 16000]
})",
                            {.shape = Shape{count}});
  std::vector<int> expected(count);
  for (int i = 0; i < count; ++i) expected[i] = i + 49 + 3;
  EXPECT_EQ(result<int>(report), expected);
}

}  // namespace
}  // namespace bridle::test
