// Prints each function's worst error and a hash of its results, using every core.
// The platform's double libm picks the worst sample of each chunk, and MPFR judges that one.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <thread>

#include "evaluator.hpp"
#include "oracle.hpp"

namespace bridle::maths {
namespace {

constexpr std::uint64_t chunk_samples = 1 << 18;

struct Findings {
  double worst = -1;
  std::uint64_t worst_number = 0;
  std::uint64_t hash = 0;  ///< A sum over the samples, so that the order of the chunks does not matter.

  void merge(const Findings& other) {
    hash += other.hash;
    if (other.worst > worst || (other.worst == worst && other.worst_number < worst_number)) {
      worst = other.worst;
      worst_number = other.worst_number;
    }
  }
};

struct Sweep {
  const Function& function;
  Evaluator evaluator;
  RunOptions options;
  std::uint64_t stride;

  Findings chunk(std::uint64_t first) const {
    const std::uint64_t end = std::min(first + chunk_samples * stride, sample_count);
    const Samples samples = strided_samples(function, first, end, stride);
    const std::vector<float> results = evaluator.run(samples, options);
    Findings findings;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::uint64_t number = first + i * stride;
      const double error = ulp_error(results[i], function.libm(flushed(samples.x[i]), flushed(samples.y[i])));
      findings.merge({error, number, scramble(number << 32 | std::bit_cast<std::uint32_t>(results[i]))});
    }
    const std::size_t i = (findings.worst_number - first) / stride;
    findings.worst = ulp_error(results[i], true_value(function, samples.x[i], samples.y[i]));
    return findings;
  }

  Findings all() const {
    std::atomic<std::uint64_t> next = 0;
    const auto take_chunks = [&] {
      Findings findings;
      for (std::uint64_t first = 0; (first = next.fetch_add(chunk_samples * stride)) < sample_count;) {
        findings.merge(chunk(first));
      }
      mpfr_free_cache();
      return findings;
    };
    std::vector<std::future<Findings>> workers(std::max(1U, std::thread::hardware_concurrency()));
    for (auto& worker : workers) worker = std::async(std::launch::async, take_chunks);
    Findings findings;
    for (auto& worker : workers) findings.merge(worker.get());
    return findings;
  }
};

std::uint32_t parse_stride(std::string_view text) {
  std::uint32_t stride = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), stride);
  if (error != std::errc() || end != text.end() || stride == 0) {
    throw std::invalid_argument(fmt::format("the stride must be from 1 to 2^32 - 1, not {}", text));
  }
  return stride;
}

/// Whether every function kept its bound.
bool sweep(std::span<char*> arguments) {
  if (arguments.size() < 2) throw std::invalid_argument("usage: maths_sweep DEVICE STRIDE [FUNCTION...]");
  const RunOptions options = {.device = arguments[0], .threads = 1};
  const std::uint32_t stride = parse_stride(arguments[1]);
  std::vector<Function> chosen;
  for (const char* name : arguments.subspan(2)) chosen.push_back(function_named(name));
  if (chosen.empty()) chosen.assign(functions().begin(), functions().end());

  Runtime runtime;
  bool kept = true;
  fmt::print("function  bound  worst  hash              worst at\n");
  for (const Function& function : chosen) {
    const Findings found = Sweep{function, Evaluator(runtime, function), options, stride}.all();
    const Samples at = strided_samples(function, found.worst_number, found.worst_number + 1, 1);
    const bool within = found.worst <= function.bound;
    fmt::print("{:8}  {:5}  {:5.3f}  {:016x}  {}{}{}\n", function.name, function.bound, found.worst,
               found.hash, at.x[0], function.pairing == Pairing::unary ? "" : fmt::format(", {}", at.y[0]),
               within ? "" : "  OVER THE BOUND");
    std::fflush(stdout);
    kept = kept && within;
  }
  return kept;
}

}  // namespace
}  // namespace bridle::maths

int main(int argc, char** argv) {
  try {
    return bridle::maths::sweep(std::span(argv + 1, argv + argc)) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
