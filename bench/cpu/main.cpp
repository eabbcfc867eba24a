// Times the benchmark kernels on the `cpu` device beside ISPC.   cpu_bench [KERNEL]...
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "driver.hpp"
#include "workloads.hpp"

namespace bridle::bench {
namespace {

constexpr int rounds = 21;

/// One way to compute a workload's output.
struct Contender {
  std::string_view name;
  std::function<Array()> run;
  double strays = 0;
  std::vector<double> seconds;
};

/// Medians: of nanoseconds for each element, and of the ratios within a round.
struct Figures {
  double peer;
  double one_thread;
  double two_threads;
  double ratio;
  double speed_up;
};

Arguments bind(const Kernel& kernel, const Workload& work) {
  Arguments arguments;
  for (const Declaration& declared : kernel.declarations()) {
    if (declared.kind == Declaration::Kind::input) {
      const Array& next = work.inputs.at(arguments.inputs.size());
      arguments.inputs[declared.name] = next.view();
    } else if (declared.kind != Declaration::Kind::param && declared.kind != Declaration::Kind::emit) {
      arguments.outputs[declared.name] = {work.output.data(), work.output.type(), work.output.shape()};
    }
  }
  return arguments;
}

/// Also warms up: it touches the output, compiles the kernel and starts the threads.
void verify(const Contender& contender, const Workload& work, const std::vector<double>& expected) {
  std::memset(work.output.data(), 0xFF, work.output.size() * size_of(work.output.type()));
  const Array results = Array::converted(contender.run().view(), DataType::f64);
  const std::span<const double> got = results.values<double>();
  if (got.size() != expected.size())
    throw std::runtime_error(
        fmt::format("{} gave {} results, not {}", contender.name, got.size(), expected.size()));
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < got.size(); ++i) wrong += !(std::abs(got[i] - expected[i]) <= work.tolerance);
  if (static_cast<double>(wrong) > contender.strays * static_cast<double>(got.size())) {
    throw std::runtime_error(fmt::format("{} got {} of {} results wrong", contender.name, wrong, got.size()));
  }
}

double median_ratio(std::vector<double> above, const std::vector<double>& below) {
  std::ranges::transform(above, below, above.begin(), std::divides());
  return median(std::move(above));
}

Figures measure(Runtime& runtime, const Benchmark& benchmark) {
  const Workload work = benchmark.make();
  const Kernel kernel = runtime.compile(read_kernel(benchmark.name), benchmark.name);
  const Arguments arguments = bind(kernel, work);
  const auto on_threads = [&](unsigned threads) {
    return [&, threads] {
      const Report report = runtime.run(kernel, arguments, {.device = "cpu", .threads = threads});
      return report.results.empty() ? work.output : report.results.begin()->second;
    };
  };
  const auto on_peer = [&] {
    work.run_peer();
    return work.output;
  };
  Contender contenders[] = {{"ISPC", on_peer, work.peer_strays},
                            {"Bridle on one thread", on_threads(1)},
                            {"Bridle on two threads", on_threads(2)}};

  std::vector<double> expected(work.output.size());
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = work.reference(i);
  for (const Contender& contender : contenders) verify(contender, work, expected);

  // Taking turns spreads the machine's moods evenly.
  for (int round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) {
      const auto start = std::chrono::steady_clock::now();
      contender.run();
      contender.seconds.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  const auto& [peer, one, two] = contenders;
  const std::vector<double> billions(rounds, static_cast<double>(work.elements) / 1e9);
  return {median_ratio(peer.seconds, billions), median_ratio(one.seconds, billions),
          median_ratio(two.seconds, billions), median_ratio(one.seconds, peer.seconds),
          median_ratio(one.seconds, two.seconds)};
}

void report(const std::vector<Benchmark>& chosen) {
  Runtime runtime;
  fmt::print("ns per element, median of {} runs; ISPC is {} on one thread\n", rounds, BRIDLE_ISPC_TARGET);
  fmt::print("{:<14}{:>10}{:>10}{:>13}{:>11}{:>10}\n", "kernel", "ISPC", "Bridle", "Bridle/ISPC", "2 threads",
             "speed-up");
  double product = 1;
  for (const Benchmark& benchmark : chosen) {
    fmt::print("{:<14}", benchmark.name);
    std::fflush(stdout);
    const auto [peer, one, two, ratio, speed_up] = measure(runtime, benchmark);
    fmt::print("{:>10.3f}{:>10.3f}{:>13.2f}{:>11.3f}{:>10.2f}\n", peer, one, ratio, two, speed_up);
    product *= ratio;
  }
  fmt::print("{:<34}{:>13.2f}\n", "geometric mean",
             std::pow(product, 1 / static_cast<double>(chosen.size())));
}

}  // namespace
}  // namespace bridle::bench

int main(int argc, char** argv) try {
  using namespace bridle::bench;
  report(choose<Benchmark>(benchmarks(), {argv + 1, argv + argc}));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "\nerror: %s\n", error.what());
  return 1;
}
