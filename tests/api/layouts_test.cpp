// Random strides, against working out every address.
#include "api/helpers.hpp"

#include <cstring>
#include <numeric>
#include <random>
#include <set>

namespace bridle {
namespace {

constexpr std::int64_t room = 512;

struct Place {
  std::int64_t first;
  std::vector<std::int64_t> strides;
  bool byte_swapped;

  explicit Place(std::mt19937& random)
      : first(room / 2 + static_cast<int>(random() % 48)), byte_swapped(random() % 4 == 0) {
    constexpr std::int64_t likely[] = {2, 2, 4, 4, 6, 8, 12, 12, 24, 36, 0, 1, 3, 5, -2, -4, -12, -24};
    for (int axis = 0; axis < 3; ++axis) strides.push_back(likely[random() % std::size(likely)]);
  }

  template <class View>
  View view(std::vector<std::uint8_t>& memory, const Shape& shape) const {
    return {&memory[first], DataType::u16, shape, strides, byte_swapped};
  }

  // Each value's low byte and then its high, in C order.
  std::vector<std::int64_t> bytes(const Shape& shape) const {
    std::vector<std::int64_t> all;
    for (std::int64_t k = 0; k < shape[0] * shape[1] * shape[2]; ++k) {
      const std::int64_t at = first + k / shape[2] / shape[1] * strides[0] +
                              k / shape[2] % shape[1] * strides[1] + k % shape[2] * strides[2];
      all.insert(all.end(), {byte_swapped ? at + 1 : at, byte_swapped ? at : at + 1});
    }
    return all;
  }
};

TEST(Layouts, AreCopiedByteForByteAndRefusedOnlyIfOutputsShareOne) {
  Runtime runtime;
  const Kernel kernel = runtime.compile(
      "let a = input(u16)\nlet o = output(u16)\nlet p = inout(u16)\nfn element(i) { o[i] = a[i]; p[i] ^= "
      "0xFFFF }");
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    Shape shape(3);
    for (std::int64_t& length : shape) length = 1 + static_cast<int>(random() % 3);
    const Place a(random);
    const Place o(random);
    const Place p(random);
    std::vector<std::uint8_t> memory(room);
    std::iota(memory.begin(), memory.end(), 0);

    std::vector<std::uint8_t> expected = memory;
    std::set<std::int64_t> written;
    const std::vector<std::int64_t> places[] = {a.bytes(shape), o.bytes(shape), p.bytes(shape)};
    for (std::size_t k = 0; k < places[0].size(); ++k) {
      expected[places[1][k]] = memory[places[0][k]];
      expected[places[2][k]] = ~memory[places[2][k]];
      written.insert({places[1][k], places[2][k]});
    }

    const Arguments arguments{
        .inputs = {{"a", a.view<ArrayView>(memory, shape)}},
        .outputs = {{"o", o.view<MutableView>(memory, shape)}, {"p", p.view<MutableView>(memory, shape)}}};
    const Error error = failure_of([&] { runtime.run(kernel, arguments, {"interp"}); });
    const bool are_apart = written.size() == 2 * places[0].size();
    ASSERT_EQ(error.status(), are_apart ? Status::ok : Status::bad_input) << trial << ": " << error.what();
    ASSERT_TRUE(!are_apart || memory == expected) << trial;
    accepted += are_apart ? 1 : 0;
  }
  EXPECT_GT(accepted, 2000);
}

}  // namespace
}  // namespace bridle
