// Kernels whose shaders are rearranged for speed: stacks of rows, groups of turns, and shared rare branches.
#include "passes/shapes.hpp"
#include "backend/spirv/shader.hpp"
#include "gpu/helpers.hpp"
#include "gpu/runs.hpp"

#include <fmt/core.h>

namespace bridle::test {
namespace {

Array counting(const Shape& shape) {
  const Array array(DataType::i32, shape);
  std::uint32_t state = 1;
  for (int& value : array.values<int>())
    value = static_cast<int>((state = state * 1664525 + 1013904223) >> 20);
  return array;
}

ir::Function native_of(const ir::Kernel& kernel) {
  return passes::prepare(kernel, std::vector(kernel.inputs.size(), true), {.is_shader = true});
}

std::size_t count_of(const ir::Function& function, bool (*matches)(const ir::Instruction&)) {
  std::size_t count = 0;
  ir::for_each_instruction(function.body,
                           [&](const ir::Instruction& each) { count += matches(each) ? 1 : 0; });
  return count;
}

std::string stencil(std::string_view edge) {
  return fmt::format(R"(let a = input(i32, edge: {}); let o = output(i32); let rows = output(i32, 2)
    fn element(y, x) {{
      let total = a[y - 1, x] + 2 * a[y, x - 1] + 3 * a[y + 1, x] - a[y + 2, x] + a[y, x] * y
      if a[y - 1, x] > 2000 {{ total += a[x, y] / 7 }}
      o[y, x] = total ^ a[u32(y) + 1, u32(x)] ^ x
      rows[y, x, total & 1] += total
    }})",
                     edge);
}

TEST(Stacks, GiveTheInterpretersResultsForEveryShapeAndEdge) {
  for (const char* edge : {"clamp", "wrap", "zero"}) {
    for (const Shape& shape : {Shape{1, 1}, {7, 3}, {8, 32}, {9, 300}, {1, 700}, {700, 1}, {131, 67}}) {
      const Array a = counting(shape);
      expect_as_interpreted(stencil(edge), {.inputs = {{"a", a.view()}}});
    }
  }
}

TEST(Stacks, StartWhereverABatchDoes) {
  const Array a = counting({301, 517});
  const std::string source = R"(let a = input(i32, edge: clamp); let o = output(i32)
    fn element(y, x) { o[y, x] = a[y - 1, x] + a[y, x + 1] + a[y + 1, x] })";
  const Report report =
      run(source, {.inputs = {{"a", a.view()}}}, {.device = "gpu", .device_memory = 256 << 10});
  EXPECT_GT(report.batches.size(), 4);
  const auto at = [&](int y, int x) {
    return a.values<int>()[std::clamp(y, 0, 300) * 517 + std::min(x, 516)];
  };
  const std::vector<int> o = result<int>(report);
  for (int i = 0; i < std::ssize(o); ++i)
    ASSERT_EQ(o[i], at(i / 517 - 1, i % 517) + at(i / 517, i % 517 + 1) + at(i / 517 + 1, i % 517)) << i;
}

TEST(Stacks, ReportTheLowestElementsFault) {
  const std::string source = R"(let a = input(i32); let o = output(i32)
    fn element(y, x) { o[y, x] = a[a[y, x], 0] + a[0, x] + a[y, 0] })";
  for (const auto& [lowest, other] :
       {std::pair(3 * 50 + 40, 4 * 50 + 1), {17 * 50 + 9, 18 * 50}, {49, 7 * 50}}) {
    const Array a(DataType::i32, {19, 50});
    std::ranges::fill(a.values<int>(), 0);
    a.values<int>()[lowest] = 77;
    a.values<int>()[other] = 88;
    const auto message = [&](const char* device) {
      try {
        run(source, {.inputs = {{"a", a.view()}}},
            {.device = device, .force = {{"dispatch", "compiled_pipeline"}}});
      } catch (const Error& error) {
        return std::string(error.what());
      }
      return std::string();
    };
    EXPECT_THAT(message("gpu"), testing::HasSubstr("77"));
    EXPECT_EQ(message("gpu"), message("interp"));
  }
}

TEST(Stacks, LoadEachCellOfAColumnOnce) {
  const ir::Kernel kernel = checked(R"(let a = input(i32, edge: wrap); let o = output(i32)
    fn element(y, x) { o[y, x] = a[y - 1, x + 1] + a[y, x + 1] + a[y + 1, x + 1] })");
  const auto loads = [&](std::uint32_t height) {
    const std::string text =
        spirv::disassemble(spirv::translate(kernel, native_of(kernel), {.form = {height}}));
    std::size_t count = 0;
    for (std::size_t at = 0; (at = text.find("OpConvertUToPtr", at + 1)) != std::string::npos;) ++count;
    return count;
  };
  // One load and one store for each further element.
  EXPECT_EQ(loads(8) - loads(4), 4 * 2);
}

