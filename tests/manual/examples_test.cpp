// The manual's C++ examples, each among the names that it takes for granted.
#include "support/devices.hpp"

#include <bridle/bridle.hpp>
#include <bridle/formula.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

extern "C" int run_c_examples();

namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr const char* source =
    "let a = input(f32); let gain = param(f32, 3.0); let o = output(f32); fn element(i) { o[i] = gain * a[i] "
    "}";
const std::vector<float> a{1, 2, 3};

std::vector<float> floats(const bridle::Array& array) {
  const auto values = array.values<float>();
  return {values.begin(), values.end()};
}

TEST(Manual, C) { EXPECT_EQ(run_c_examples(), 0); }

TEST(Manual, AFirstRun) {
  std::vector<float> o(3);
#include "cpp_1.inc"
  EXPECT_THAT(o, ElementsAre(2, 4, 6));
}

TEST(Manual, Records) {
  struct Record {
    float pos[3];
    std::uint32_t colour;
    float age;
  };
  std::vector<Record> particles{{{1, 2, 3}, 7, 4}};
  bridle::Runtime runtime;
  const bridle::Kernel kernel = runtime.compile(
      "struct P { pos: vec3, age: f32 }; let p = inout(P); fn element(i) { p[i].age += p[i].pos.z }");
#include "cpp_2.inc"
  EXPECT_EQ(particles[0].age, 7);
}

TEST(Manual, Formulas) {
  const std::vector<float> nir{3, 2};
  const std::vector<float> red{1, 2};
#include "formulas_1.inc"
  EXPECT_THAT(floats(ndvi), ElementsAre(0.5, 0));
}

TEST(Manual, DeviceArrays) {
  if (std::ranges::count(bridle::test::devices_under_test(), "gpu") == 0)
    GTEST_SKIP() << "no gpu is under test";
  bridle::Runtime runtime;
  const bridle::Kernel kernel =
      runtime.compile("let a = input(f32); let o = output(f32); fn element(i) { o[i] = a[i] + 1.0 }");
  const bridle::ArrayView view{a.data(), bridle::DataType::f32, {3}};
#include "gpu-jobs_1.inc"
  EXPECT_THAT(floats(result), ElementsAre(1001, 1002, 1003));
}

float median_of(std::span<const float> sorted) { return sorted[sorted.size() / 2]; }

TEST(Manual, HostFunctions) {
  struct Terrain {
    float slope;
    float height(float x, float z) const { return slope * x + z; }
  };
  const Terrain terrain{2};
  bridle::Runtime runtime;
#include "host-functions_1.inc"
#include "host-functions_2.inc"
  const bridle::Arguments place{.inputs = {{"pos", {a.data(), bridle::DataType::f32, {1, 3}}}}};
  EXPECT_THAT(floats(runtime.run(kernel, place, {.origin = bridle::Origin::ai})["above"]), ElementsAre(-3));
  const bridle::Kernel median = runtime.compile(
      "let a = input(f32); let o = output(f32); fn element(i) { o[i] = a[i] - stats.median(a) }");
  EXPECT_THAT(floats(runtime.run(median, bridle::Arguments().input("a", a))["o"]), ElementsAre(-1, 0, 1));
}

TEST(Manual, AnUntrustedJob) {
  const bridle::Kernel kernel = bridle::Runtime().compile(source);
  const bridle::Arguments arguments = bridle::Arguments().input("a", a);
  try {
#include "untrusted_1.inc"
    EXPECT_THAT(floats(report["o"]), ElementsAre(3, 6, 9));
  } catch (const bridle::Error& error) {
    // The example gives up after a while.
    EXPECT_EQ(error.status(), bridle::Status::cancelled);
  }
}

TEST(Manual, LiveCoding) {
  bridle::Runtime runtime;
  const char* edited = source;
  std::vector<float> o(3);
  const bridle::Arguments arguments = bridle::Arguments().input("a", a).output("o", o);
  const auto show = [](const std::string& text) { ADD_FAILURE() << text; };
#include "untrusted_2.inc"
  EXPECT_THAT(o, ElementsAre(3, 6, 9));
}

}  // namespace
