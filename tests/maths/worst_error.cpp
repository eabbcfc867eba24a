#include "worst_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "evaluator.hpp"
#include "oracle.hpp"

namespace bridle::maths {
namespace {

constexpr std::uint64_t chunk_samples = 1 << 18;

/// Ordered by error and then by number, so that the order of the chunks does not matter.
struct Finding {
  double error = -1;
  std::uint64_t number = 0;

  auto operator<=>(const Finding&) const = default;
};

double estimate(const Function& function, float x, float y) { return function.libm(flushed(x), flushed(y)); }
long double estimate(const Function& function, double x, double y) { return function.long_libm(x, y); }

}  // namespace

template <class Real>
WorstError worst_error(Runtime& runtime, const Function& function, std::uint32_t stride,
                       const std::string& device) {
  const Evaluator<Real> evaluator(function.expression, runtime);
  const auto search_chunk = [&](std::uint64_t first) {
    const std::uint64_t end = std::min(first + chunk_samples * stride, sample_count);
    const Samples<Real> samples = strided_samples<Real>(function, first, end, stride);
    const std::vector<Real> results = evaluator.run(samples, {.device = device, .threads = 1});
    Finding worst;
    for (std::size_t i = 0; i < results.size(); ++i) {
      worst = std::max(worst, {ulp_error(results[i], estimate(function, samples.x[i], samples.y[i])), i});
    }
    const std::size_t i = worst.number;
    return Finding{ulp_error(results[i], true_value(function, samples.x[i], samples.y[i])),
                   first + i * stride};
  };

  std::atomic<std::uint64_t> next = 0;
  const auto take_chunks = [&] {
    Finding worst;
    for (std::uint64_t first = 0; (first = next.fetch_add(chunk_samples * stride)) < sample_count;) {
      worst = std::max(worst, search_chunk(first));
    }
    mpfr_free_cache();
    return worst;
  };
  std::vector<std::future<Finding>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (auto& worker : workers) worker = std::async(std::launch::async, take_chunks);
  Finding worst;
  for (auto& worker : workers) worst = std::max(worst, worker.get());

  const Samples<Real> at = strided_samples<Real>(function, worst.number, worst.number + 1, 1);
  return {worst.error, function.pairing == Pairing::unary ? fmt::format("{}", at.x[0])
                                                          : fmt::format("{}, {}", at.x[0], at.y[0])};
}

template WorstError worst_error<float>(Runtime&, const Function&, std::uint32_t, const std::string&);
template WorstError worst_error<double>(Runtime&, const Function&, std::uint32_t, const std::string&);

}  // namespace bridle::maths
