// The caller's arrays: any length, place and layout, with nothing touched outside them.
#include "conformance/fixture.hpp"

#include <cstring>
#include <numeric>

namespace bridle::test {
namespace {

using Memory = Conformance;
BRIDLE_ON_EACH_DEVICE(Memory);

TEST_P(Memory, EveryTailStopsAtAProtectedPage) {
  const Kernel kernel = compile(R"(
    let a = input(i32)
    let flag = input(bool)
    let own = output(f32)
    let near = output(i32)
    let far = output(i32)
    let flags = output(bool)
    fn element(i) {
      own[i] = a[i] * 0.5
      if i > 0 { near[i] += a[i - 1] }
      if i + 1 < len(a) { near[i] += a[i + 1] }
      far[i] = a[len(a) - 1 - i] + a[len(a) - 1] + a[i / 2]
      flags[i] = flag[i] != flag[len(flag) - 1 - i]
    })");
  for (int n = 1; n <= 67; ++n) {
    const auto a = [n](int i) { return i >= 0 && i < n ? i * i + 1 : 0; };
    const auto flag = [](int i) { return i % 3 == 0; };
    for (const Guard guard : {Guard::after, Guard::before}) {
      const Job job{
          .inputs = {{"a", tabulate(n, a)}, {"flag", tabulate(n, flag)}}, .shape = Shape{n}, .guard = guard};
      Outcome outcome = run(kernel, job);
      ASSERT_TRUE(succeeded(outcome)) << n;
      ASSERT_EQ(outcome.outputs["own"], tabulate(n, [&](int i) { return static_cast<float>(a(i)) / 2; }));
      ASSERT_EQ(outcome.outputs["near"], tabulate(n, [&](int i) { return a(i - 1) + a(i + 1); }));
      ASSERT_EQ(outcome.outputs["far"],
                tabulate(n, [&](int i) { return a(n - 1 - i) + a(n - 1) + a(i / 2); }));
      ASSERT_EQ(outcome.outputs["flags"], tabulate(n, [&](int i) { return flag(i) != flag(n - 1 - i); }));
    }
  }
}

TEST_P(Memory, OutputsStartAsZeroAndReadBack) {
  Outcome outcome = run(R"(
    let never = output(f32)
    let sometimes = output(i32)
    let flag = output(bool)
    let seen = output(f32)
    fn element(i) {
      let own = i
      if i == 1 { sometimes[own] = 7 }
      sometimes[i] += sometimes[i] + i32(flag[i])
      flag[i] = sometimes[i] == 0
      seen[i] = seen[i] + never[i] + sometimes[i] + f32(flag[i])
    })",
                        {.shape = Shape{3}});
  EXPECT_EQ(outcome.outputs["never"], f32s({0, 0, 0}));
  EXPECT_EQ(outcome.outputs["sometimes"], i32s({0, 14, 0}));
  EXPECT_EQ(outcome.outputs["flag"], bools({1, 0, 1}));
  EXPECT_EQ(outcome.outputs["seen"], f32s({1, 14, 1}));
}

TEST_P(Memory, AnyByteButZeroIsTrue) {
  expect_rows({{"a[i]", bools({0, 1, 1, 1, 1, 0})},
               {"!a[i]", bools({1, 0, 0, 0, 0, 1})},
               {"a[i] == a[1]", bools({0, 1, 1, 1, 1, 0})},
               {"a[i] & a[2]", bools({0, 1, 1, 1, 1, 0})},
               {"i32(a[i]) + i32(a[(i + 1) % 6])", i32s({1, 2, 2, 2, 1, 0})}},
              {.inputs = {{"a", bools({0, 1, 2, 0x80, 0xFF, 0})}}});
}

/// Views into one block of numbers, in which `numbers[k]` starts as k.
class Views : public Conformance {
 protected:
  Views() { std::iota(numbers.begin(), numbers.end(), 0); }

  /// `strides` are in values.
  MutableView view(std::size_t first, Shape shape, std::vector<std::int64_t> strides = {}) {
    for (std::int64_t& stride : strides) stride *= sizeof(int);
    return {&numbers[first], DataType::i32, std::move(shape), std::move(strides)};
  }

  static Status run(const Kernel& kernel, const MutableView& a, decltype(Arguments::outputs) outputs) {
    try {
      const ArrayView input{a.data, a.type, a.shape, a.strides, a.byte_swapped};
      shared_runtime().run(kernel, {.inputs = {{"a", input}}, .outputs = std::move(outputs)},
                           options_for({.threads = 3}, device()));
      return Status::ok;
    } catch (const Error& error) {
      return error.status();
    }
  }

  static Kernel assigning(const std::string& value) {
    return compile("let a = input(i32)\nlet o = output(i32)\nfn element(i) { o[i] = " + value + " }");
  }

  std::vector<int> slice(int first, int count) const {
    return {numbers.begin() + first, numbers.begin() + first + count};
  }

