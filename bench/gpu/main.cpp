// Times the benchmark kernels on the `gpu` device beside CUDA.   gpu_bench [KERNEL]...
#include "driver.hpp"
#include "peers.hpp"

#include <fmt/core.h>
#include <bridle/bridle.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>
#include <random>
#include <span>
#include <stdexcept>

namespace bridle::bench {
namespace {

constexpr int rounds = 11;

/// Random values between two bounds.
struct Input {
  const char* name;
  DataType type;
  double low;
  double high;
};

struct Benchmark {
  std::string_view name;
  Peer peer;
  int elements;
  DataType output;
  std::vector<Input> inputs;
  std::map<std::string, ParamValue, std::less<>> params;
  double tolerance = 0;            ///< How far CUDA's results may be from Bridle's.
  double strays = 0;               ///< The share of them that may be further.
  std::optional<Peer> exact_peer;  ///< None of whose results may differ at all.
};

std::vector<Benchmark> benchmarks() {
  using enum DataType;
  return {
      // Doubling is exact, so FMA changes nothing.
      {"triad", Peer::triad, 1 << 28, f32, {{"a", f32, -1, 1}, {"b", f32, -1, 1}}},
      {.name = "black_scholes",
       .peer = Peer::black_scholes,
       .elements = 1 << 27,
       .output = f32,
       .inputs = {{"spot", f32, 5, 30}, {"strike", f32, 1, 100}, {"years", f32, 0.25, 10}},
       .tolerance = 1e-4},
      // FMA moves the chaotic orbits at the set's edge.
      {.name = "mandelbrot",
       .peer = Peer::mandelbrot,
       .elements = 8192 * 8192,
       .output = i32,
       .params = {{"side", std::int64_t{8192}}},
       .strays = 0.01,
       .exact_peer = Peer::unfused_mandelbrot},
      // A thousand errors of 2 ULP, at results near 0.05.
      {.name = "sines", .peer = Peer::sines, .elements = 1 << 22, .output = f32, .tolerance = 2e-5},
      {"collatz", Peer::collatz, 1 << 26, i32, {{"start", u32, 1, 1 << 26}}},
  };
}

Array random_array(const Input& input, int elements, std::mt19937& engine) {
  const auto draw = [&] {
    return input.low + (input.high - input.low) * 0x1p-32 * static_cast<double>(engine());
  };
  Array array(input.type, {elements});
  if (input.type == DataType::f32) {
    for (float& value : array.values<float>()) value = static_cast<float>(draw());
  } else {
    for (std::uint32_t& value : array.values<std::uint32_t>()) value = static_cast<std::uint32_t>(draw());
  }
  return array;
}

template <class T>
std::size_t count_apart(std::span<T> ours, std::span<T> theirs, double tolerance) {
  std::size_t apart = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) apart += !(std::abs(ours[i] - theirs[i]) <= tolerance);
  return apart;
}

void require_agreement(const Array& ours, const Array& theirs, double tolerance, double strays) {
  const std::size_t apart = ours.type() == DataType::f32
                                ? count_apart(ours.values<float>(), theirs.values<float>(), tolerance)
                                : count_apart(ours.values<int>(), theirs.values<int>(), tolerance);
  if (static_cast<double>(apart) > strays * static_cast<double>(ours.size())) {
    throw std::runtime_error(fmt::format("Bridle and CUDA differ in {} of {} results", apart, ours.size()));
  }
}

void measure(Runtime& runtime, const std::string& device, const Benchmark& benchmark) {
  const Kernel kernel = runtime.compile(read_kernel(benchmark.name), benchmark.name);
  const Array ours(benchmark.output, {benchmark.elements});
  const Array theirs(benchmark.output, {benchmark.elements});
  Arguments arguments{.params = benchmark.params,
                      .outputs = {{"o", {ours.data(), ours.type(), ours.shape()}}}};
  std::mt19937 engine;
  std::vector<Array> inputs;
  std::vector<const void*> input_data;
  for (const Input& input : benchmark.inputs) {
    arguments.inputs[input.name] =
        inputs.emplace_back(random_array(input, benchmark.elements, engine)).view();
    input_data.push_back(inputs.back().data());
  }
  const auto run_cuda = [&](Peer peer, int runs) {
    return run_peer(peer, benchmark.elements, input_data, theirs.data(), runs);
  };

  std::memset(ours.data(), 0xFF, ours.size() * size_of(ours.type()));
  runtime.run(kernel, arguments, {.device = device});
  run_cuda(benchmark.peer, 0);
  require_agreement(ours, theirs, benchmark.tolerance, benchmark.strays);
  if (benchmark.exact_peer) {
    run_cuda(*benchmark.exact_peer, 0);
    require_agreement(ours, theirs, 0, 0);
  }

  std::vector<double> computing;
  std::vector<double> copying;
  for (int round = 0; round < rounds; ++round) {
    const Seconds seconds = runtime.run(kernel, arguments, {.device = device}).seconds;
    computing.push_back(seconds.device);
    copying.push_back(seconds.upload + seconds.download);
  }
  const double bridle = median(computing);
  const double cuda = median(run_cuda(benchmark.peer, rounds));
  const double gigabytes = 4e-9 * benchmark.elements * static_cast<double>(inputs.size() + 1);
  fmt::print("{:<14}{:>9.3f}{:>11.3f}{:>13.2f}{:>11.0f}{:>13.0f}{:>11.1f}\n", benchmark.name, cuda * 1e3,
             bridle * 1e3, bridle / cuda, gigabytes / cuda, gigabytes / bridle, median(copying) * 1e3);
  std::fflush(stdout);
}

void report(const std::vector<Benchmark>& chosen) {
  const std::string name = cuda_device_name();
  if (name.empty()) return fmt::print("The GPU benchmark did not run: CUDA finds no GPU.\n");
  Runtime runtime;
  const std::vector<DeviceInfo> devices = runtime.devices();
  const auto same = std::ranges::find(devices, name, &DeviceInfo::name);
  if (same == devices.end())
    return fmt::print("The GPU benchmark did not run: Vulkan does not find {}.\n", name);

  fmt::print("{} ({}), median of {} runs by the device's clock\n", name, same->driver, rounds);
  fmt::print("{:<14}{:>9}{:>11}{:>13}{:>11}{:>13}{:>11}\n", "kernel", "CUDA ms", "Bridle ms", "Bridle/CUDA",
             "CUDA GB/s", "Bridle GB/s", "copies ms");
  for (const Benchmark& benchmark : chosen) measure(runtime, same->device, benchmark);
}

}  // namespace
}  // namespace bridle::bench

int main(int argc, char** argv) try {
  using namespace bridle::bench;
  report(choose<Benchmark>(benchmarks(), {argv + 1, argv + argc}));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
