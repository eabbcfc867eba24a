#include "workloads.hpp"

#include <cmath>
#include <cstdint>
#include <random>

// Defined in peers.ispc.
extern "C" {
void ispc_triad(std::int32_t count, const float* a, const float* b, float* o);
void ispc_black_scholes(std::int32_t count, const float* spot, const float* strike, const float* years,
                        float rate, float sigma, float* o);
void ispc_mandelbrot(std::int32_t side, std::int32_t* o);
void ispc_sines(std::int32_t count, float* o);
void ispc_collatz(std::int32_t count, const std::uint32_t* start, std::int32_t* o);
}

namespace bridle::bench {
namespace {

template <class Distribution>
Array random_array(std::int32_t count, Distribution distribution, unsigned seed) {
  using T = typename Distribution::result_type;
  std::mt19937 engine(seed);
  Array array(data_type_of<T>(), {count});
  for (T& value : array.values<T>()) value = distribution(engine);
  return array;
}

Array random_floats(std::int32_t count, float low, float high, unsigned seed) {
  return random_array(count, std::uniform_real_distribution<float>(low, high), seed);
}

Workload triad() {
  constexpr std::int32_t count = 1 << 25;
  Workload work{Array(DataType::f32, {count}),
                {random_floats(count, -1, 1, 1), random_floats(count, -1, 1, 2)}};
  const float* a = work.inputs[0].values<float>().data();
  const float* b = work.inputs[1].values<float>().data();
  float* o = work.output.values<float>().data();
  work.run_peer = [=] { ispc_triad(count, a, b, o); };
  work.reference = [=](std::size_t i) {
    return a[i] + 2 * b[i];
  };  // Doubling is exact, so FMA changes nothing.
  return work;
}

Workload black_scholes() {
  constexpr std::int32_t count = 1 << 23;
  constexpr float rate = 0.02F;  // The kernel's defaults.
  constexpr float sigma = 0.3F;
  Workload work{
      Array(DataType::f32, {count}),
      {random_floats(count, 5, 30, 1), random_floats(count, 1, 100, 2), random_floats(count, 0.25F, 10, 3)}};
  const float* spot = work.inputs[0].values<float>().data();
  const float* strike = work.inputs[1].values<float>().data();
  const float* years = work.inputs[2].values<float>().data();
  float* o = work.output.values<float>().data();
  work.run_peer = [=] { ispc_black_scholes(count, spot, strike, years, rate, sigma, o); };
  work.reference = [=](std::size_t i) {
    const auto cdf = [](double d) { return 0.5 * std::erfc(-d / std::sqrt(2.0)); };
    const double time = years[i];
    const double spread = sigma * std::sqrt(time);
    const double d = (std::log(double{spot[i]} / strike[i]) + (rate + 0.5 * sigma * sigma) * time) / spread;
    return spot[i] * cdf(d) - strike[i] * std::exp(-rate * time) * cdf(d - spread);
  };
  work.tolerance = 1e-4;  // Prices of up to 100 times a distribution function that is good to a few 1e-7.
  return work;
}

Workload mandelbrot() {
  constexpr std::int32_t side = 2048;  // The kernel's default.
  Workload work{Array(DataType::i32, {std::int64_t{side} * side})};
  std::int32_t* o = work.output.values<std::int32_t>().data();
  work.run_peer = [=] { ispc_mandelbrot(side, o); };
  work.reference = [](std::size_t i) {
    const float pitch = 3.0F / side;
    const std::size_t row = i / side;
    const float cx = static_cast<float>(i % side) * pitch - 2;
    const float cy = static_cast<float>(row) * pitch - 1.5F;
    int turns = 0;
    for (float x = 0, y = 0; turns < 256 && x * x + y * y <= 4; ++turns) {
      const float next_x = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next_x;
    }
    return turns;
  };
  work.peer_strays = 0.01;  // FMA moves the chaotic orbits at the set's edge.
  return work;
}

Workload sines() {
  constexpr std::int32_t count = 100'000;
  Workload work{Array(DataType::f32, {count})};
  float* o = work.output.values<float>().data();
  work.run_peer = [=] { ispc_sines(count, o); };
  work.reference = [](std::size_t i) {
    auto angle = static_cast<double>(i);
    for (int k = 0; k < 1000; ++k) angle = std::sin(angle);
    return angle;
  };
  work.tolerance = 2e-5;   // A thousand errors of 2 ULP, at results near 0.05.
  work.peer_strays = 0.2;  // ISPC's first sine is coarse at large angles, which shows near multiples of pi.
  return work;
}

Workload collatz() {
  constexpr std::int32_t count = 1 << 22;
  Workload work{Array(DataType::i32, {count}),
                {random_array(count, std::uniform_int_distribution<std::uint32_t>(1, count), 1)}};
  const std::uint32_t* start = work.inputs[0].values<std::uint32_t>().data();
  std::int32_t* o = work.output.values<std::int32_t>().data();
  work.run_peer = [=] { ispc_collatz(count, start, o); };
  work.reference = [=](std::size_t i) {
    int steps = 0;
    for (std::uint32_t n = start[i]; n != 1 && steps < 1000; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
  };
  return work;
}

}  // namespace

std::span<const Benchmark> benchmarks() {
  static constexpr Benchmark all[] = {{"triad", triad},
                                      {"black_scholes", black_scholes},
                                      {"mandelbrot", mandelbrot},
                                      {"sines", sines},
                                      {"collatz", collatz}};
  return all;
}

}  // namespace bridle::bench
