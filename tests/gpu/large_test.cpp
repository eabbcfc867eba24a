// Jobs that are far larger than the memory that they may hold.
#include "gpu/runs.hpp"

#include <unistd.h>

#include <functional>
#include <string_view>

namespace bridle::test {
namespace {

constexpr std::uint64_t mib = 1 << 20;

class Large : public testing::Test {
 protected:
  void SetUp() override {
    const std::vector<DeviceInfo> devices = shared_runtime().devices();
    if (std::ranges::find(devices, "gpu:0", &DeviceInfo::device)->kind == "software")
      GTEST_SKIP() << "a software device would take minutes";
    if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 24L << 30)
      GTEST_SKIP() << "it needs 24 GiB of memory";
  }
};

TEST_F(Large, BytesPastTwoToThe32) {
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 5;
  const Report report = run("let o = output(u8)\nfn element(i: i64) { o[i] = int(i % 251) }",
                            {.shape = Shape{count}}, {.device = "gpu", .device_memory = 64 * mib});
  const std::span<std::uint8_t> o = report["o"].values<std::uint8_t>();
  EXPECT_EQ(o[std::size_t{1} << 31], 187);
  EXPECT_EQ(o[std::size_t{1} << 32], 123);
  EXPECT_EQ(o.back(), 127);
  EXPECT_EQ(std::memcmp(o.data(), &o[251], o.size() - 251), 0);
}

TEST_F(Large, ABlurHasOneHashInAnyMemory) {
  const Shape shape{40'000, 40'000};
  const Array image = run("let o = output(f32)\nfn element(i) { o[i] = random(1, i) }", {.shape = shape},
                          {.device = "cpu"})["o"];
  const auto blur = [&](const RunOptions& options) {
    const Report report = run(R"(let image = input(f32, edge: clamp); let o = output(f32)
        fn element(y, x) {
          let total = 0.0
          for dy in -2..3 { for dx in -2..3 { total += image[y + dy, x + dx] } }
          o[y, x] = total * 0.04
        })",
                              {.inputs = {{"image", image.view()}}}, options);
    const std::string_view bytes(static_cast<const char*>(report["o"].data()), image.size() * sizeof(float));
    return std::pair(std::hash<std::string_view>()(bytes), report.work);
  };
  const auto expected = blur({.device = "cpu"});
  EXPECT_EQ(blur({.device = "gpu", .device_memory = 64 * mib}), expected);
  EXPECT_EQ(blur({.device = "gpu", .device_memory = 4096 * mib}), expected);
}

}  // namespace
}  // namespace bridle::test
