// Indices of every integer type, inside and far outside their arrays, with each edge mode.
#include "conformance/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::test {
namespace {

using Edges = Conformance;
BRIDLE_ON_EACH_DEVICE(Edges);

using Whole = __int128_t;

constexpr DataType index_types[] = {DataType::i32, DataType::u32, DataType::i64, DataType::u64};

Whole value_of_index(DataType type, Bits bits) {
  if (type == DataType::i32) return value_of<std::int32_t>(bits);
  return type == DataType::i64 ? Whole{value_of<std::int64_t>(bits)} : Whole{bits};
}

Values indices_of(DataType type) {
  std::vector<Bits> bits = edge_values(type);
  for (std::int64_t near = -16; near < 23; ++near)
    bits.push_back(static_cast<Bits>(near) << (64 - 8 * size_of(type)) >> (64 - 8 * size_of(type)));
  return array_of(type, std::move(bits));
}

TEST_P(Edges, MoveAnyIndexInside) {
  for (const DataType type : index_types) {
    for (const char* entry : {"i", "i: i64"}) {
      const Kernel kernel = compile(fmt::format(R"(
        let k = input({})
        let clamped = input(i32, edge: clamp)
        let wrapped = input(i32, edge: wrap)
        let zeroed = input(i32, edge: zero)
        let o = output(i32)
        fn element({}) {{ o[i] = 10000 * clamped[k[i]] + 100 * wrapped[k[i]] + zeroed[k[i]] }})",
                                                name(type), entry));
      const Values k = indices_of(type);
      for (const int length : {0, 1, 7, 8}) {
        const Values a = tabulate(length, [](int place) { return place + 1; });
        const Values expected = tabulate(static_cast<int>(k.bits.size()), [&](int i) {
          if (length == 0) return 0;
          const Whole index = value_of_index(type, k.bits[i]);
          return static_cast<int>(10000 * (std::clamp<Whole>(index, 0, length - 1) + 1) +
                                  100 * ((index % length + length) % length + 1) +
                                  (index >= 0 && index < length ? index + 1 : 0));
        });
        EXPECT_EQ(result(kernel, {.inputs = {{"k", k}, {"clamped", a}, {"wrapped", a}, {"zeroed", a}}}),
                  expected)
            << name(type) << ", " << entry << ", " << length;
      }
    }
  }
}

TEST_P(Edges, AFaultGivesTheWholeIndex) {
  const std::pair<const char*, const char*> places[] = {{"a", "o[i, 0] = a[k[i]]"},
                                                        {"o", "o[i, k[i]] = 1"},
                                                        {"h", "h[k[i]].add(1)"},
                                                        {"t", "let t = [0; 3]; t[k[i]] = 1"}};
  for (const DataType type : index_types) {
    const Bits top = Bits{1} << (8 * size_of(type) - 1);
    for (const auto& [buffer, statement] : places) {
      const Kernel kernel =
          compile(fmt::format("let k = input({})\nlet a = input(i32)\nlet o = output(i32, 3)\nlet h = "
                              "scatter(i32, sum, 3)\nfn element(i) {{ {} }}",
                              name(type), statement));
      for (const Bits bits : {Bits{3}, top / 2 + 1, top + 1}) {
        const Outcome outcome =
            run(kernel, {.inputs = {{"k", array_of(type, {2, bits, 9})}, {"a", i32s({1, 2, 3})}}});
        EXPECT_TRUE(failed_with(
            outcome, Status::out_of_bounds,
            {{"element", 1}, {"buffer", buffer}, {"index", fmt::format("{}", value_of_index(type, bits))}}))
            << name(type) << ", " << statement;
      }
    }
  }
}

}  // namespace
}  // namespace bridle::test