TEST(Stacks, ShareWhatFollowsFromTheColumnThroughOctaves) {
  const std::string source = R"(let o = output(f32)
    fn element(y, x) {
      let scale = 0.3
      for octave in 0..3 {
        o[y, x] += smoothstep(0.0, 1.0, fract(f32(x) * scale)) * f32(int(f32(y) * scale) % 7)
        scale *= 1.7
      }
    })";
  const ir::Kernel kernel = checked(source);
  EXPECT_TRUE(passes::names_rows(passes::prepare(kernel, {}, {.unrolling_growth = 2048, .is_shader = true})));
  EXPECT_FALSE(
      passes::names_rows(native_of(checked("let o = output(i32); fn element(y, x) { o[y, x] = x * y }"))));
  for (const Shape& shape : {Shape{1, 1}, {9, 300}, {131, 67}}) {
    expect_as_interpreted(source, {.shape = shape});
    expect_as_interpreted(
        "let o = output(f32); fn element(y, x) { o[y, x] = sin(f32(x)) + f32(int(f32(y) * 1e8)) }",
        {.shape = shape});
  }
}

const std::string dot_product =
    R"(let a = input(i32); let low = param(i32); let high = param(i32); let o = output(i32)
  fn element(i) {
    let total = i
    for k in 0..len(a) { total = total * 3 + a[k] }
    for k in low..high { total = total * 5 + k; if total & 1 == 0 { total += a[i] } }
    o[i] = total
  })";

TEST(GroupsOfTurns, LeaveNoTurnOutAndNoneOver) {
  constexpr std::int64_t most = 2147483647;
  const std::pair<std::int64_t, std::int64_t> ranges[] = {
      {0, 0}, {5, 2}, {-3, 1}, {-7, 2}, {1, 8}, {most - 6, most}, {most, -most - 1}, {-most - 1, -most + 9}};
  std::int64_t length = 70;
  for (const auto& [low, high] : ranges) {
    const Array a = counting({++length});
    expect_as_interpreted(dot_product,
                          {.inputs = {{"a", a.view()}}, .params = {{"low", low}, {"high", high}}});
  }
  const ir::Function native = native_of(checked(dot_product));
  EXPECT_EQ(count_of(native, [](const ir::Instruction& each) { return each.op == ir::Op::loop; }), 4);
  EXPECT_EQ(count_of(native, [](const ir::Instruction& each) { return each.op == ir::Op::fault; }), 0);
}

TEST(GroupsOfTurns, DoNotDoubleAKernelsManyLoops) {
  std::string source = "let a = input(i32); let o = output(i32)\nfn element(i) {\n";
  for (int k = 0; k < 20; ++k) source += "for k in 0..len(a) { o[i] = o[i] * 3 + a[k] }\n";
  EXPECT_EQ(count_of(native_of(checked(source + "}")),
                     [](const ir::Instruction& each) { return each.op == ir::Op::loop; }),
            20);
}

TEST(GroupsOfTurns, CountAConditionThatEndsTheLoop) {
  const Array a = counting({3000});
  for (const int bound : {0, 4, 12, 16, 17}) {
    expect_as_interpreted(fmt::format(R"(let a = input(i32); let o = output(i32)
      fn element(i) {{
        let n = a[i]
        let steps = 0
        while n != 1 && steps < {} && n != 5 {{ n = if n & 1 == 1 {{ n + 1 }} else {{ n >> 1 }}; steps += 1 }}
        o[i] = steps + n
      }})",
                                      bound),
                          {.inputs = {{"a", a.view()}}});
  }
}

TEST(RareBranches, ShareOneTest) {
  const std::string source = R"(let a = input(i32); let o = output(f32)
    fn element(i) { let x = f32(a[i] - 40); o[i] = log(x) + sin(exp(x / 30.0)) })";
  const ir::Function native = native_of(checked(source));
  EXPECT_EQ(std::ranges::count_if(native.body.code, passes::is_rare_branch), 1);
  const Array a = counting({5000});
  expect_as_interpreted(source, {.inputs = {{"a", a.view()}}});
}

TEST(RareBranches, NeverLoadAtAGuessedPlace) {
  const Array a = counting({5000});
  expect_as_interpreted(R"(let a = input(i32, edge: wrap); let o = output(i32)
    fn element(i) { o[i] = a[i * 400000] + a[a[i + 1] * 500000] })",
                        {.inputs = {{"a", a.view()}}});
}

}  // namespace
}  // namespace bridle::test
