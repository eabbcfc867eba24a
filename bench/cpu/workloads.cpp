#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

// Defined in peers.ispc.
extern "C" {
void ispc_triad(std::int32_t count, const float* a, const float* b, float* o);
void ispc_black_scholes(std::int32_t count, const float* spot, const float* strike, const float* years,
                        float rate, float sigma, float* o);
void ispc_mandelbrot(std::int32_t side, std::int32_t* o);
void ispc_sines(std::int32_t count, float* o);
void ispc_collatz(std::int32_t count, const std::uint32_t* start, std::int32_t* o);
void ispc_blur(std::int32_t height, std::int32_t width, const float* image, float* o);
void ispc_nbody(std::int32_t count, const float* body, float* o);
void ispc_sum(std::int32_t count, const float* a, float* total);
void ispc_histogram(std::int32_t count, const std::uint8_t* sample, std::int64_t* counts);
void ispc_filter(std::int32_t count, const float* a, float* kept);
}

namespace bridle::bench {
namespace {

template <class T, class Distribution>
Array random_array(const Shape& shape, Distribution distribution, unsigned seed) {
  std::mt19937 engine(seed);
  Array array(data_type_of<T>(), shape);
  for (T& value : array.values<T>()) value = static_cast<T>(distribution(engine));
  return array;
}

Array random_floats(const Shape& shape, float low, float high, unsigned seed) {
  return random_array<float>(shape, std::uniform_real_distribution<float>(low, high), seed);
}

Workload triad() {
  constexpr std::int32_t count = 1 << 25;
  Workload work{Array(DataType::f32, {count}),
                {random_floats({count}, -1, 1, 1), random_floats({count}, -1, 1, 2)}};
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
  Workload work{Array(DataType::f32, {count}),
                {random_floats({count}, 5, 30, 1), random_floats({count}, 1, 100, 2),
                 random_floats({count}, 0.25F, 10, 3)}};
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
  Workload work{
      Array(DataType::i32, {count}),
      {random_array<std::uint32_t>({count}, std::uniform_int_distribution<std::uint32_t>(1, count), 1)}};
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

Workload blur() {
  constexpr std::int32_t side = 4096;
  Workload work{Array(DataType::f32, {side, side}), {random_floats({side, side}, 0, 1, 1)}};
  const float* image = work.inputs[0].values<float>().data();
  float* o = work.output.values<float>().data();
  work.run_peer = [=] { ispc_blur(side, side, image, o); };
  work.reference = [=](std::size_t i) {
    const auto moved = [](std::size_t index, int by) {
      return std::clamp(static_cast<int>(index) + by, 0, side - 1);
    };
    double total = 0;
    for (int dy = -2; dy < 3; ++dy) {
      for (int dx = -2; dx < 3; ++dx) total += image[moved(i / side, dy) * side + moved(i % side, dx)];
    }
    return total / 25;
  };
  work.tolerance = 1e-6;
  return work;
}

Workload nbody() {
  constexpr std::int32_t count = 8192;
  Workload work{Array(DataType::f32, {count, 3}), {random_floats({count, 4}, 0, 1, 1)}};
  const std::span<const float> body = work.inputs[0].values<float>();
  float* o = work.output.values<float>().data();
  work.run_peer = [=] { ispc_nbody(count, body.data(), o); };
  work.reference = [=](std::size_t place) {
    const std::size_t own = place / 3 * 4;
    double pull = 0;
    for (std::size_t other = 0; other < body.size(); other += 4) {
      const auto apart = [&](std::size_t axis) { return double{body[other + axis]} - body[own + axis]; };
      const double r2 = apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2) + 0.01;
      pull += apart(place % 3) * body[other + 3] / (r2 * std::sqrt(r2));
    }
    return pull;
  };
  work.tolerance = 0.1;  // Thousands of roundings, in sums of up to 10,000.
  work.elements = count;
  return work;
}

Workload sum() {
  constexpr std::int32_t count = 1 << 25;
  Workload work{Array(DataType::f32, {}), {random_floats({count}, -1, 1, 1)}};
  const float* a = work.inputs[0].values<float>().data();
  float* total = work.output.values<float>().data();
  work.run_peer = [=] { ispc_sum(count, a, total); };
  work.reference = [=](std::size_t) { return std::accumulate(a, a + count, 0.0); };
  work.tolerance = 0.5;  // For the peer, each of whose lanes rounds two million sums of about 1,000.
  work.elements = count;
  return work;
}

Workload histogram() {
  constexpr std::int32_t count = 1 << 26;
  constexpr int bins = 256;
  Workload work{Array(DataType::i64, {bins}),
                {random_array<std::uint8_t>({count}, std::uniform_int_distribution<int>(0, bins - 1), 1)}};
  const std::span<const std::uint8_t> sample = work.inputs[0].values<std::uint8_t>();
  std::int64_t* counts = work.output.values<std::int64_t>().data();
  work.run_peer = [=] { ispc_histogram(count, sample.data(), counts); };
  std::vector<double> expected(bins);
  for (const std::uint8_t value : sample) ++expected[value];
  work.reference = [=](std::size_t bin) { return expected[bin]; };
  work.elements = count;
  return work;
}

Workload filter() {
  constexpr std::int32_t count = 1 << 26;
  const Array input = random_floats({count}, 0, 1, 1);
  const std::span<const float> a = input.values<float>();
  std::vector<float> expected;
  std::ranges::copy_if(a, std::back_inserter(expected), [](float value) { return value > 0.5F; });
  Workload work{Array(DataType::f32, {std::ssize(expected)}), {input}};
  float* kept = work.output.values<float>().data();
  work.run_peer = [=] { ispc_filter(count, a.data(), kept); };
  work.reference = [expected = std::move(expected)](std::size_t k) { return expected[k]; };
  work.elements = count;
  return work;
}

}  // namespace

std::span<const Benchmark> benchmarks() {
  static constexpr Benchmark all[] = {{"triad", triad},           {"black_scholes", black_scholes},
                                      {"mandelbrot", mandelbrot}, {"sines", sines},
                                      {"collatz", collatz},       {"blur", blur},
                                      {"nbody", nbody},           {"sum", sum},
                                      {"histogram", histogram},   {"filter", filter}};
  return all;
}

}  // namespace bridle::bench
