// Times the planner's choices beside the ones that it passed over.
//   plan_bench [auto] [fusion] [round_trip]
#include "driver.hpp"
#include "plan/cuda_launch.hpp"

#include <bridle/bridle.hpp>

#include <chrono>
#include <cmath>

namespace bridle::bench {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_of(const std::function<void()>& call) {
  const Clock::time_point start = Clock::now();
  call();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// The median of at least three calls, which go on for about so long.
double usual_seconds(const std::function<void()>& call, double for_seconds) {
  std::vector<double> times;
  for (double spent = 0; spent < for_seconds || times.size() < 3; spent += times.back())
    times.push_back(seconds_of(call));
  return median(times);
}

std::optional<std::string> real_gpu(Runtime& runtime) {
  for (const DeviceInfo& info : runtime.devices()) {
    if (info.gpu && info.kind != "software" && info.problem.empty()) return info.device;
  }
  return std::nullopt;
}

std::string map_source(std::string_view from, std::string_view to, std::string_view body) {
  return fmt::format(
      "let {0} = input(f32); let {1} = output(f32)\nfn element(i) {{ let x = {0}[i]; {2}; {1}[i] = x }}",
      from, to, body);
}

std::vector<float> ramp(std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t k = 0; k < count; ++k) values[k] = static_cast<float>(k % 1000) / 1000;
  return values;
}

// Each device gets a kernel of its own, so that `auto` learns nothing from the forced runs.
void time_auto_on(Runtime& runtime, const std::string& source, const Arguments& arguments, std::size_t count,
                  const std::vector<std::string>& devices) {
  constexpr std::size_t most_interpreted = 100'000;
  constexpr double settling_seconds = 0.3;
  constexpr int rounds = 5;
  struct Way {
    RunOptions options;
    Kernel kernel;
    std::string ran;
    std::vector<double> times;
  };
  std::vector<Way> ways;
  for (const std::string& device : devices) {
    if (device != "interp" || count <= most_interpreted)
      ways.push_back({{.device = device}, runtime.compile(source)});
  }
  const auto time = [&](Way& way, double for_seconds) {
    return usual_seconds([&] { way.ran = runtime.run(way.kernel, arguments, way.options).device; },
                         for_seconds);
  };
  time(ways.back(), settling_seconds);
  for (int round = 0; round < rounds; ++round) {
    for (Way& way : ways) way.times.push_back(time(way, 0.02));
  }
  fmt::print("{:>10}", count);
  double best = HUGE_VAL;
  for (const Way& way : ways) {
    fmt::print("  {} {:.4g}", way.options.device, 1e6 * median(way.times));
    if (&way != &ways.back()) best = std::min(best, median(way.times));
  }
  fmt::print("  on {}: {:.2f}\n", ways.back().ran, median(ways.back().times) / best);
}

void time_auto(Runtime& runtime) {
  constexpr std::size_t most = 100'000'000;
  std::vector<std::string> devices = {"interp", "cpu"};
  if (const auto gpu = real_gpu(runtime)) {
    devices.push_back(*gpu);
    runtime.probe();
  }
  devices.emplace_back("auto");
  const std::vector<float> a = ramp(most);
  std::vector<float> o(most);
  for (const auto& [name, body] :
       {std::pair("light", "x = 2.0 * x + 1.0"), {"heavy", "for k in 0..20 { x = sin(x) + 0.5 }"}}) {
    fmt::print("a {} map, in µs, and auto over the best forced device\n", name);
    for (std::size_t count = 10; count <= most; count *= 10) {
      time_auto_on(runtime, map_source("a", "o", body),
                   Arguments().input("a", std::span(a).first(count)).output("o", std::span(o).first(count)),
                   count, devices);
    }
  }
}

void time_fusion(Runtime& runtime) {
  constexpr std::int64_t count = 1 << 26;
  const Kernel pipeline = Kernel::pipeline(
      {runtime.compile(map_source("a", "b", "x *= 1.5")), runtime.compile(map_source("b", "c", "x += 2.0")),
       runtime.compile(map_source("c", "d", "x *= x")), runtime.compile(map_source("d", "e", "x = sqrt(x)")),
       runtime.compile(map_source("e", "o", "x = min(x, 3.0)"))});
  const auto compare = [&](const std::string& device, const Arguments& arguments) {
    const auto time = [&](const char* fusion) {
      const RunOptions options{.device = device, .force = {{"fusion", fusion}}};
      runtime.run(pipeline, arguments, options);
      return usual_seconds([&] { runtime.run(pipeline, arguments, options); }, 0.5);
    };
    const double fused = time("fused");
    const double isolated = time("isolated");
    fmt::print(
        "five maps over 2^26 floats on {}: fused {:.3f} ms, isolated {:.3f} ms: {:.2f} times as fast\n",
        device, fused * 1e3, isolated * 1e3, isolated / fused);
  };
  const std::vector<float> a = ramp(count);
  std::vector<float> o(count);
  const Arguments on_host = Arguments().input("a", a).output("o", o);
  compare("cpu", on_host);
  if (const auto gpu = real_gpu(runtime)) {
    const DeviceArray input = runtime.device_array(on_host.inputs.at("a"), *gpu);
    const DeviceArray output = runtime.device_array(DataType::f32, {count}, *gpu);
    compare(*gpu, {.inputs = {{"a", input.view()}}, .outputs = {{"o", output.mutable_view()}}});
  }
}

void time_round_trip(Runtime& runtime) {
  const std::vector<float> a = ramp(32);
  std::vector<float> o(a.size());
  const Kernel kernel = runtime.compile(map_source("a", "o", "x = 2.0 * x + 1.0"));
  const Arguments arguments = Arguments().input("a", a).output("o", o);
  const auto time = [&](const RunOptions& options) {
    runtime.run(kernel, arguments, options);
    return 1e6 * usual_seconds([&] { runtime.run(kernel, arguments, options); }, 0.5);
  };
  fmt::print("a map over 32 floats, from host array to host array, in µs\n  cpu {:.2f}\n",
             time({.device = "cpu"}));
  const auto gpu = real_gpu(runtime);
  if (!gpu) return;
  const double resident = time({.device = *gpu});
  fmt::print("  the resident worker {:.2f}\n  a compiled pipeline {:.2f}\n", resident,
             time({.device = *gpu, .force = {{"dispatch", "compiled_pipeline"}}}));
  std::vector<double> waits(10'000);
  for (double& wait : waits) wait = runtime.run(kernel, arguments, {.device = *gpu}).seconds.device;
  fmt::print("  of the worker's, from posting the job to its answer {:.2f}\n", 1e6 * median(waits));
  if (const std::function<void()> launch = cuda_launch()) {
    const double cuda = 1e6 * usual_seconds(launch, 0.5);
    fmt::print("  an empty CUDA kernel's launch and sync {:.2f}: the worker takes {:.2f} of that\n", cuda,
               resident / cuda);
  }
}

struct Benchmark {
  std::string_view name;
  void (*run)(Runtime& runtime);
};

constexpr Benchmark benchmarks[] = {
    {"round_trip", time_round_trip}, {"fusion", time_fusion}, {"auto", time_auto}};

}  // namespace
}  // namespace bridle::bench

int main(int argc, char** argv) try {
  using namespace bridle::bench;
  bridle::Runtime runtime({.use_cache = false});
  for (const Benchmark& benchmark : choose<Benchmark>(benchmarks, {argv + 1, argv + argc}))
    benchmark.run(runtime);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
