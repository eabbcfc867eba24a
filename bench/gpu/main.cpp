// Times the benchmark kernels on the `gpu` device beside CUDA.   gpu_bench [KERNEL]...
#include "driver.hpp"
#include "peers.hpp"

#include <fmt/core.h>
#include <bridle/bridle.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <stdexcept>
#include <utility>

namespace bridle::bench {
namespace {

constexpr int rounds = 11;

/// Random values between two bounds.
struct Input {
  const char* name;
  DataType type;
  double low;
  double high;
  Shape value_shape;  ///< After the domain's axes.
};

struct Benchmark {
  std::string_view name;
  Peer peer;
  Shape domain;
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
      {"triad", Peer::triad, {1 << 28}, {{"a", f32, -1, 1}, {"b", f32, -1, 1}}},
      {.name = "black_scholes",
       .peer = Peer::black_scholes,
       .domain = {1 << 27},
       .inputs = {{"spot", f32, 5, 30}, {"strike", f32, 1, 100}, {"years", f32, 0.25, 10}},
       .tolerance = 1e-4},
      // FMA moves the chaotic orbits at the set's edge.
      {.name = "mandelbrot",
       .peer = Peer::mandelbrot,
       .domain = {1 << 26},
       .params = {{"side", std::int64_t{8192}}},
       .strays = 0.01,
       .exact_peer = Peer::unfused_mandelbrot},
      // A thousand errors of 2 ULP, at results near 0.05.
      {.name = "sines", .peer = Peer::sines, .domain = {1 << 22}, .tolerance = 2e-5},
      {"collatz", Peer::collatz, {1 << 26}, {{"start", u32, 1, 1 << 26}}},
      {"blur", Peer::blur, {16384, 16384}, {{"image", f32, 0, 1}}},
      // Sums of 2^17 pulls, which come to about 10^5, with and without FMA.
      {.name = "nbody",
       .peer = Peer::nbody,
       .domain = {1 << 17},
       .inputs = {{"body", f32, 0, 1, {4}}},
       .tolerance = 1},
      // CUB adds in another order. The sum is near 2^27, where a float's step is 8 or 16.
      {.name = "sum", .peer = Peer::sum, .domain = {1 << 28}, .inputs = {{"a", f32, 0, 1}}, .tolerance = 256},
      {"histogram", Peer::histogram, {1 << 28}, {{"sample", u8, 0, 256}}},
      {"filter", Peer::filter, {1 << 28}, {{"a", f32, 0, 1}}},
      {.name = "gelu",
       .peer = Peer::gelu,
       .domain = {1 << 28},
       .inputs = {{"a", f32, -5, 5}},
       .tolerance = 2e-6},
      {.name = "kepler",
       .peer = Peer::kepler,
       .domain = {1 << 26},
       .inputs = {{"mean", f32, 0, 6.28}, {"eccentricity", f32, 0, 0.9}},
       .tolerance = 2e-5},
      {.name = "noise", .peer = Peer::noise, .domain = {8192, 8192}, .tolerance = 1e-6},
      {.name = "matrices",
       .peer = Peer::matrices,
       .domain = {1 << 24},
       .inputs = {{"a", f32, -1, 1, {4, 4}}, {"b", f32, -1, 1, {4, 4}}},
       .tolerance = 1e-6},
      {"hash", Peer::hash, {1 << 27}, {{"key", u64, 0, 0x1p63}}},
  };
}

std::size_t bytes_of(const Array& array) { return array.size() * size_of(array.type()); }

Array random_array(const Input& input, Shape shape, std::mt19937& engine) {
  shape.insert(shape.end(), input.value_shape.begin(), input.value_shape.end());
  const Array array(input.type, shape);
  const auto fill = [&]<class T>(std::span<T> values) {
    for (T& value : values) {
      value = static_cast<T>(input.low + (input.high - input.low) * 0x1p-32 * static_cast<double>(engine()));
    }
  };
  if (input.type == DataType::f32) fill(array.values<float>());
  if (input.type == DataType::u32) fill(array.values<std::uint32_t>());
  if (input.type == DataType::u64) fill(array.values<std::uint64_t>());
  if (input.type == DataType::u8) fill(array.values<std::uint8_t>());
  return array;
}

template <class Ours, class Theirs = Ours>
std::size_t count_apart(const Array& ours, const Array& theirs, double tolerance) {
  const std::span<Ours> a = ours.values<Ours>();
  const std::span<Theirs> b = theirs.values<Theirs>();
  std::size_t apart = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    apart += !(static_cast<double>(std::max<Ours>(a[i], b[i]) - std::min<Ours>(a[i], b[i])) <= tolerance) ||
             std::isunordered(a[i], b[i]);
  return apart;
}

void require_agreement(const Array& ours, const Array& theirs, double tolerance, double strays) {
  const std::size_t apart =
      ours.type() == DataType::f32   ? count_apart<float>(ours, theirs, tolerance)
      : ours.type() == DataType::u64 ? count_apart<std::uint64_t>(ours, theirs, tolerance)
      : ours.type() == DataType::i32 ? count_apart<int>(ours, theirs, tolerance)
                                     : count_apart<std::int64_t, int>(ours, theirs, tolerance);
  if (static_cast<double>(apart) > strays * static_cast<double>(ours.size())) {
    throw std::runtime_error(fmt::format("Bridle and CUDA differ in {} of {} results", apart, ours.size()));
  }
}

struct Times {
  double cuda;
  double bridle;
};

Times measure(Runtime& runtime, const std::string& device, const Benchmark& benchmark) {
  const Kernel kernel = runtime.compile(read_kernel(benchmark.name), benchmark.name);
  Arguments arguments{.params = benchmark.params, .shape = benchmark.domain};
  std::mt19937 engine;
  std::vector<Array> inputs;
  std::vector<HostArray> peer_inputs;
  std::size_t bytes = 0;
  for (const Input& input : benchmark.inputs) {
    const Array& array = inputs.emplace_back(random_array(input, benchmark.domain, engine));
    arguments.inputs[input.name] = array.view();
    bytes += peer_inputs.emplace_back(HostArray{array.data(), bytes_of(array)}).bytes;
  }

  const Report first = runtime.run(kernel, arguments, {.device = device});
  const auto& [result, ours] = *first.results.begin();
  const bool is_filter = benchmark.peer == Peer::filter;
  const Array theirs(ours.type() == DataType::i64 ? DataType::i32 : ours.type(),
                     is_filter ? benchmark.domain : ours.shape());
  const auto run_cuda = [&](Peer peer, int runs) {
    return run_peer(peer, static_cast<int>(first.elements), peer_inputs, {theirs.data(), bytes_of(theirs)},
                    runs);
  };
  const int kept = run_cuda(benchmark.peer, 0).kept;
  if (is_filter && std::cmp_not_equal(kept, ours.size())) {
    throw std::runtime_error(fmt::format("Bridle keeps {} values, and CUDA {}", ours.size(), kept));
  }
  require_agreement(ours, theirs, benchmark.tolerance, benchmark.strays);
  if (benchmark.exact_peer) {
    run_cuda(*benchmark.exact_peer, 0);
    require_agreement(ours, theirs, 0, 0);
  }

  std::vector<DeviceArray> resident;
  for (auto& [name, view] : arguments.inputs)
    view = resident.emplace_back(runtime.device_array(view, device)).view();
  if (kernel.declarations().back().kind == Declaration::Kind::output)
    arguments.outputs[result] =
        resident.emplace_back(runtime.device_array(ours.type(), ours.shape(), device)).mutable_view();
  std::vector<double> computing;
  std::vector<double> running;
  for (int round = 0; round < rounds; ++round) {
    const Seconds seconds = runtime.run(kernel, arguments, {.device = device}).seconds;
    computing.push_back(seconds.device);
    running.push_back(seconds.upload + seconds.run + seconds.download);
  }
  const double bridle = median(computing);
  const double cuda = median(run_cuda(benchmark.peer, rounds).seconds);
  const double gigabytes = 1e-9 * static_cast<double>(bytes + bytes_of(ours));
  fmt::print("{:<14}{:>9.3f}{:>11.3f}{:>13.2f}{:>11.0f}{:>13.0f}{:>11.3f}\n", benchmark.name, cuda * 1e3,
             bridle * 1e3, bridle / cuda, gigabytes / cuda, gigabytes / bridle, median(running) * 1e3);
  std::fflush(stdout);
  return {cuda, bridle};
}

void compare_probe(Runtime& runtime, const std::string& device, double cuda_bytes_per_second) {
  const Probe probe = runtime.probe(device).at(0);
  const double bytes_per_second = probe.read_bytes_per_second + probe.write_bytes_per_second;
  fmt::print("{:<14}{:>33.3f}{:>11.0f}{:>13.0f}\n", "the probe", cuda_bytes_per_second / bytes_per_second,
             cuda_bytes_per_second * 1e-9, bytes_per_second * 1e-9);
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
             "CUDA GB/s", "Bridle GB/s", "in all, ms");
  std::map<bool, std::vector<double>> logarithms;
  for (const Benchmark& benchmark : chosen) {
    const auto [cuda, bridle] = measure(runtime, same->device, benchmark);
    logarithms[benchmark.peer > Peer::filter].push_back(std::log(bridle / cuda));
    if (benchmark.peer == Peer::triad)
      compare_probe(runtime, same->device,
                    3.0 * sizeof(float) * static_cast<double>(benchmark.domain[0]) / cuda);
  }
  for (const auto& [are_others, each] : logarithms) {
    fmt::print("geometric mean of {} of the {}: {:.3f}\n", each.size(), are_others ? "five" : "ten",
               std::exp(std::reduce(each.begin(), each.end()) / static_cast<double>(each.size())));
  }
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