  std::vector<int> numbers = std::vector<int>(100'000);
};

BRIDLE_ON_EACH_DEVICE(Views);

TEST_P(Views, InputsMayHaveAnyStrides) {
  const Kernel kernel = assigning("a[i] + 100 * a[5 - i]");
  const auto read = [&](const MutableView& a) {
    EXPECT_EQ(run(kernel, a, {{"o", view(50, a.shape)}}), Status::ok);
    return slice(50, 6);
  };
  EXPECT_EQ(read(view(1, {6}, {3})), (std::vector{1601, 1304, 1007, 710, 413, 116}));
  EXPECT_EQ(read(view(5, {6}, {-1})), (std::vector{5, 104, 203, 302, 401, 500}));
  EXPECT_EQ(read(view(7, {6}, {0})), (std::vector{707, 707, 707, 707, 707, 707}));
  EXPECT_EQ(read(view(0, {2, 3}, {1, 2})), (std::vector{500, 302, 104, 401, 203, 5}));
  EXPECT_EQ(read(view(10, {2, 3}, {-10, 1})), (std::vector{210, 111, 12, 1200, 1101, 1002}));
}

TEST_P(Views, OutputsMayHaveStridesAndLeaveTheGapsAlone) {
  const Kernel kernel = assigning("-a[i]");
  ASSERT_EQ(run(kernel, view(1, {3}), {{"o", view(10, {3}, {2})}}), Status::ok);
  EXPECT_EQ(slice(9, 7), (std::vector{9, -1, 11, -2, 13, -3, 15}));
  ASSERT_EQ(run(kernel, view(1, {3}), {{"o", view(22, {3}, {-1})}}), Status::ok);
  EXPECT_EQ(slice(19, 5), (std::vector{19, -3, -2, -1, 23}));
  ASSERT_EQ(run(kernel, view(1, {2, 2}), {{"o", view(30, {2, 2}, {1, 3})}}), Status::ok);
  EXPECT_EQ(slice(30, 6), (std::vector{-1, -3, 32, -2, -4, 35}));
}

TEST_P(Views, MayBeUnaligned) {
  constexpr int count = 67;
  const Kernel kernel = assigning("a[i] + 2 * a[66 - i]");
  const Values expected = tabulate(count, [](int i) { return 132 - i; });
  for (const std::size_t shift : {1, 2, 3, 4}) {
    std::vector<std::byte> bytes(1024);
    std::memcpy(&bytes[shift], numbers.data(), count * sizeof(int));
    const MutableView o{&bytes[512 + shift], DataType::i32, {count}};
    ASSERT_EQ(run(kernel, {&bytes[shift], DataType::i32, {count}}, {{"o", o}}), Status::ok);
    EXPECT_EQ(values_in({o.data, o.type, o.shape}), expected) << shift;
  }
}

TEST_P(Views, MayHaveAnotherByteOrderOrType) {
  const Kernel kernel = assigning("a[i] + 1");
  MutableView swapped = view(1, {2});
  swapped.byte_swapped = true;
  ASSERT_EQ(run(kernel, swapped, {{"o", view(10, {2})}}), Status::ok);
  EXPECT_EQ(slice(10, 2), (std::vector{0x01000001, 0x02000001}));

  double wide[] = {3, -4, 0.5};
  ASSERT_EQ(run(kernel, {wide, DataType::f64, {2}}, {{"o", view(10, {2})}}), Status::ok);
  EXPECT_EQ(slice(10, 2), (std::vector{4, -3}));
  EXPECT_EQ(run(kernel, {wide, DataType::f64, {3}}, {{"o", view(10, {3})}}), Status::bad_input);
  EXPECT_EQ(run(kernel, view(1, {2}), {{"o", {wide, DataType::f64, {2}}}}), Status::bad_input);
}

TEST_P(Views, AnInputThatOverlapsAnOutputIsAsIfCopiedFirst) {
  constexpr int count = 90'001;
  const auto expect = [&](const Kernel& kernel, std::size_t input_at, int output_at, auto value) {
    std::iota(numbers.begin(), numbers.end(), 0);
    ASSERT_EQ(
        run(kernel, view(input_at, {count}), {{"o", view(static_cast<std::size_t>(output_at), {count})}}),
        Status::ok);
    EXPECT_EQ(i32s(slice(output_at, count)), tabulate(count, value));
  };
  const Kernel own = assigning("o[i] + 2 * a[i]");
  expect(own, 0, 0, [](int i) { return 2 * i; });
  expect(own, 0, 1, [](int i) { return 2 * i; });
  expect(own, 1, 0, [](int i) { return 2 * i + 2; });
  expect(assigning("a[len(a) - 1 - i]"), 0, 0, [](int i) { return count - 1 - i; });
}

TEST_P(Views, OutputsMayInterleaveButNotOverlap) {
  const Kernel kernel = compile(
      "let a = input(i32)\nlet o = output(i32)\nlet p = output(i32)\nfn element(i) { o[i] = -1; p[i] = a[i] "
      "}");
  ASSERT_EQ(run(kernel, view(10, {3}), {{"o", view(10, {3})}, {"p", view(13, {3})}}), Status::ok);
  EXPECT_EQ(slice(10, 6), (std::vector{-1, -1, -1, 10, 11, 12}));
  ASSERT_EQ(run(kernel, view(1, {3}), {{"o", view(20, {3}, {2})}, {"p", view(21, {3}, {2})}}), Status::ok);
  EXPECT_EQ(slice(20, 6), (std::vector{-1, 1, -1, 2, -1, 3}));
  EXPECT_EQ(run(kernel, view(0, {3}), {{"o", view(10, {3})}, {"p", view(12, {3})}}), Status::bad_input);
  EXPECT_EQ(run(kernel, view(0, {3}), {{"o", view(10, {3}, {0})}}), Status::bad_input);
  EXPECT_EQ(run(kernel, view(0, {2, 2}), {{"o", view(10, {2, 2}, {1, 1})}}), Status::bad_input);
}

}  // namespace
}  // namespace bridle::test
